// Builds a rollout's summary, one line at a time.
import type { SplitLine } from "../rpc/line-splitter.ts";
import { imprint } from "../shared/imprint.ts";
import {
  addToCompaction,
  applyCompaction,
  continuesCompaction,
  endCompaction,
  noteNewModel,
  noteTokenCount,
} from "./compactions.ts";
import { forgetFailures, forgetRecentIds, noteFailure, noteFlaws } from "./flaws.ts";
import { extractInjectedWorkspace } from "./injected-text.ts";
import { parseRolloutLine } from "./read-record.ts";
import type { RolloutChannel, RolloutRecord, SavedSettings, TurnSettings } from "./record.ts";
import { applyRollback } from "./rollbacks.ts";
import { addSize, measureItem } from "./size.ts";
import { currentSpan, type RolloutSummary } from "./summary.ts";
import {
  applyDisplayedPrompt,
  applyReviewStart,
  applyTaskStart,
  applyUserItem,
  settlePending,
} from "./turn-boundaries.ts";

const MAX_SUMMARY_REPLIES = 6;
const MAX_SUMMARY_CALL_IDS = 32;
const MAX_RECENT_CALLS = 256;
const REPLY_ENDING_CHARS = 40;
const FRAGMENT_BYTES = 400;
const BLANK_LINE_BYTES = 2;
/** The types of line that more of the same turn always follows. */
const NEVER_ENDS_TURN =
  /"type":\s*"(task_started|turn_context|world_state|user_message|agent_reasoning|item_completed)"/;

/** The start of a line without its timestamp, since Codex writes a new timestamp when it retries a failed write. */
function decodeUntimedStart(line: SplitLine): string {
  const bytes = Buffer.isBuffer(line) ? line : line.head;
  const text = bytes.toString("latin1", 0, FRAGMENT_BYTES).trimEnd();
  return text.replace(/^\{"timestamp":"[^"]*/, '{"timestamp":"');
}

/** Whether a turn would have gone on after this unreadable line, so that a file which ends here has lost more. */
function leavesTurnOpen(summary: RolloutSummary, line: SplitLine): boolean {
  const turn = summary.turns.at(-1);
  const start = decodeUntimedStart(line);
  if (summary.pending?.isInjected === false || summary.isMidTurn || NEVER_ENDS_TURN.test(start)) return true;
  if (turn === undefined || turn.wasAborted) return false;
  const displayedReplies = turn.displayReplies + Number(start.includes('"agent_message"'));
  return turn.modelReplies < Math.max(1, displayedReplies);
}

function applyDamagedLine(summary: RolloutSummary, line: SplitLine, cost: "none" | "context" | "unknown"): void {
  summary.hasCutEvent ||= cost === "none";
  if (summary.pending) summary.pending.isSuspect = true;
  const turn = summary.turns.at(-1);
  if (turn) turn.isCutShort = true;
  if (cost === "none") return;
  const counter = cost === "context" ? "lost" : "unexplained";
  currentSpan(summary)[counter]++;
  summary.fragment = { text: decodeUntimedStart(line), cost: counter };
}

function applyReply(summary: RolloutSummary, channel: RolloutChannel, text: string): void {
  const turn = summary.turns.at(-1);
  if (channel === "model") {
    summary.isMidTurn = false;
    forgetFailures(summary);
  }
  const reply = imprint(text);
  if (!turn || reply === "") return;
  if (channel === "model") turn.modelReplies++;
  else turn.displayReplies++;
  if (turn.replies.includes(reply)) return;
  // Once the list is full, its last place always holds the newest reply.
  turn.replies[Math.min(turn.replies.length, MAX_SUMMARY_REPLIES - 1)] = reply;
}

