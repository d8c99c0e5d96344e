/**
 * A native session that certainly belongs to a conversation's chain. Each pair is a host turn's index and the index of
 * the native turn that holds it.
 */
export type ResolvedLink = { id: string; pairs: [hostTurn: number, nativeTurn: number][] };

/** A native session that may belong to a conversation. */
export type Candidate = {
  id: string;
  confidence: number;
  evidence: string[];
  startedAt: number | null;
  firstWords: string;
  /** Indexes of the conversation's turns that the session would hold. */
  hostTurns: number[];
};

/** What the resolver has found out about which native sessions hold one conversation. */
export type Resolution = {
  /** The chain, oldest first. */
  links: ResolvedLink[];
  /** Some turns have candidates, but none is certain. With no links, that makes the conversation `ambiguous`. */
  isContested: boolean;
  /** More sessions look alike than the resolver compared, so the true one may not be among the candidates. */
  isSampled: boolean;
  confidence: number;
  /** The links, and any other session that a user might confirm, best first. */
  candidates: Candidate[];
};
