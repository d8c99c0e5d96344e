/** A certain link of a chain. Each pair is a host turn's index and the index of the native turn that holds it. */
export type Link = { id: string; pairs: [hostTurn: number, nativeTurn: number][] };

export type Candidate = {
  id: string;
  confidence: number;
  evidence: string[];
  startedAt: number | null;
  firstWords: string;
  /** Indexes of the conversation's turns that the session would hold. */
  hostTurns: number[];
};

export type Resolution = {
  /** The chain, oldest first. */
  links: Link[];
  /** Some turns have candidates, but none is certain. With no links, that makes the conversation `ambiguous`. */
  isContested: boolean;
  /** More sessions look alike than were weighed, so the true one may not be among the candidates. */
  isSampled: boolean;
  confidence: number;
  /** The links and whatever else a user might confirm, best first. */
  candidates: Candidate[];
};
