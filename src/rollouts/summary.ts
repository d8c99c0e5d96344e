// The summary of a rollout. The index stores it as JSON, so renaming a field needs a new version of the index. Every
// offset counts uncompressed bytes from the start of the thread's history.
import type { NativeTurn } from "../shared/native-session.ts";
import type { SavedSettings, TurnSettings } from "./record.ts";
import type { RolloutHeader } from "./rollout-header.ts";
import { emptySize, type ItemsSize } from "./size.ts";

export type SummaryTurn = NativeTurn &
  TurnSettings & {
    /** The offset of the span that holds the turn's prompt. */
    start: number;
    /**
     * The offset of the last `task_started` before the turn, or 0. Versions of Codex before 0.100 recorded no tasks.
     */
    taskStart: number;
    /** The offset of the rollback that removed the turn, or null if none has. */
    rolledBackAt: number | null;
    /** The model's channel holds the turn's prompt. */
    isInModel: boolean;
    /** The display channel holds the turn's prompt. */
    isDisplayed: boolean;
    /** How many of the turn's replies the model's channel holds. */
    modelReplies: number;
    /** How many of the turn's replies the display channel holds. */
    displayReplies: number;
    /** An event recorded that the turn ended without an error. */
    wasCompleted: boolean;
    /** An event recorded that the turn was interrupted before it was complete. */
    wasAborted: boolean;
    /** The rollout recorded settings for this very turn. Otherwise its model and policy are the last ones recorded. */
    hasOwnSettings: boolean;
    /** The turn is a review. Its prompt went to the reviewer, and only the outcome reaches the session's model. */
    isReview?: true;
    /** A rollback may have removed the turn from the display, although the model still has it. */
    mayBeHidden?: true;
    /** The turn failed before the model had said or done anything. */
    failedAtOnce?: true;
  };

/** A turn's error as Codex recorded it, and the model that the turn ran on. */
export type RecordedFailure = { report: string; model: string | null };

export type Compaction = {
  /** The compaction holds an encrypted summary, which only the account that made it can read. */
  isEncrypted: boolean;
  /** The `compHash` of the model that the compaction was made for, if that is on record. */
  compHash: string | null;
  /** Codex made the compaction only because the next turn has another model. */
  isForNewModel?: true;
  /** The history was past the window, so Codex dropped its oldest items before it had the rest summarised. */
  lacksOldest?: true;
  /** The compaction has no replacement history, so Codex rebuilds one from the newest prompts and the summary. */
  isRebuilt: boolean;
  /** The offset of a rollback after which Codex ignores the compaction. */
  voidedAt?: number;
  /** The rollbacks that reached into the rebuilt history: the offset of each, and how many messages it removed. */
  cuts?: { at: number; messages: number }[];
};

/** A run of lines that stays in the model's context, or leaves it, as a whole. It ends where the next span starts. */
export type SummarySpan = {
  /** The offset of the span's first line. */
  start: number;
  /** The index of the turn whose rollback removes the span, or -1 before the first turn. */
  turn: number;
  /** Set if the span is a compaction and nothing else. In the model's context it replaces all the spans before it. */
  compaction?: Compaction;
  /** The estimated size of the items that the span gives the model. It is whole only after a thorough read. */
  size: ItemsSize;
  /** The last count of tokens that Codex recorded in the span. */
  recordedTokens?: number;
  /** How many records that the model would have seen are unreadable or missing in the span. */
  lost: number;
  /**
   * How many lines of the span are unreadable and of unknown type, so that the model may or may not have needed them.
   */
  unexplained: number;
};

/** What Codex runs as one unit: a turn with the prompts that steered it, a review, or a compaction on request. */
type CodexTask = {
  /** The offset of the task's `task_started` event. */
  start: number;
  /** The index of the first span that began in the task. */
  firstSpan: number;
  /** The task's first prompt has been read, so any further prompt in it gets a span of its own. */
  hasPrompt: boolean;
  /** No event has ended the task yet. */
  isOpen: boolean;
  /** The model's window in tokens, if the task's start recorded it. */
  window?: number;
  /** The task's last request was much smaller than the one before, which was past the window: Codex dropped items. */
  hasCutHistory?: boolean;
};

/** A user-role message for the model that may be a prompt or injected text. The lines after it decide which. */
type PendingMessage = {
  /** The imprints of what the user may have typed, likeliest first. */
  prompts: string[];
  /** The time of the message's line, in Unix milliseconds. */
  time: number | null;
  /** The offset of the message's line. */
  start: number;
  /** The size of the message and of every item since, which goes to whichever span the message ends up in. */
  size: ItemsSize;
  /** The message looks like text that Codex injects. */
  isInjected: boolean;
  /** An unreadable line has followed the message, and may have been the event that displayed it. */
  isSuspect: boolean;
};

