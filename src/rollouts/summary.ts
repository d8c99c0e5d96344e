import type { NativeTurn } from "../shared/native-session.ts";
import type { Header } from "./header-facts.ts";
import type { SavedSettings, TurnSettings } from "./record.ts";
import { emptySize, type Size } from "./size.ts";

export type SummaryTurn = NativeTurn &
  TurnSettings & {
    /** The offset of the span that holds the turn's prompt. */
    start: number;
    /** The offset of the last `task_started` before it, or 0. Versions before 0.100 stored none. */
    taskStart: number;
    /** The offset of the rollback that removed the turn. */
    rolledBackAt: number | null;
    /** Which channels hold the prompt, and how many replies each holds. */
    isInModel: boolean;
    isDisplayed: boolean;
    modelReplies: number;
    displayReplies: number;
    wasCompleted: boolean;
    wasAborted: boolean;
    /** Otherwise its model and policy are those of the turn before it. */
    hasOwnSettings: boolean;
    /** Its prompt is the reviewer's, and only the outcome reaches the model. */
    isReview?: true;
    /** A rollback may have taken it from the display, though not from the model. */
    mayBeHidden?: true;
    /** It failed before the model had said or done anything. */
    failedAtOnce?: true;
  };

/** A turn's error as Codex recorded it, and the model that the turn ran on. */
export type Failure = { report: string; model: string | null };

export type Compaction = {
  /** It holds a summary that only the account that made it can read. */
  isEncrypted: boolean;
  /** Of the model that it was made for. */
  compHash: string | null;
  /** Codex made it only because the next turn's model has another hash. */
  isForNewModel?: true;
  /** The history was past the window, so Codex dropped its oldest items before it had the rest summarised. */
  lacksOldest?: true;
  /** It has no replacement history, so Codex rebuilds one. */
  isRebuilt: boolean;
  /** The offset of a rollback from which on Codex passes it over. */
  voidedAt?: number;
  /** Rollbacks that reached into a rebuilt history, and how many of its messages each took. */
  cuts?: { at: number; messages: number }[];
};

/** A run of lines that stays in the model's context, or leaves it, as one. */
export type Span = {
  start: number;
  /** The turn whose rollback removes the span, or -1 before the first turn. */
  turn: number;
  /** The span is a compaction and nothing else. It replaces all before it. */
  compaction?: Compaction;
  size: Size;
  /** The last count of tokens that Codex recorded in it. */
  recordedTokens?: number;
  /** Unreadable records that the model would have seen. */
  lost: number;
  /** Unreadable lines of unknown type. */
  unexplained: number;
};

/** What Codex runs as one: a turn with the prompts that steered it, a review, or a compaction on request. */
type Task = {
  start: number;
  firstSpan: number;
  hasPrompt: boolean;
  isOpen: boolean;
  window?: number;
  /** Its last request was much smaller than the history, which was past the window. */
  hasCutHistory?: boolean;
};

/** What the bridge knows of a rollout. It is plain data that the index keeps, and reading goes on from `offset`. */
export type RolloutSummary = {
  header: Header;
  offset: number;
  lines: number;
  unreadableLines: number;
  turns: SummaryTurn[];
  /** Of its first prompt, as the user typed it. */
  opening: { words: string; innerKeys: string[] } | null;
  spans: Span[];
  /** The provider that Codex last ran it on, where that is on record. */
  provider: string | null;
  /** The one that it was last opened on, which counts once a turn has run. */
  openedOn: string | null;
  saved: SavedSettings | null;
  /** An old Codex has written to it in the legacy format, though it is paginated. Today's then cannot resume it. */
  hasUnnumberedLines: boolean;
  /** How many turns it had when a Codex first resumed it, which the legacy runtime could not. */
  resumedAfter: number | null;
  /** In a stitch, where the bridge's copy ends and what was said in it begins. */
  copyEnd: number | null;
  /** Some unreadable line is known, by its start, to be a display event. */
  hasCutEvent: boolean;
  /** The file ends in a cut line in the middle of a turn, so whatever followed that line is gone. */
  isTorn: boolean;
  /** A user-role message whose meaning depends on the lines that follow. `size` is that of all since its start. */
  pending: {
    prompts: string[];
    time: number | null;
    start: number;
    size: Size;
    isInjected: boolean;
    isSuspect: boolean;
  } | null;
  settings: TurnSettings | null;
  /** They came before a prompt that has not been read yet. */
  areSettingsForNextTurn: boolean;
  /** The last unreadable line, in case the next one is Codex's retry of it. */
  fragment: { text: string; cost: "lost" | "unexplained" } | null;
  /** The calls that may yet get an output. One call can have several. */
  recentCalls: string[];
  /** The call id of the last output that had no call before it. */
  lastOrphan: string | null;
  /** Checksums of the last few ids that Codex would send. */
  recentIds: number[];
  /** The turns that have failed since the model last answered. */
  failures: Failure[];
  /** The last count of tokens that Codex recorded. */
  lastCount: number;
  isMidTurn: boolean;
  /** The model's last item, if that is a message: where it begins, and how it ends. */
  lastReply: { start: number; ending: string } | null;
  task: Task | null;
  /** The offset of a rollback since the last task began. */
  taskRolledBackAt: number | null;
  /** How many tasks have begun in the review that is under way. */
  reviewTasks: number | null;
};

export function spanAt(start: number, turn: number): Span {
  return { start, turn, size: emptySize(), lost: 0, unexplained: 0 };
}

export function currentSpan(summary: RolloutSummary): Span {
  return summary.spans.at(-1) as Span;
}

export function lastLiveTurn(summary: RolloutSummary): number {
  return summary.turns.findLastIndex((turn) => turn.rolledBackAt === null);
}

/** In a stitch, how many of its turns the bridge copied into it. */
export function copiedTurnsOf({ turns, copyEnd }: RolloutSummary): number {
  return turns.filter(({ start }) => copyEnd === null || start < copyEnd).length;
}

export function emptySummary(header: Header, offset: number): RolloutSummary {
  return {
    header,
    offset,
    lines: 0,
    unreadableLines: 0,
    turns: [],
    opening: null,
    spans: [spanAt(0, -1)],
    provider: header.provider,
    openedOn: null,
    saved: null,
    hasUnnumberedLines: false,
    resumedAfter: null,
    copyEnd: null,
    hasCutEvent: false,
    isTorn: false,
    pending: null,
    settings: null,
    areSettingsForNextTurn: false,
    fragment: null,
    recentCalls: [],
    lastOrphan: null,
    recentIds: [],
    failures: [],
    lastCount: 0,
    isMidTurn: false,
    lastReply: null,
    task: null,
    taskRolledBackAt: null,
    reviewTasks: null,
  };
}
