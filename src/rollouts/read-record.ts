import { isUtf8 } from "node:buffer";
import * as z from "zod";
import type { Line } from "../rpc/line-splitter.ts";
import { type Fields, fieldsOf } from "../rpc/message.ts";
import { parseJson } from "../shared/json.ts";
import { abridge } from "./abridge.ts";
import { readDisplayEvent } from "./display-events.ts";
import { HUGE_LINE_BYTES, HUGE_STRING_BYTES } from "./limits.ts";
import { HEADS, headOf, typeIn } from "./line-marks.ts";
import { readModelItem } from "./model-items.ts";
import { readPolicy } from "./read-policy.ts";
import { IGNORED, LOST_CONTEXT, type RolloutRecord } from "./record.ts";

const SETTINGS_STRING_BYTES = 512;
const DISPLAY_ONLY_TYPES = new Set(["event_msg", "turn_context", "world_state", "token_usage_record"]);
const CONTEXT_MARKS = ['"response_item"', '"compacted"', "thread_rolled_b", '"role":', 'put_text"', '"function_call'];
const CONTEXT_TYPES = new Set(["response_item", "compacted"]);

const textOrNull = z.string().nullable().catch(null);
const turnContext = z.object({ model: textOrNull, comp_hash: textOrNull });
const compaction = z.object({
  message: z.string().default(""),
  replacement_history: z.array(z.unknown()).nullish(),
  compaction_model_hash: textOrNull,
});

function readSettings(payload: unknown): RolloutRecord {
  const { model, comp_hash: compHash } = turnContext.parse(fieldsOf(payload));
  return { kind: "settings", settings: { model, compHash, policy: readPolicy(payload) } };
}

function readCompaction(payload: unknown): RolloutRecord {
  const { data } = compaction.safeParse(payload);
  if (!data || data.replacement_history?.some((item) => readModelItem(item, null).kind === "damaged")) {
    return LOST_CONTEXT;
  }
  const replacement = data.replacement_history?.map(fieldsOf) ?? null;
  return { kind: "compaction", summary: data.message, replacement, compHash: data.compaction_model_hash };
}

function readDamage(bytes: Buffer): RolloutRecord {
  const type = typeIn(headOf(bytes));
  // A failed write can leave a fragment on the line of the next record, and then Codex loses both.
  if (CONTEXT_MARKS.some((mark) => bytes.includes(mark))) return LOST_CONTEXT;
  return { kind: "damaged", cost: DISPLAY_ONLY_TYPES.has(type) && !bytes.includes(0) ? "none" : "unknown" };
}

/** The oldest format wrapped an output in an object, which no later Codex reads. */
function withOutputAsText(item: Fields): Fields {
  const { content } = fieldsOf(item.output);
  return typeof content === "string" ? { ...item, output: content } : item;
}

export function readParsedRecord(line: Fields, isBare: boolean): RolloutRecord {
  if (isBare) return typeof line.type === "string" ? readModelItem(withOutputAsText(line), null) : IGNORED;
  if (typeof line.type !== "string") return { kind: "damaged", cost: "unknown" };
  if (CONTEXT_TYPES.has(line.type) && typeof line.timestamp !== "string") return LOST_CONTEXT;
  const time = Date.parse(String(line.timestamp)) || null;
  switch (line.type) {
    case "response_item":
      return readModelItem(line.payload, time);
    case "event_msg":
      return readDisplayEvent(line.payload, time);
    case "turn_context":
      return readSettings(line.payload);
    case "compacted":
      return readCompaction(line.payload);
    default:
      return IGNORED;
  }
}

/** Reads a line after the header. Unless `isThorough`, lines that cannot help matching are passed over unparsed. */
export function readRecord(line: Line, isBare: boolean, isThorough: boolean): RolloutRecord {
  if (!Buffer.isBuffer(line)) return readDamage(line.head);
  const head = headOf(line);
  if (!isThorough && HEADS.ofNoUseForMatching.test(head)) return IGNORED;
  if (line.length === head.length && head.trim() === "") return IGNORED;
  const isHuge = line.length > HUGE_LINE_BYTES;
  if (!isUtf8(line) || (isHuge && line.includes(0))) return readDamage(line);
  const isSettings = typeIn(head) === "turn_context";
  const longestString = isSettings ? SETTINGS_STRING_BYTES : isHuge ? HUGE_STRING_BYTES : undefined;
  const text = longestString ? abridge(line, longestString) : line.toString();
  const value = parseJson(text);
  if (value === undefined) return readDamage(line);
  const record = readParsedRecord(fieldsOf(value), isBare);
  return isHuge ? { ...record, unreadBytes: line.length - Buffer.byteLength(text) } : record;
}
