// Builds the messages that AionUi shows for a turn. Only three types are used, because AionUi 2 fails a whole page of
// history on a type that it does not know.
import type { Fields } from "../../../rpc/message.ts";
import type { ToolItem, TurnItem } from "../../../shared/conversation.ts";
import { endsOf } from "../../../shared/wording.ts";
import type { ToldTurn } from "../../app.ts";

/**
 * How many bytes of tool output are shown. The rows are only for display, and the session has each output whole. A
 * turn's outputs share `ofTurn`, but each gets at least `leastOfCall`.
 */
const SHOWN_BYTES = { ofTurn: 1200, leastOfCall: 160, ofPatch: 8000 };

export type Message = { type: string; position: string; content: Fields };

function shortened(text: string, bytes: number): string {
  if (Buffer.byteLength(text) <= bytes) return text;
  const half = Math.floor(bytes / 2);
  const { start, end, leftOut } = endsOf(text, { start: half, end: half });
  return `${start}\n[… shortened by codex-bridge: ${leftOut} bytes are not shown here …]\n${end}`;
}

function toolCall(item: ToolItem, fallbackId: string, outputBytes: number): Fields {
  const { callId, tool, title, status, output, patch } = item;
  const id = callId ?? fallbackId;
  // A patch is shown as text, because 1.x shows only the path of a `diff`.
  const texts = [shortened(patch ?? "", SHOWN_BYTES.ofPatch), shortened(output, outputBytes)];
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
export function messagesOfItems(items: TurnItem[], idPrefix: string): Message[] {
  const calls = items.filter(({ kind }) => kind === "tool").length;
  const outputBytes = Math.max(SHOWN_BYTES.leastOfCall, Math.floor(SHOWN_BYTES.ofTurn / calls));
  return items.flatMap((item, index): Message[] => {
    switch (item.kind) {
      case "message":
        return [{ type: "text", position: "left", content: { content: item.text } }];
      case "tool":
        return [
          { type: "acp_tool_call", position: "left", content: toolCall(item, `${idPrefix}-${index}`, outputBytes) },
        ];
      case "error":
        return [{ type: "tips", position: "center", content: { content: item.text, type: "error" } }];
      default:
        return [];
    }
  });
}

export function messagesOfTurn({ text, items }: ToldTurn, idPrefix: string): Message[] {
  return [{ type: "text", position: "right", content: { content: text } }, ...messagesOfItems(items, idPrefix)];
}
