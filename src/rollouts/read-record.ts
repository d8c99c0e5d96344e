import { isUtf8 } from "node:buffer";
import * as z from "zod";
import type { SplitLine } from "../rpc/line-splitter.ts";
import { type Fields, fieldsOf } from "../rpc/message.ts";
import { parseJson } from "../shared/json.ts";
import { abridgeJsonLine } from "./abridge.ts";
import { parseDisplayEvent } from "./display-events.ts";
import { HUGE_LINE_BYTES, HUGE_STRING_BYTES } from "./limits.ts";
import { decodeLineHead, LINE_HEAD_PATTERNS, parseLineType } from "./line-patterns.ts";
import { parseModelItem } from "./model-items.ts";
import { parseRecordedPolicy } from "./parse-policy.ts";
import { IGNORED_RECORD, LOST_CONTEXT_RECORD, type RolloutRecord } from "./record.ts";

/**
 * Longer strings in a `turn_context` are instructions, and are not decoded. The limit is twice that of a path, because
 * a writable folder that was cut short would stand for a larger one.
 */
const SETTINGS_STRING_BYTES = 8192;
const DISPLAY_ONLY_TYPES = new Set(["event_msg", "turn_context", "world_state", "token_usage_record"]);
/** Text by which a cut line shows that it held something for the model, even if its start is gone. */
const CONTEXT_FRAGMENTS = [
  '"response_item"',
  '"compacted"',
  "thread_rolled_b",
  '"role":',
  'put_text"',
  '"function_call',
];
const CONTEXT_LINE_TYPES = new Set(["response_item", "compacted"]);

const stringOrNullSchema = z.string().nullable().catch(null);
const turnContextSchema = z.object({ model: stringOrNullSchema, comp_hash: stringOrNullSchema });
const compactedSchema = z.object({
  message: z.string().default(""),
  replacement_history: z.array(z.unknown()).nullish(),
  compaction_model_hash: stringOrNullSchema,
});

function parseTurnContext(payload: unknown): RolloutRecord {
  const { model, comp_hash: compHash } = turnContextSchema.parse(fieldsOf(payload));
  return { kind: "settings", settings: { model, compHash, policy: parseRecordedPolicy(payload) } };
}

function parseCompacted(payload: unknown): RolloutRecord {
  const { data } = compactedSchema.safeParse(payload);
  if (!data || data.replacement_history?.some((item) => parseModelItem(item, null).kind === "damaged")) {
    return LOST_CONTEXT_RECORD;
  }
  const replacement = data.replacement_history?.map(fieldsOf) ?? null;
  return { kind: "compaction", summary: data.message, replacement, compHash: data.compaction_model_hash };
}

function classifyDamagedLine(bytes: Buffer): RolloutRecord {
  // The whole line is searched, since a failed write can leave a fragment in front of the next record. Codex loses
  // both.
  if (CONTEXT_FRAGMENTS.some((mark) => bytes.includes(mark))) return LOST_CONTEXT_RECORD;
  // Zero bytes may have replaced any number of other records, whatever the line's start says.
  const isDisplayOnly = DISPLAY_ONLY_TYPES.has(parseLineType(decodeLineHead(bytes))) && !bytes.includes(0);
  return { kind: "damaged", cost: isDisplayOnly ? "none" : "unknown" };
}

/** Unwraps a tool's output. The bare format stored it as `{ content }`, which no later Codex reads. */
function withOutputAsText(item: Fields): Fields {
  const { content } = fieldsOf(item.output);
  return typeof content === "string" ? { ...item, output: content } : item;
}

/** Says what a line means, once it has been parsed as JSON. `isBare` says that the rollout has the bare format. */
export function toRolloutRecord(line: Fields, isBare: boolean): RolloutRecord {
  if (isBare) return typeof line.type === "string" ? parseModelItem(withOutputAsText(line), null) : IGNORED_RECORD;
  if (typeof line.type !== "string") return { kind: "damaged", cost: "unknown" };
  if (CONTEXT_LINE_TYPES.has(line.type) && typeof line.timestamp !== "string") return LOST_CONTEXT_RECORD;
  const time = Date.parse(String(line.timestamp)) || null;
  switch (line.type) {
    case "response_item":
      return parseModelItem(line.payload, time);
    case "event_msg":
      return parseDisplayEvent(line.payload, time);
    case "turn_context":
      return parseTurnContext(line.payload);
    case "compacted":
      return parseCompacted(line.payload);
    default:
      return IGNORED_RECORD;
  }
}

/** The length past which a line's strings are cut before it is parsed, or undefined to parse the line whole. */
function chooseStringLimit(head: string, isHuge: boolean): number | undefined {
  if (parseLineType(head) === "turn_context") return SETTINGS_STRING_BYTES;
  return isHuge ? HUGE_STRING_BYTES : undefined;
}

/** Parses any line after the header. Unless `isThorough`, lines that cannot help matching are ignored unparsed. */
export function parseRolloutLine(line: SplitLine, isBare: boolean, isThorough: boolean): RolloutRecord {
  if (!Buffer.isBuffer(line)) return classifyDamagedLine(line.head);
  const head = decodeLineHead(line);
  if (!isThorough && LINE_HEAD_PATTERNS.ofNoUseForMatching.test(head)) return IGNORED_RECORD;
  const isBlank = line.length === head.length && head.trim() === "";
  if (isBlank) return IGNORED_RECORD;
  const isHuge = line.length > HUGE_LINE_BYTES;
  // The JSON parser never sees the long strings of a huge line, so it would miss zero bytes in them.
  if (!isUtf8(line) || (isHuge && line.includes(0))) return classifyDamagedLine(line);
  const longestString = chooseStringLimit(head, isHuge);
  const text = longestString ? abridgeJsonLine(line, longestString) : line.toString();
  const value = parseJson(text);
  if (value === undefined) return classifyDamagedLine(line);
  const record = toRolloutRecord(fieldsOf(value), isBare);
  return isHuge ? { ...record, unreadBytes: line.length - Buffer.byteLength(text) } : record;
}