function applyToolCall(summary: RolloutSummary, callId: string | null): void {
  summary.isMidTurn = true;
  forgetFailures(summary);
  if (callId === null) return;
  if (summary.recentCalls.push(callId) > MAX_RECENT_CALLS) summary.recentCalls.shift();
  const turn = summary.turns.at(-1);
  if (turn && turn.callIds.length < MAX_SUMMARY_CALL_IDS) turn.callIds.push(callId);
}

function applyToolOutput(summary: RolloutSummary, callId: string): void {
  // Codex drops an output whose call is gone, so a record is lost. If the span has a loss already, that may be the
  // unreadable line of this same call, and nothing is added.
  if (!summary.recentCalls.includes(callId)) currentSpan(summary).lost ||= 1;
}

/**
 * Gives recorded settings to the turn that they belong to. Older versions write a turn's settings after its prompt, and
 * again for each request. Newer versions write them before the prompt.
 */
function applyTurnSettings(summary: RolloutSummary, settings: TurnSettings): void {
  const turn = summary.turns.at(-1);
  const isForThisTurn = turn !== undefined && !turn.hasOwnSettings && !turn.wasCompleted && turn.replies.length === 0;
  if (isForThisTurn) Object.assign(turn, settings, { hasOwnSettings: true });
  summary.settings = settings;
  summary.areSettingsForNextTurn = !isForThisTurn;
}

/**
 * In a stitch, the first count of tokens marks where the bridge's copy ends, because the bridge writes one only as its
 * last line. Older stitches end without one, so their first count lies in a later task, and the copy ends where that
 * task starts.
 */
function applyTokenCount(summary: RolloutSummary, tokens: number, end: number): void {
  const { header, task } = summary;
  const endsCopy = header.isStitch && summary.copyEnd === null;
  if (!endsCopy) {
    currentSpan(summary).recordedTokens = tokens;
    noteTokenCount(summary, tokens);
    return;
  }
  summary.copyEnd = task?.isOpen ? task.start : end;
  forgetFailures(summary);
}

function applyThreadSettings(summary: RolloutSummary, provider: string | null, saved: SavedSettings): void {
  summary.saved = saved;
  summary.openedOn = provider ?? summary.openedOn;
  // Settings that are applied between two tasks, after some turns, show that a Codex has resumed the session.
  if (!summary.task?.isOpen && summary.turns.length > 0) summary.resumedAfter ??= summary.turns.length;
}

/**
 * Notes a failed turn. One that fails in the compaction before it records no settings of its own, so it is given those
 * that the thread last had.
 */
function applyTurnFailure(summary: RolloutSummary, report: string): void {
  const { turns, saved, task, isMidTurn } = summary;
  const turn = task?.hasPrompt ? turns.at(-1) : undefined;
  if (turn && !turn.hasOwnSettings && saved?.policy) Object.assign(turn, saved);
  if (turn && turn.modelReplies === 0 && !isMidTurn) turn.failedAtOnce = true;
  noteFailure(summary, report);
}

function applyTurnEnd(summary: RolloutSummary, outcome: "completed" | "aborted" | "failed"): void {
  summary.isMidTurn = false;
  summary.reviewTasks = null;
  if (summary.task) summary.task.isOpen = false;
  const turn = summary.turns.at(-1);
  if (!turn) return;
  if (outcome === "completed") turn.wasCompleted = true;
  if (outcome === "aborted" && !turn.wasCompleted) {
    turn.wasAborted = true;
    turn.isCutShort = true;
  }
}

/** After a record of these kinds, no display event can still follow for the pending message. */
const KINDS_THAT_SETTLE_PENDING = new Set(["reply", "reasoning", "call", "turn-end", "rollback"]);

