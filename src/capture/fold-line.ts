import { sketch } from "../model/text-sketch.ts";
import type { Line } from "../rpc/line-splitter.ts";
import { type Digest, type Span, spanAt } from "./digest.ts";
import { workspaceIn } from "./injected-text.ts";
import { readRecord } from "./read-record.ts";
import type { Channel, RolloutRecord } from "./record.ts";
import { settlePending, takeDisplayedPrompt, takeUserItem } from "./turn-boundaries.ts";

const MAX_REPLIES = 6;
const MAX_CALL_IDS = 32;
const BYTES_PER_TOKEN = 4;
/** Codex cuts a tool's output to about this before the model sees it. */
const MAX_OUTPUT_TOKENS = 12_000;
const FRAGMENT_BYTES = 400;
const BLANK_LINE_BYTES = 2;
const OPENS_MORE = /"type":\s*"(task_started|turn_context|world_state|user_message|agent_reasoning|item_completed)"/;

function currentSpan(digest: Digest): Span {
  return digest.spans.at(-1) as Span;
}

function lastLiveTurn(digest: Digest): number {
  return digest.turns.findLastIndex((turn) => turn.rolledBackAt === null);
}

/** The start of a line without its time, which a retried write renews. */
function fragmentOf(line: Line): string {
  const bytes = Buffer.isBuffer(line) ? line : line.head;
  const text = bytes.toString("latin1", 0, FRAGMENT_BYTES).trimEnd();
  return text.replace(/^\{"timestamp":"[^"]*/, '{"timestamp":"');
}

/** Whether a turn would have gone on after this line. */
function leavesTurnOpen(digest: Digest, line: Line): boolean {
  const turn = digest.turns.at(-1);
  const start = fragmentOf(line);
  if (digest.pending?.isInjected === false || digest.isMidTurn || OPENS_MORE.test(start)) return true;
  const displayed = (turn?.displayReplies ?? 0) + Number(start.includes('"agent_message"'));
  return turn !== undefined && !turn.wasAborted && turn.modelReplies < Math.max(1, displayed);
}

function takeDamage(digest: Digest, line: Line, cost: "none" | "context" | "unknown"): void {
  digest.hasCutEvent ||= cost === "none";
  if (digest.pending) digest.pending.isSuspect = true;
  const turn = digest.turns.at(-1);
  if (turn) turn.isCutShort = true;
  if (cost === "none") return;
  const counter = cost === "context" ? "lost" : "unexplained";
  currentSpan(digest)[counter]++;
  digest.fragment = { text: fragmentOf(line), cost: counter };
}

function takeReply(digest: Digest, channel: Channel, text: string): void {
  const turn = digest.turns.at(-1);
  if (channel === "model") digest.isMidTurn = false;
  const reply = sketch(text);
  if (!turn || reply === "") return;
  turn[channel === "model" ? "modelReplies" : "displayReplies"]++;
  if (!turn.replies.includes(reply)) turn.replies[Math.min(turn.replies.length, MAX_REPLIES - 1)] = reply;
}

function takeCall(digest: Digest, callId: string | null): void {
  digest.isMidTurn = true;
  if (callId === null) return;
  digest.openCalls.push(callId);
  const turn = digest.turns.at(-1);
  if (turn && turn.callIds.length < MAX_CALL_IDS) turn.callIds.push(callId);
}

function takeOutput(digest: Digest, callId: string): void {
  const at = digest.openCalls.lastIndexOf(callId);
  const span = currentSpan(digest);
  if (at !== -1) digest.openCalls.splice(at, 1);
  // Its call is gone, and no unreadable line has been counted for that.
  else if (span.lost === 0) span.lost++;
}

/** Older versions write a turn's settings after its prompt, and again for each request. Newer ones write them before it. */
function takeSettings(digest: Digest, settings: NonNullable<Digest["settings"]>): void {
  const turn = digest.turns.at(-1);
  const isForThisTurn = turn !== undefined && !turn.hasOwnSettings && !turn.wasCompleted && turn.replies.length === 0;
  if (isForThisTurn) Object.assign(turn, settings, { hasOwnSettings: true });
  digest.settings = settings;
  digest.areSettingsForNextTurn = !isForThisTurn;
}

function takeRollback(digest: Digest, turns: number, offset: number): void {
  const live = digest.turns.filter((turn) => turn.rolledBackAt === null);
  for (const turn of live.slice(Math.max(0, live.length - turns))) turn.rolledBackAt = offset;
  digest.spans.push(spanAt(offset, lastLiveTurn(digest)));
}

function takeCompaction(digest: Digest, offset: number): void {
  digest.pending = null;
  digest.spans.push(spanAt(offset, lastLiveTurn(digest), true));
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

function apply(digest: Digest, record: RolloutRecord, line: Line, isThorough: boolean): void {
  const { offset } = digest;
  if (SHOWS_AN_ANSWER.has(record.kind)) {
    settlePending(digest);
    digest.areSettingsForNextTurn = false;
  }
  const turn = digest.turns.at(-1);
  switch (record.kind) {
    case "prompt":
      if (record.channel === "display") takeDisplayedPrompt(digest, record.text, record.time, offset);
      else takeUserItem(digest, record.text, record.time, offset, false);
      break;
    case "injected":
      digest.header.cwd ??= workspaceIn(record.text) ?? null;
      takeUserItem(digest, record.text, null, offset, true);
      break;
    case "reply":
      takeReply(digest, record.channel, record.text);
      break;
    case "call":
      takeCall(digest, record.callId);
      break;
    case "output":
      if (isThorough) takeOutput(digest, record.callId);
      break;
    case "settings":
      takeSettings(digest, { model: record.model, policy: record.policy });
      break;
    case "window":
      digest.contextWindow = record.tokens;
      break;
    case "compaction":
      takeCompaction(digest, offset);
      break;
    case "rollback":
      takeRollback(digest, record.turns, offset);
      break;
    case "turn-end":
      digest.isMidTurn = false;
      if (turn && record.outcome === "completed") turn.wasCompleted = true;
      if (turn && record.outcome === "aborted" && !turn.wasCompleted) turn.isCutShort = turn.wasAborted = true;
      break;
    case "damaged":
      takeDamage(digest, line, record.cost);
      break;
    case "reasoning":
    case "other-context":
    case "ignored":
      break;
  }
}

/** Adds the line at `digest.offset` to the digest. Damage and token counts are whole only if `isThorough`. */
export function foldLine(digest: Digest, line: Line, isThorough: boolean): void {
  const record = readRecord(line, digest.header.format === "bare", isThorough);
  const { fragment } = digest;
  digest.fragment = null;
  if (fragment && record.kind !== "damaged" && fragmentOf(line).startsWith(fragment.text)) {
    currentSpan(digest)[fragment.cost]--;
  }
  if (record.kind === "damaged") digest.isTorn = leavesTurnOpen(digest, line);
  else if (line.length > BLANK_LINE_BYTES) digest.isTorn = false;
  apply(digest, record, line, isThorough);
  if (isThorough) currentSpan(digest).tokens += Math.ceil(contextTokens(record, line));
  digest.offset += line.length;
}
