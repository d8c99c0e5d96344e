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
  takeRollback,
} from "./rewrites.ts";
import { addSize, sizeOf } from "./size.ts";
import { currentSpan, type RolloutSummary } from "./summary.ts";
import { settlePending, takeDisplayedPrompt, takeReviewStart, takeTaskStart, takeUserItem } from "./turn-boundaries.ts";

const MAX_REPLIES = 6;
const MAX_CALL_IDS = 32;
const MAX_RECENT_CALLS = 256;
const ENDING_CHARS = 40;
const FRAGMENT_BYTES = 400;
const BLANK_LINE_BYTES = 2;
const OPENS_MORE = /"type":\s*"(task_started|turn_context|world_state|user_message|agent_reasoning|item_completed)"/;

/** The start of a line without its time, which a retried write renews. */
function fragmentOf(line: Line): string {
  const bytes = Buffer.isBuffer(line) ? line : line.head;
  const text = bytes.toString("latin1", 0, FRAGMENT_BYTES).trimEnd();
  return text.replace(/^\{"timestamp":"[^"]*/, '{"timestamp":"');
}

/** Whether a turn would have gone on after this line. */
function leavesTurnOpen(summary: RolloutSummary, line: Line): boolean {
  const turn = summary.turns.at(-1);
  const start = fragmentOf(line);
  if (summary.pending?.isInjected === false || summary.isMidTurn || OPENS_MORE.test(start)) return true;
  const displayed = (turn?.displayReplies ?? 0) + Number(start.includes('"agent_message"'));
  return turn !== undefined && !turn.wasAborted && turn.modelReplies < Math.max(1, displayed);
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
  turn[channel === "model" ? "modelReplies" : "displayReplies"]++;
  if (!turn.replies.includes(reply)) turn.replies[Math.min(turn.replies.length, MAX_REPLIES - 1)] = reply;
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
  // Codex drops an output whose call is gone. An unreadable line may have been counted for that call already.
  if (!summary.recentCalls.includes(callId)) currentSpan(summary).lost ||= 1;
}

/** Older versions write a turn's settings after its prompt, and again for each request. Newer ones write them before it. */
function takeSettings(summary: RolloutSummary, settings: TurnSettings): void {
  const turn = summary.turns.at(-1);
  const isForThisTurn = turn !== undefined && !turn.hasOwnSettings && !turn.wasCompleted && turn.replies.length === 0;
  if (isForThisTurn) Object.assign(turn, settings, { hasOwnSettings: true });
  summary.settings = settings;
  summary.areSettingsForNextTurn = !isForThisTurn;
}

/** A stitch holds no count but its last line. Older ones end without it, so their first lies in a later task. */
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
  if (!summary.task?.isOpen && summary.turns.length > 0) summary.resumedAfter ??= summary.turns.length;
}

/** A turn that fails in the compaction before it records no settings. It had those that the thread was last given. */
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
  if (turn && outcome === "completed") turn.wasCompleted = true;
  if (turn && outcome === "aborted" && !turn.wasCompleted) turn.isCutShort = turn.wasAborted = true;
}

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
      takeRollback(summary, record.turns, offset);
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

/** Adds the line at `summary.offset` to the summary. Damage and sizes are whole only if `isThorough`. */
export function foldLine(summary: RolloutSummary, line: Line, isThorough: boolean): void {
  const record = readRecord(line, summary.header.format === "bare", isThorough);
  const { fragment } = summary;
  summary.fragment = null;
  if (fragment && record.kind !== "damaged" && fragmentOf(line).startsWith(fragment.text)) {
    currentSpan(summary)[fragment.cost]--;
  }
  if (record.kind === "damaged") summary.isTorn = leavesTurnOpen(summary, line);
  else if (line.length > BLANK_LINE_BYTES) summary.isTorn = false;
  const isInPaginatedTurn = summary.header.format === "paginated" && record.kind === "prompt";
  summary.hasUnnumberedLines ||= isInPaginatedTurn && !fragmentOf(line).includes('"ordinal"');
  take(summary, record, line, isThorough);
  summary.offset += line.length;
  summary.lines++;
  if (record.kind === "damaged") summary.unreadableLines++;
}
