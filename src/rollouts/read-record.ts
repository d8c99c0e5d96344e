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

/** Longer strings in a `turn_context` are taken to be instructions, and are not decoded. */
const SETTINGS_STRING_BYTES = 512;
const DISPLAY_ONLY_TYPES = new Set(["event_msg", "turn_context", "world_state", "token_usage_record"]);
/** Text by which a cut line shows that it held something for the model, even if its start is gone. */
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
  // The whole line is searched, since a failed write can leave a fragment in front of the next record. Codex loses
  // both.
  if (CONTEXT_MARKS.some((mark) => bytes.includes(mark))) return LOST_CONTEXT;
  // Zero bytes may have replaced any number of other records, whatever the line's start says.
  const isDisplayOnly = DISPLAY_ONLY_TYPES.has(typeIn(headOf(bytes))) && !bytes.includes(0);
  return { kind: "damaged", cost: isDisplayOnly ? "none" : "unknown" };
}

/** Unwraps a tool's output. The bare format stored it as `{ content }`, which no later Codex reads. */
function withOutputAsText(item: Fields): Fields {
  const { content } = fieldsOf(item.output);
  return typeof content === "string" ? { ...item, output: content } : item;
}

/** Says what a line means, once it has been parsed as JSON. `isBare` says that the rollout has the bare format. */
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

/** The length past which a line's strings are cut before it is parsed, or undefined to parse the line whole. */
function chooseStringLimit(head: string, isHuge: boolean): number | undefined {
  if (typeIn(head) === "turn_context") return SETTINGS_STRING_BYTES;
  return isHuge ? HUGE_STRING_BYTES : undefined;
}

/** Parses any line after the header. Unless `isThorough`, lines that cannot help matching are ignored unparsed. */
export function readRecord(line: Line, isBare: boolean, isThorough: boolean): RolloutRecord {
  if (!Buffer.isBuffer(line)) return readDamage(line.head);
  const head = headOf(line);
  if (!isThorough && HEADS.ofNoUseForMatching.test(head)) return IGNORED;
  const isBlank = line.length === head.length && head.trim() === "";
  if (isBlank) return IGNORED;
  const isHuge = line.length > HUGE_LINE_BYTES;
  // The JSON parser never sees the long strings of a huge line, so it would miss zero bytes in them.
  if (!isUtf8(line) || (isHuge && line.includes(0))) return readDamage(line);
  const longestString = chooseStringLimit(head, isHuge);
  const text = longestString ? abridge(line, longestString) : line.toString();
  const value = parseJson(text);
  if (value === undefined) return readDamage(line);
  const record = readParsedRecord(fieldsOf(value), isBare);
  return isHuge ? { ...record, unreadBytes: line.length - Buffer.byteLength(text) } : record;
}