/** What the bridge knows of a rollout. It includes the reader's own state, so that reading can go on from `offset`. */
export type RolloutSummary = {
  /** What the rollout's first line says. */
  header: RolloutHeader;
  /** The offset of the first line that has not been read yet. */
  offset: number;
  /** How many lines have been read, for the limit on their number. */
  lines: number;
  /** How many of the lines that were read are damaged. */
  unreadableLines: number;
  /** Every turn in the order of the file, including those that were rolled back. */
  turns: SummaryTurn[];
  /** The start of the first prompt as the user typed it, and that prompt's keys from `toInnerKeys`. */
  opening: { words: string; innerKeys: string[] } | null;
  /** The spans that the rollout divides into, in order. There is always at least one. */
  spans: SummarySpan[];
  /** The provider that the session's last turn ran on, where that is on record. */
  provider: string | null;
  /** The provider that the session was last opened on. It becomes `provider` only when a turn begins. */
  openedOn: string | null;
  /** The settings in the last `thread_settings_applied` event, which Codex restores when an app resumes the session. */
  saved: SavedSettings | null;
  /**
   * The rollout is paginated, but an old Codex has appended lines with no `ordinal`. Today's Codex cannot resume it.
   */
  hasUnnumberedLines: boolean;
  /**
   * How many turns the session had when a Codex first resumed it, or null if none has. The legacy runtime could not
   * resume a session, so later turns are another program's.
   */
  resumedAfter: number | null;
  /**
   * In a stitch, the offset at which the bridge's copy ends and the turns made since begin. Null until that place has
   * been read, and in any other rollout.
   */
  copyEnd: number | null;
  /** Some unreadable line of the rollout is known, by its start, to have held nothing for the model. */
  hasCutEvent: boolean;
  /** The file ends with a cut line in the middle of a turn, so whatever followed that line is gone. */
  isTorn: boolean;
  /** The last user-role message, while it is not yet known whether it begins a turn. */
  pending: PendingMessage | null;
  /** The settings in the last `turn_context`, which a new turn starts with. */
  settings: TurnSettings | null;
  /** The last `settings` came before their turn's prompt, and that prompt has not been read yet. */
  areSettingsForNextTurn: boolean;
  /**
   * The start of the previous line if that was unreadable, and which counter of its span it raised. The count is taken
   * back if the next line is Codex's retry of the same write.
   */
  fragment: { text: string; cost: "lost" | "unexplained" } | null;
  /** The ids of the recent tool calls. An id stays after its output, because one call can have several outputs. */
  recentCalls: string[];
  /** The call id of the last tool output that had no call before it. */
  lastOrphan: string | null;
  /** Checksums of the last few item ids and call ids that Codex would send, by which a repeated id is noticed. */
  recentIds: number[];
  /** The errors of the last few turns that have failed since the model last answered. */
  failures: RecordedFailure[];
  /** The last count of tokens that Codex recorded, or 0. */
  lastCount: number;
  /** The model has called a tool in the current turn, and has not replied since. */
  isMidTurn: boolean;
  /**
   * The offset and the last characters of the model's last item, if that is a reply. A compaction that follows may show
   * that the reply was its summary.
   */
  lastReply: { start: number; ending: string } | null;
  /** The last task that began, or null if the rollout has recorded none. */
  task: CodexTask | null;
  /** The offset of the last rollback since the last task began, or null if there was none. */
  taskRolledBackAt: number | null;
  /** How many tasks have begun in the review that is under way, or null outside a review. */
  reviewTasks: number | null;
};

export function createSpan(start: number, turn: number): SummarySpan {
  return { start, turn, size: emptySize(), lost: 0, unexplained: 0 };
}

export function currentSpan(summary: RolloutSummary): SummarySpan {
  return summary.spans.at(-1) as SummarySpan;
}

/** The index of the last turn that has not been rolled back, or -1. */
export function lastLiveTurnIndex(summary: RolloutSummary): number {
  return summary.turns.findLastIndex((turn) => turn.rolledBackAt === null);
}

/** Counts the turns of a stitch that the bridge copied into it. */
export function countCopiedTurns({ turns, copyEnd }: RolloutSummary): number {
  return turns.filter(({ start }) => copyEnd === null || start < copyEnd).length;
}

export function emptySummary(header: RolloutHeader, offset: number): RolloutSummary {
  return {
    header,
    offset,
    lines: 0,
    unreadableLines: 0,
    turns: [],
    opening: null,
    spans: [createSpan(0, -1)],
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
