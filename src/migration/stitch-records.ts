import { isUtf8 } from "node:buffer";
import { readParsedRecord } from "../rollouts/read-record.ts";
import type { RolloutRecord } from "../rollouts/record.ts";
import type { Line } from "../rpc/line-splitter.ts";
import { type Fields, fieldsOf } from "../rpc/message.ts";
import { parseJson } from "../shared/json.ts";
import type { ChainLink } from "./chain.ts";

/** Events that draw a tool call. The rest are one runtime's bookkeeping, which would mislead in a new thread. */
const TOOL_EVENTS = new Set(["exec_command_end", "patch_apply_end", "mcp_tool_call_end", "web_search_end"]);
/** Codex keeps this much of the newest user messages when a compaction has no replacement history. */
const KEPT_PROMPT_CHARS = 80_000;

export type StitchedLine = { timestamp: unknown; type: string; payload: unknown };

function displayEvent(record: RolloutRecord, payload: Fields): Fields | undefined {
  if (!("channel" in record)) return TOOL_EVENTS.has(String(payload.type)) ? payload : undefined;
  if (payload.type !== "item_completed") return payload;
  // A stitched rollout has the legacy format, in which Codex does not display the paginated one's events.
  if (record.kind === "reasoning") return { type: "agent_reasoning", text: record.text };
  return { type: record.kind === "prompt" ? "user_message" : "agent_message", message: record.text };
}

/**
 * Chooses one link's lines for a stitched rollout. Compactions and rollbacks are carried out here and not copied,
 * because Codex would apply them to the earlier links as well.
 */
export class LinkCopier {
  readonly #link: ChainLink;
  readonly #dropReasoning: boolean;
  /** Call ids of earlier links. Local providers count from zero in every session. */
  readonly #usedCallIds: Set<string>;
  readonly #callIds = new Map<string, string>();
  readonly #compactedPrompts: { payload: unknown; length: number }[] = [];
  #span = 0;

  constructor(link: ChainLink, usedCallIds: Set<string>, dropReasoning: boolean) {
    this.#link = link;
    this.#usedCallIds = usedCallIds;
    this.#dropReasoning = dropReasoning;
  }

  copy(bytes: Line, offset: number): StitchedLine[] {
    if (!this.#isLive(offset) || !Buffer.isBuffer(bytes) || !isUtf8(bytes)) return [];
    const line = fieldsOf(parseJson(bytes.toString()));
    const record = readParsedRecord(line, false);
    if (record.kind === "damaged") return [];
    const payload = fieldsOf(line.payload);
    const lines = (type: string, payloads: unknown[]): StitchedLine[] =>
      payloads.flatMap((each) => (each ? [{ timestamp: line.timestamp, type, payload: each }] : []));
    const isCompacted = offset < this.#link.compactedAt;
    switch (line.type) {
      case "response_item":
        if (isCompacted && record.kind === "prompt") {
          this.#compactedPrompts.push({ payload, length: record.text.length });
        }
        return isCompacted ? [] : lines("response_item", [this.#modelItem(payload)]);
      case "compacted":
        return isCompacted
          ? []
          : lines(
              "response_item",
              this.#itemsAfter(payload).map((item) => this.#modelItem(fieldsOf(item))),
            );
      case "event_msg":
        return lines("event_msg", [displayEvent(record, payload)]);
      case "turn_context":
        return lines("turn_context", [payload]);
      default:
        return [];
    }
  }

  #isLive(offset: number): boolean {
    const { spans } = this.#link;
    while ((spans[this.#span]?.end ?? Number.POSITIVE_INFINITY) <= offset) this.#span++;
    return (spans[this.#span]?.start ?? Number.POSITIVE_INFINITY) <= offset;
  }

  #itemsAfter({ replacement_history: replacement, message }: Fields): unknown[] {
    if (Array.isArray(replacement)) return replacement;
    let room = KEPT_PROMPT_CHARS;
    const firstDropped = this.#compactedPrompts.findLastIndex(({ length }) => {
      room -= length;
      return room < 0;
    });
    const summary = { type: "message", role: "user", content: [{ type: "input_text", text: message }] };
    return [...this.#compactedPrompts.slice(firstDropped + 1).map(({ payload }) => payload), summary];
  }

  #modelItem(item: Fields): Fields | undefined {
    if (this.#dropReasoning && (item.type === "reasoning" || typeof item.encrypted_content === "string")) {
      return undefined;
    }
    const { call_id: callId } = item;
    if (typeof callId !== "string") return item;
    if (String(item.type).endsWith("_output")) {
      // An output without its call makes the model's service refuse every request.
      return this.#callIds.has(callId) ? { ...item, call_id: this.#callIds.get(callId) } : undefined;
    }
    let unique = callId;
    for (let suffix = 2; this.#usedCallIds.has(unique); suffix++) unique = `${callId}_${suffix}`;
    this.#usedCallIds.add(unique);
    this.#callIds.set(callId, unique);
    return { ...item, call_id: unique };
  }
}
