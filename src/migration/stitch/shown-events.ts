// The events that a client is shown of a stitch. A stitch has the legacy format, so the events of a paginated link are
// translated.

import { contentPartsOf, joinContentText } from "../../rollouts/size.ts";
import { type Fields, fieldsOf } from "../../rpc/message.ts";
import { formatShellCommand } from "../../shared/format-text.ts";
import { Trim } from "../fit-window.ts";
import type { LayoutStep } from "../layout.ts";
import { shortenToolText } from "./shorten.ts";

/** A copy shows each command as a call of a tool on an MCP server with this name. */
export const COMMAND_SERVER = "shell";

/** The events that are copied. All others are one runtime's bookkeeping, which would mislead in a new session. */
const SHOWN_EVENT_TYPES = new Set([
  "user_message",
  "agent_message",
  "agent_reasoning",
  "agent_reasoning_raw_content",
  "context_compacted",
  "entered_review_mode",
  "exited_review_mode",
  "patch_apply_end",
  "mcp_tool_call_end",
  "web_search_end",
  "image_generation_end",
]);

function toUserMessageEvent({ content }: Fields): Fields {
  const valuesOf = (type: string, key: string): unknown[] =>
    contentPartsOf(content).flatMap((part) => (part.type === type && typeof part[key] === "string" ? [part[key]] : []));
  const [images, local_images] = [valuesOf("image", "image_url"), valuesOf("local_image", "path")];
  return { type: "user_message", message: joinContentText(content), images, local_images };
}

function toMcpToolCallEvent({ id, server, tool, arguments: given, duration, result, error }: Fields): Fields {
  return {
    type: "mcp_tool_call_end",
    call_id: id,
    invocation: { server, tool, arguments: given },
    duration: duration ?? { secs: 0, nanos: 0 },
    result: result ? { Ok: result } : { Err: String(fieldsOf(error).message ?? "") },
  };
}

/** Codex replays no command from a rollout in the legacy format, but it does replay the call of a tool. */
function commandAsToolCall({ id, command, duration, aggregated_output: output, status }: Fields): Fields {
  const tool = formatShellCommand([command].flat().map(String));
  const result = { content: [{ type: "text", text: output ?? "" }], isError: status !== "completed" };
  return toMcpToolCallEvent({ id, server: COMMAND_SERVER, tool, duration, result });
}

/** Shortens a command's output, and leaves out a prompt's images, if the model no longer has them either. */
export function withoutBulk(event: Fields, { cut, isSummarised }: LayoutStep): Fields {
  const item = fieldsOf(event.item);
  if (typeof item.aggregated_output === "string" && (isSummarised || cut.trim >= Trim.longTools)) {
    return { ...event, item: { ...item, aggregated_output: shortenToolText(item.aggregated_output) } };
  }
  const lacksImages = isSummarised || cut.trim >= Trim.tools || Boolean(cut.media);
  if (!lacksImages) return event;
  if (event.type === "user_message") return { ...event, images: [] };
  if (item.type !== "UserMessage") return event;
  return { ...event, item: { ...item, content: contentPartsOf(item.content).filter(({ type }) => type !== "image") } };
}

function translateCompletedItem(event: Fields): Fields[] {
  const { type, id, ...item } = fieldsOf(event.item);
  const ofCall = { ...item, call_id: id, turn_id: event.turn_id };
  switch (type) {
    case "UserMessage":
      return [toUserMessageEvent(item)];
    case "AgentMessage":
      return [{ type: "agent_message", message: joinContentText(item.content), phase: item.phase }];
    case "Reasoning":
      return [item.summary_text ?? []].flat().map((text) => ({ type: "agent_reasoning", text }));
    case "ContextCompaction":
      return [{ type: "context_compacted" }];
    case "EnteredReviewMode":
      return [{ ...item, type: "entered_review_mode" }];
    case "ExitedReviewMode":
      return [{ ...item, type: "exited_review_mode" }];
    case "CommandExecution":
      return [commandAsToolCall({ id, ...item })];
    case "FileChange":
      return [{ stdout: "", stderr: "", ...ofCall, type: "patch_apply_end", success: item.status === "completed" }];
    case "McpToolCall":
      return [toMcpToolCallEvent({ id, ...item })];
    case "WebSearch":
      return [{ ...ofCall, type: "web_search_end" }];
    default:
      // The legacy format also stores a few kinds, such as a plan, as completed items.
      return [event];
  }
}

export class ShownEvents {
  /**
   * The last item, with its number of events. In a file that Codex has rewritten, each part of some reasoning repeats
   * the item with all its earlier parts, which must not be shown again.
   */
  #lastItem: { id: unknown; parts: number } = { id: undefined, parts: 0 };

  /** Gives the events that the copy has for one event of a link. */
  translate(event: Fields): Fields[] {
    if (event.type !== "item_completed") return SHOWN_EVENT_TYPES.has(String(event.type)) ? [event] : [];
    const { type, id } = fieldsOf(event.item);
    const events = translateCompletedItem(event);
    const repeated = type === "Reasoning" && id === this.#lastItem.id ? this.#lastItem.parts : 0;
    this.#lastItem = { id, parts: events.length };
    return events.slice(repeated);
  }
}
