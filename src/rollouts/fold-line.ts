// Builds a rollout's summary, one line at a time.
import type { Line } from "../rpc/line-splitter.ts";
import { imprint } from "../shared/imprint.ts";
import { forgetFailures, forgetIds, noteFailure, noteFlaws } from "./flaws.ts";
import { workspaceIn } from "./injected-text.ts";
import { readRecord } from "./read-record.ts";
import type { Channel, RolloutRecord, SavedSettings, TurnSettings } from "./record.ts";
import {
  addToCompaction,
  continuesCompaction,
  endCompaction,
  noteCount,
  noteNewModel,
  takeCompaction,
} from "./rewrites.ts";
import { applyRollback } from "./rollbacks.ts";
import { addSize, sizeOf } from "./size.ts";
import { currentSpan, type RolloutSummary } from "./summary.ts";
import { settlePending, takeDisplayedPrompt, takeReviewStart, takeTaskStart, takeUserItem } from "./turn-boundaries.ts";

const MAX_REPLIES = 6;
const MAX_CALL_IDS = 32;
const MAX_RECENT_CALLS = 256;
const ENDING_CHARS = 40;
const FRAGMENT_BYTES = 400;
const BLANK_LINE_BYTES = 2;
/** The types of line that more of the same turn always follows. */
const OPENS_MORE = /"type":\s*"(task_started|turn_context|world_state|user_message|agent_reasoning|item_completed)"/;

/** The start of a line without its timestamp, since Codex writes a new timestamp when it retries a failed write. */
function fragmentOf(line: Line): string {
  const bytes = Buffer.isBuffer(line) ? line : line.head;
  const text = bytes.toString("latin1", 0, FRAGMENT_BYTES).trimEnd();
  return text.replace(/^\{"timestamp":"[^"]*/, '{"timestamp":"');
}

/** Whether a turn would have gone on after this unreadable line, so that a file which ends here has lost more. */
function leavesTurnOpen(summary: RolloutSummary, line: Line): boolean {
  const turn = summary.turns.at(-1);
  const start = fragmentOf(line);
  if (summary.pending?.isInjected === false || summary.isMidTurn || OPENS_MORE.test(start)) return true;
  if (turn === undefined || turn.wasAborted) return false;
  const displayedReplies = turn.displayReplies + Number(start.includes('"agent_message"'));
  return turn.modelReplies < Math.max(1, displayedReplies);
}

function takeDamage(summary: RolloutSummary, line: Line, cost: "none" | "context" | "unknown"): void {
  summary.hasCutEvent ||= cost === "none";
  if (summary.pending) summary.pending.isSuspect = true;
  const turn = summary.turns.at(-1);
  if (turn) turn.isCutShort = true;
  if (cost === "none") return;
  const counter = cost === "context" ? "lost" : "unexplained";
  currentSpan(summary)[counter]++;
  summary.fragment = { text: fragmentOf(line), cost: counter };
}

function takeReply(summary: RolloutSummary, channel: Channel, text: string): void {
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
  turn.replies[Math.min(turn.replies.length, MAX_REPLIES - 1)] = reply;
}

function takeCall(summary: RolloutSummary, callId: string | null): void {
  summary.isMidTurn = true;
  forgetFailures(summary);
  if (callId === null) return;
  if (summary.recentCalls.push(callId) > MAX_RECENT_CALLS) summary.recentCalls.shift();
  const turn = summary.turns.at(-1);
  if (turn && turn.callIds.length < MAX_CALL_IDS) turn.callIds.push(callId);
}

function takeOutput(summary: RolloutSummary, callId: string): void {
  // Codex drops an output whose call is gone, so a record is lost. If the span has a loss already, that may be the
  // unreadable line of this same call, and nothing is added.
  if (!summary.recentCalls.includes(callId)) currentSpan(summary).lost ||= 1;
}

/**
 * Gives recorded settings to the turn that they belong to. Older versions write a turn's settings after its prompt, and
 * again for each request. Newer versions write them before the prompt.
 */
