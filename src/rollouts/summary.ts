import type { NativeTurn } from "../shared/native-session.ts";
import type { Policy } from "../shared/permissions/policy.ts";
import type { Header } from "./header.ts";

export type SummaryTurn = NativeTurn & {
  /** The offset of the turn's first line. */
  start: number;
  /** The offset of the rollback that removed the turn. */
  rolledBackAt: number | null;
  /** Which channels hold the prompt, and how many replies each holds. */
  isInModel: boolean;
  isDisplayed: boolean;
  modelReplies: number;
  displayReplies: number;
  wasCompleted: boolean;
  wasAborted: boolean;
  model: string | null;
  policy: Policy | null;
  /** Otherwise its model and policy are those of the turn before it. */
  hasOwnSettings: boolean;
};

/** A run of lines that stays in the model's context, or leaves it, as one. */
export type Span = {
  start: number;
  /** The turn whose rollback removes the span, or -1 before the first turn. */
  turn: number;
  /** The span opens with a compaction, which replaces all before it. */
  isCompaction: boolean;
  tokens: number;
  /** Unreadable records that the model would have seen. */
  lost: number;
  /** Unreadable lines of unknown type. */
  unexplained: number;
};

/** What the bridge knows of a rollout. It is plain data that the index keeps, and reading goes on from `offset`. */
export type RolloutSummary = {
  header: Header;
  offset: number;
  lines: number;
  unreadableLines: number;
  turns: SummaryTurn[];
  spans: Span[];
  contextWindow: number | null;
  /** Some unreadable line is known, by its start, to be a display event. */
  hasCutEvent: boolean;
  /** The file ends in a cut line in the middle of a turn, so whatever followed that line is gone. */
  isTorn: boolean;
  /** A user-role message whose meaning depends on the lines that follow. */
  pending: { prompts: string[]; time: number | null; start: number; isInjected: boolean; isSuspect: boolean } | null;
  settings: { model: string | null; policy: Policy | null } | null;
  /** They came before a prompt that has not been read yet. */
  areSettingsForNextTurn: boolean;
  /** The last unreadable line, in case the next one is Codex's retry of it. */
  fragment: { text: string; cost: "lost" | "unexplained" } | null;
  openCalls: string[];
  isMidTurn: boolean;
};

export function spanAt(start: number, turn: number, isCompaction = false): Span {
  return { start, turn, isCompaction, tokens: 0, lost: 0, unexplained: 0 };
}

export function emptySummary(header: Header, offset: number): RolloutSummary {
  return {
    header,
    offset,
    lines: 0,
    unreadableLines: 0,
    turns: [],
    spans: [spanAt(0, -1)],
    contextWindow: null,
    hasCutEvent: false,
    isTorn: false,
    pending: null,
    settings: null,
    areSettingsForNextTurn: false,
    fragment: null,
    openCalls: [],
    isMidTurn: false,
  };
}