function applyRecordByKind(summary: RolloutSummary, record: RolloutRecord, line: SplitLine, isThorough: boolean): void {
  const { offset } = summary;
  if (KINDS_THAT_SETTLE_PENDING.has(record.kind)) {
    settlePending(summary);
    summary.areSettingsForNextTurn = false;
  }
  switch (record.kind) {
    case "prompt":
      if (record.channel === "display") applyDisplayedPrompt(summary, record.text, record.time, offset);
      else applyUserItem(summary, record.text, record.time, offset, false);
      break;
    case "injected":
      summary.header.cwd ??= extractInjectedWorkspace(record.text) ?? null;
      applyUserItem(summary, record.text, null, offset, true);
      break;
    case "reply":
      applyReply(summary, record.channel, record.text);
      break;
    case "call":
      applyToolCall(summary, record.callId);
      break;
    case "output":
      if (isThorough) applyToolOutput(summary, record.callId);
      break;
    case "settings":
      noteNewModel(summary, record.settings);
      applyTurnSettings(summary, record.settings);
      break;
    case "thread-settings":
      applyThreadSettings(summary, record.provider, record.saved);
      break;
    case "token-count":
      applyTokenCount(summary, record.tokens, offset + line.length);
      break;
    case "compaction":
      applyCompaction(summary, record, offset);
      break;
    case "rollback":
      applyRollback(summary, record.turns, offset);
      forgetRecentIds(summary);
      forgetFailures(summary);
      break;
    case "task-start":
      applyTaskStart(summary, offset);
      if (summary.task) summary.task.window = record.window;
      break;
    case "review-start":
      applyReviewStart(summary, record.time, offset);
      break;
    case "review-end":
      summary.reviewTasks = null;
      break;
    case "turn-end":
      if (record.outcome === "failed") applyTurnFailure(summary, record.report);
      applyTurnEnd(summary, record.outcome);
      break;
    case "damaged":
      applyDamagedLine(summary, line, record.cost);
      break;
    case "reasoning":
    case "other-context":
    case "ignored":
      break;
  }
}

function applyRecordAndSize(
  summary: RolloutSummary,
  record: RolloutRecord,
  line: SplitLine,
  isThorough: boolean,
): void {
  const { item, unreadBytes } = record;
  const span = currentSpan(summary);
  if (span.compaction && item && continuesCompaction(summary, record)) {
    addToCompaction(summary, span, item, unreadBytes);
    return;
  }
  if (span.compaction) endCompaction(summary, summary.offset);
  applyRecordByKind(summary, record, line, isThorough);
  if (!isThorough || !item) return;
  const size = measureItem(item, unreadBytes);
  noteFlaws(summary, item, size, Boolean(unreadBytes));
  addSize((summary.pending ?? currentSpan(summary)).size, size);
  summary.lastReply =
    record.kind === "reply" ? { start: summary.offset, ending: record.text.slice(-REPLY_ENDING_CHARS) } : null;
}

/** Codex retries a failed write on a new line. If this line repeats the cut line before it, nothing was lost. */
function forgiveRetriedWrite(summary: RolloutSummary, record: RolloutRecord, line: SplitLine): void {
  const { fragment } = summary;
  summary.fragment = null;
  const isRetry = fragment && record.kind !== "damaged" && decodeUntimedStart(line).startsWith(fragment.text);
  if (isRetry) currentSpan(summary)[fragment.cost]--;
}

/** Adds the line at `summary.offset` to the summary. Damage and sizes are counted in full only if `isThorough`. */
export function addLineToSummary(summary: RolloutSummary, line: SplitLine, isThorough: boolean): void {
  const record = parseRolloutLine(line, summary.header.format === "bare", isThorough);
  forgiveRetriedWrite(summary, record, line);
  if (record.kind === "damaged") summary.isTorn = leavesTurnOpen(summary, line);
  else if (line.length > BLANK_LINE_BYTES) summary.isTorn = false;
  const isPaginatedPrompt = summary.header.format === "paginated" && record.kind === "prompt";
  summary.hasUnnumberedLines ||= isPaginatedPrompt && !decodeUntimedStart(line).includes('"ordinal"');
  applyRecordAndSize(summary, record, line, isThorough);
  summary.offset += line.length;
  summary.lines++;
  if (record.kind === "damaged") summary.unreadableLines++;
}
