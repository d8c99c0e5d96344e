// The rows of one added chat. AionUi 2 fails a whole page of history on a type that it does not know, so there are three.
import { type Fields, fieldsOf } from "../../../rpc/message.ts";
import type { ToolItem, TurnItem } from "../../../shared/conversation.ts";
import { parseJson } from "../../../shared/json.ts";
import { type BuiltInMode, FULL_ACCESS, READ_ONLY } from "../../../shared/permissions/modes.ts";
import type { NewChat } from "../../destination.ts";
import { addedMessageId } from "../added-ids.ts";

export type Table = "conversations" | "messages" | "acp_session";

/** What the store has that the rows depend on. `agentId` is set for AionUi 2, and `beside` is the old chat's row. */
export type Surroundings = { userId: unknown; agentId: unknown; beside: Fields | undefined };

type Message = { type: string; position: string; content: Fields };

/** Its own `yolo` is full access too, so no stored mode is ever copied. It has no reviewer, and asks the user instead. */
function modeNames(mode: BuiltInMode): { sessionMode: string; sandboxMode: string } {
  if (mode === READ_ONLY) return { sessionMode: "read-only", sandboxMode: "read-only" };
  if (mode === FULL_ACCESS) return { sessionMode: "full-access", sandboxMode: "danger-full-access" };
  return { sessionMode: "default", sandboxMode: "workspace-write" };
}

/** Built afresh: some keys of the old one would hide the chat, or replace Codex's instructions. */
function extraOf({ chatId, sessionId, cwd: workspace, mode }: NewChat, { agentId, beside }: Surroundings): Fields {
  const old = fieldsOf(parseJson(String(beside?.extra)));
  const isCustom = old.workspace !== workspace || Boolean(old.customWorkspace ?? old.custom_workspace);
  const { sessionMode, sandboxMode } = modeNames(mode);
  if (agentId !== undefined)
    return { workspace, custom_workspace: isCustom, backend: "codex", session_mode: sessionMode };
  return {
    workspace,
    customWorkspace: isCustom,
    backend: "codex",
    acpSessionId: sessionId,
    acpSessionConversationId: chatId,
    acpSessionUpdatedAt: Date.now(),
    sessionMode,
    sandboxMode,
  };
}

function toolCall({ callId, tool, title, status, output }: ToolItem, fallbackId: string, sessionId: string): Fields {
  const id = callId ?? fallbackId;
  const update = {
    sessionUpdate: "tool_call",
    // 1.x and 2.x spell it otherwise, and the upgrade does not rename it.
    toolCallId: id,
    tool_call_id: id,
    title,
    kind: tool === "other" ? "execute" : tool,
    status,
    rawInput: tool === "execute" ? { command: title } : {},
    content: output === "" ? [] : [{ type: "content", content: { type: "text", text: output } }],
  };
  return { sessionId, update };
}

function messagesOf(items: TurnItem[], { chatId, sessionId }: NewChat, turn: number): Message[] {
  return items.flatMap((item, index): Message[] => {
    if (item.kind === "reasoning") return [];
    if (item.kind === "tool") {
      return [
        { type: "acp_tool_call", position: "left", content: toolCall(item, `${chatId}-${turn}-${index}`, sessionId) },
      ];
    }
    if (item.kind === "error")
      return [{ type: "tips", position: "center", content: { content: item.text, type: "error" } }];
    return [{ type: "text", position: "left", content: { content: item.text } }];
  });
}

/** AionUi 2 orders messages by time alone, so each is later than the one before. */
function messageRows(chat: NewChat): Fields[] {
  const { chatId, sessionId, createdAt, opening, turns } = chat;
  const rows: Fields[] = [];
  let lastTime = 0;
  const add = (messages: Message[], time: number | null): void => {
    for (const { type, position, content } of messages) {
      const id = addedMessageId(chatId, sessionId, rows.length);
      lastTime = Math.max(lastTime + 1, Math.floor(time ?? createdAt));
      const fields = { type, position, content: JSON.stringify(content), status: "finish", created_at: lastTime };
      rows.push({ id, conversation_id: chatId, msg_id: id, ...fields });
    }
  };
  add(messagesOf(opening, chat, 0), createdAt);
  for (const [index, { text, time, items }] of turns.entries()) {
    add([{ type: "text", position: "right", content: { content: text } }, ...messagesOf(items, chat, index + 1)], time);
  }
  return rows;
}

/** In the order in which they are inserted. A row may name a column that only some versions have. */
export function rowsOf(chat: NewChat, surroundings: Surroundings): [Table, Fields[]][] {
  const { chatId, sessionId, title, createdAt, turns, legacyTurns } = chat;
  const { userId, agentId, beside } = surroundings;
  const lastTime = Math.floor(turns.findLast(({ time }) => time !== null)?.time ?? createdAt);
  const oldTime = typeof beside?.updated_at === "number" ? beside.updated_at : undefined;
  const conversation = {
    id: chatId,
    user_id: userId,
    name: title,
    // Otherwise the agent may give it another title.
    name_source: "user",
    type: "acp",
    extra: JSON.stringify(extraOf(chat, surroundings)),
    status: "finished",
    source: "aionui",
    created_at: beside?.created_at ?? Math.floor(createdAt),
    // The sidebar sorts by it.
    updated_at: oldTime !== undefined && turns.length === legacyTurns ? oldTime : Math.max(oldTime ?? 0, lastTime),
  };
  const session = {
    conversation_id: chatId,
    agent_source: "builtin",
    agent_backend: "codex",
    agent_id: agentId,
    session_id: sessionId,
  };
  return [
    ["conversations", [conversation]],
    ["acp_session", agentId === undefined ? [] : [session]],
    ["messages", messageRows(chat)],
  ];
}
