// Builds the messages that AionUi shows for a turn. Only three types are used, because AionUi 2 fails a whole page of
// history on a type that it does not know.
import type { Fields } from "../../../rpc/message.ts";
import type { ToolItem, TurnItem } from "../../../shared/conversation.ts";
import { cutOutMiddle } from "../../../shared/format-text.ts";
import type { AddedChatTurn } from "../../app.ts";

/**
 * How many bytes of tool output are shown. The rows are only for display, and the session has each output whole. A
 * turn's outputs share `ofTurn`, but each gets at least `leastOfCall`.
 */
const SHOWN_BYTES = { ofTurn: 1200, leastOfCall: 160, ofPatch: 8000 };

export type MessageToAdd = { type: string; position: string; content: Fields };

function shortenForDisplay(text: string, bytes: number): string {
  if (Buffer.byteLength(text) <= bytes) return text;
  const half = Math.floor(bytes / 2);
  const { start, end, leftOut } = cutOutMiddle(text, { start: half, end: half });
  return `${start}\n[… shortened by codex-bridge: ${leftOut} bytes are not shown here …]\n${end}`;
}

function toAcpToolCallContent(item: ToolItem, fallbackId: string, outputBytes: number): Fields {
  const { callId, tool, title, status, output, patch } = item;
  const id = callId ?? fallbackId;
  // A patch is shown as text, because 1.x shows only the path of a `diff`.
  const texts = [shortenForDisplay(patch ?? "", SHOWN_BYTES.ofPatch), shortenForDisplay(output, outputBytes)];
  const update = {
    sessionUpdate: "tool_call",
    // 1.x and 2.x each have their own spelling of this key, and AionUi's upgrade does not rename it.
    toolCallId: id,
    tool_call_id: id,
    title,
    kind: tool === "other" ? "execute" : tool,
    status,
    rawInput: tool === "execute" ? { command: title } : {},
    content: texts.filter(Boolean).map((text) => ({ type: "content", content: { type: "text", text } })),
  };
  return { sessionId: "", update };
}

/** `idPrefix` begins the id that is made up for a tool call which has none from Codex. */
export function itemsToMessages(items: TurnItem[], idPrefix: string): MessageToAdd[] {
  const calls = items.filter(({ kind }) => kind === "tool").length;
  const outputBytes = Math.max(SHOWN_BYTES.leastOfCall, Math.floor(SHOWN_BYTES.ofTurn / calls));
  return items.flatMap((item, index): MessageToAdd[] => {
    switch (item.kind) {
      case "message":
        return [{ type: "text", position: "left", content: { content: item.text } }];
      case "tool":
        return [
          {
            type: "acp_tool_call",
            position: "left",
            content: toAcpToolCallContent(item, `${idPrefix}-${index}`, outputBytes),
          },
        ];
      case "error":
        return [{ type: "tips", position: "center", content: { content: item.text, type: "error" } }];
      default:
        return [];
    }
  });
}

export function turnToMessages({ text, items }: AddedChatTurn, idPrefix: string): MessageToAdd[] {
  return [{ type: "text", position: "right", content: { content: text } }, ...itemsToMessages(items, idPrefix)];
}