function takeSettings(summary: RolloutSummary, settings: TurnSettings): void {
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
function takeTokenCount(summary: RolloutSummary, tokens: number, end: number): void {
  const { header, task } = summary;
  const endsCopy = header.isStitch && summary.copyEnd === null;
  if (!endsCopy) {
    currentSpan(summary).recordedTokens = tokens;
    noteCount(summary, tokens);
    return;
  }
  summary.copyEnd = task?.isOpen ? task.start : end;
  forgetFailures(summary);
}

function takeThreadSettings(summary: RolloutSummary, provider: string | null, saved: SavedSettings): void {
  summary.saved = saved;
  summary.openedOn = provider ?? summary.openedOn;
  // Settings that are applied between two tasks, after some turns, show that a Codex has resumed the session.
  if (!summary.task?.isOpen && summary.turns.length > 0) summary.resumedAfter ??= summary.turns.length;
}

/**
 * Notes a failed turn. One that fails in the compaction before it records no settings of its own, so it is given those
 * that the thread last had.
 */
function takeFailure(summary: RolloutSummary, report: string): void {
  const { turns, saved, task, isMidTurn } = summary;
  const turn = task?.hasPrompt ? turns.at(-1) : undefined;
  if (turn && !turn.hasOwnSettings && saved?.policy) Object.assign(turn, saved);
  if (turn && turn.modelReplies === 0 && !isMidTurn) turn.failedAtOnce = true;
  noteFailure(summary, report);
}

function takeTurnEnd(summary: RolloutSummary, outcome: "completed" | "aborted" | "failed"): void {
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
const SHOWS_AN_ANSWER = new Set(["reply", "reasoning", "call", "turn-end", "rollback"]);

function apply(summary: RolloutSummary, record: RolloutRecord, line: Line, isThorough: boolean): void {
  const { offset } = summary;
  if (SHOWS_AN_ANSWER.has(record.kind)) {
    settlePending(summary);
    summary.areSettingsForNextTurn = false;
  }
  switch (record.kind) {
    case "prompt":
      if (record.channel === "display") takeDisplayedPrompt(summary, record.text, record.time, offset);
      else takeUserItem(summary, record.text, record.time, offset, false);
      break;
    case "injected":
      summary.header.cwd ??= workspaceIn(record.text) ?? null;
      takeUserItem(summary, record.text, null, offset, true);
      break;
    case "reply":
      takeReply(summary, record.channel, record.text);
      break;
    case "call":
      takeCall(summary, record.callId);
      break;
    case "output":
      if (isThorough) takeOutput(summary, record.callId);
      break;
    case "settings":
      noteNewModel(summary, record.settings);
      takeSettings(summary, record.settings);
      break;
    case "thread-settings":
      takeThreadSettings(summary, record.provider, record.saved);
      break;
    case "token-count":
      takeTokenCount(summary, record.tokens, offset + line.length);
      break;
    case "compaction":
      takeCompaction(summary, record, offset);
      break;
    case "rollback":
      applyRollback(summary, record.turns, offset);
      forgetIds(summary);
      forgetFailures(summary);
      break;
    case "task-start":
      takeTaskStart(summary, offset);
      if (summary.task) summary.task.window = record.window;
      break;
    case "review-start":
      takeReviewStart(summary, record.time, offset);
      break;
    case "review-end":
      summary.reviewTasks = null;
      break;
    case "turn-end":
      if (record.outcome === "failed") takeFailure(summary, record.report);
      takeTurnEnd(summary, record.outcome);
      break;
    case "damaged":
      takeDamage(summary, line, record.cost);
      break;
    case "reasoning":
    case "other-context":
    case "ignored":
      break;
  }
}

function take(summary: RolloutSummary, record: RolloutRecord, line: Line, isThorough: boolean): void {
  const { item, unreadBytes } = record;
  const span = currentSpan(summary);
  if (span.compaction && item && continuesCompaction(summary, record)) {
    addToCompaction(summary, span, item, unreadBytes);
    return;
  }
  if (span.compaction) endCompaction(summary, summary.offset);
  apply(summary, record, line, isThorough);
  if (!isThorough || !item) return;
  const size = sizeOf(item, unreadBytes);
  noteFlaws(summary, item, size, Boolean(unreadBytes));
  addSize((summary.pending ?? currentSpan(summary)).size, size);
  summary.lastReply =
    record.kind === "reply" ? { start: summary.offset, ending: record.text.slice(-ENDING_CHARS) } : null;
}

/** Codex retries a failed write on a new line. If this line repeats the cut line before it, nothing was lost. */
function forgiveRetriedWrite(summary: RolloutSummary, record: RolloutRecord, line: Line): void {
  const { fragment } = summary;
  summary.fragment = null;
  const isRetry = fragment && record.kind !== "damaged" && fragmentOf(line).startsWith(fragment.text);
  if (isRetry) currentSpan(summary)[fragment.cost]--;
}

/** Adds the line at `summary.offset` to the summary. Damage and sizes are counted in full only if `isThorough`. */
export function foldLine(summary: RolloutSummary, line: Line, isThorough: boolean): void {
  const record = readRecord(line, summary.header.format === "bare", isThorough);
  forgiveRetriedWrite(summary, record, line);
  if (record.kind === "damaged") summary.isTorn = leavesTurnOpen(summary, line);
  else if (line.length > BLANK_LINE_BYTES) summary.isTorn = false;
  const isPaginatedPrompt = summary.header.format === "paginated" && record.kind === "prompt";
  summary.hasUnnumberedLines ||= isPaginatedPrompt && !fragmentOf(line).includes('"ordinal"');
  take(summary, record, line, isThorough);
  summary.offset += line.length;
  summary.lines++;
  if (record.kind === "damaged") summary.unreadableLines++;
}
