import type { Line } from "../rpc/line-splitter.ts";
import { sketch } from "../shared/text-sketch.ts";
import { workspaceIn } from "./injected-text.ts";
import { readRecord } from "./read-record.ts";
import type { Channel, RolloutRecord } from "./record.ts";
import { type RolloutSummary, type Span, spanAt } from "./summary.ts";
import { settlePending, takeDisplayedPrompt, takeUserItem } from "./turn-boundaries.ts";

const MAX_REPLIES = 6;
const MAX_CALL_IDS = 32;
const BYTES_PER_TOKEN = 4;
/** Codex cuts a tool's output to about this before the model sees it. */
const MAX_OUTPUT_TOKENS = 12_000;
const FRAGMENT_BYTES = 400;
const BLANK_LINE_BYTES = 2;
const OPENS_MORE = /"type":\s*"(task_started|turn_context|world_state|user_message|agent_reasoning|item_completed)"/;

function currentSpan(summary: RolloutSummary): Span {
  return summary.spans.at(-1) as Span;
}

function lastLiveTurn(summary: RolloutSummary): number {
  return summary.turns.findLastIndex((turn) => turn.rolledBackAt === null);
}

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
  if (channel === "model") summary.isMidTurn = false;
  const reply = sketch(text);
  if (!turn || reply === "") return;
  turn[channel === "model" ? "modelReplies" : "displayReplies"]++;
  if (!turn.replies.includes(reply)) turn.replies[Math.min(turn.replies.length, MAX_REPLIES - 1)] = reply;
}

function takeCall(summary: RolloutSummary, callId: string | null): void {
  summary.isMidTurn = true;
  if (callId === null) return;
  summary.openCalls.push(callId);
  const turn = summary.turns.at(-1);
  if (turn && turn.callIds.length < MAX_CALL_IDS) turn.callIds.push(callId);
}

function takeOutput(summary: RolloutSummary, callId: string): void {
  const at = summary.openCalls.lastIndexOf(callId);
  const span = currentSpan(summary);
  if (at !== -1) summary.openCalls.splice(at, 1);
  // Its call is gone, and no unreadable line has been counted for that.
  else if (span.lost === 0) span.lost++;
}

/** Older versions write a turn's settings after its prompt, and again for each request. Newer ones write them before it. */
function takeSettings(summary: RolloutSummary, settings: NonNullable<RolloutSummary["settings"]>): void {
  const turn = summary.turns.at(-1);
  const isForThisTurn = turn !== undefined && !turn.hasOwnSettings && !turn.wasCompleted && turn.replies.length === 0;
  if (isForThisTurn) Object.assign(turn, settings, { hasOwnSettings: true });
  summary.settings = settings;
  summary.areSettingsForNextTurn = !isForThisTurn;
}

function takeRollback(summary: RolloutSummary, turns: number, offset: number): void {
  const live = summary.turns.filter((turn) => turn.rolledBackAt === null);
  for (const turn of live.slice(Math.max(0, live.length - turns))) turn.rolledBackAt = offset;
  summary.spans.push(spanAt(offset, lastLiveTurn(summary)));
}

function takeCompaction(summary: RolloutSummary, offset: number): void {
  summary.pending = null;
  summary.spans.push(spanAt(offset, lastLiveTurn(summary), true));
}

function contextTokens(record: RolloutRecord, line: Line): number {
  if ("channel" in record && record.channel === "display") return 0;
  switch (record.kind) {
    case "prompt":
    case "injected":
    case "reply":
      return Buffer.byteLength(record.text) / BYTES_PER_TOKEN;
    case "output":
      return Math.min(MAX_OUTPUT_TOKENS, Buffer.byteLength(record.text) / BYTES_PER_TOKEN);
    case "reasoning":
    case "call":
    case "other-context":
      return line.length / BYTES_PER_TOKEN;
    case "compaction":
      return record.keptBytes / BYTES_PER_TOKEN;
    default:
      return 0;
  }
}

const SHOWS_AN_ANSWER = new Set(["reply", "reasoning", "call", "turn-end", "rollback"]);

function apply(summary: RolloutSummary, record: RolloutRecord, line: Line, isThorough: boolean): void {
  const { offset } = summary;
  if (SHOWS_AN_ANSWER.has(record.kind)) {
    settlePending(summary);
    summary.areSettingsForNextTurn = false;
  }
  const turn = summary.turns.at(-1);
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
      takeSettings(summary, { model: record.model, policy: record.policy });
      break;
    case "window":
      summary.contextWindow = record.tokens;
      break;
    case "compaction":
      takeCompaction(summary, offset);
      break;
    case "rollback":
      takeRollback(summary, record.turns, offset);
      break;
    case "turn-end":
      summary.isMidTurn = false;
      if (turn && record.outcome === "completed") turn.wasCompleted = true;
      if (turn && record.outcome === "aborted" && !turn.wasCompleted) turn.isCutShort = turn.wasAborted = true;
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

/** Adds the line at `summary.offset` to the summary. Damage and token counts are whole only if `isThorough`. */
export function foldLine(summary: RolloutSummary, line: Line, isThorough: boolean): void {
  const record = readRecord(line, summary.header.format === "bare", isThorough);
  const { fragment } = summary;
  summary.fragment = null;
  if (fragment && record.kind !== "damaged" && fragmentOf(line).startsWith(fragment.text)) {
    currentSpan(summary)[fragment.cost]--;
  }
  if (record.kind === "damaged") summary.isTorn = leavesTurnOpen(summary, line);
  else if (line.length > BLANK_LINE_BYTES) summary.isTorn = false;
  apply(summary, record, line, isThorough);
  if (isThorough) currentSpan(summary).tokens += Math.ceil(contextTokens(record, line));
  summary.offset += line.length;
  summary.lines++;
  if (record.kind === "damaged") summary.unreadableLines++;
}
