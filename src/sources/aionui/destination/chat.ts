// Adds, updates and removes one chat. No row of another chat is ever changed.
import { omit, pick } from "es-toolkit";
import { type Fields, fieldsOf } from "../../../rpc/message.ts";
import { ADDED_CHAT_TICK } from "../../../shared/added-chat-tick.ts";
import { deriveChatIds } from "../../../shared/ids.ts";
import { parseJson } from "../../../shared/json.ts";
import type { PromptMarker } from "../../../shared/shown-turns.ts";
import type { AddedChatText, ChatToPut } from "../../app.ts";
import { toAionUiModeNames } from "../chat-settings.ts";
import { isAionUi2Database, readCodexAgentId, readLastUserId } from "../schema.ts";
import { HistoryWriter, readChatRows } from "./history.ts";
import type { AionUiTables } from "./tables.ts";

const PIN_KEYS = ["pinned", "pinnedAt", "pinned_at"];
const MODEL_KEYS = ["currentModelId", "current_model_id"];
/** AionUi 2 has kept its pins in this table since its 40th migration. */
const PINS_TABLE = "user_order";

function parseJsonColumn(column: unknown): Fields {
  return fieldsOf(parseJson(String(column)));
}

export class ChatWriter {
  readonly #tables: AionUiTables;
  readonly #marker: PromptMarker;
  /** The id of AionUi 2's built-in Codex agent. Undefined for AionUi 1.x. */
  readonly #agentId: unknown;
  #usualUserId: unknown;

  constructor(tables: AionUiTables, marker: PromptMarker) {
    this.#marker = marker;
    this.#tables = tables;
    this.#agentId = isAionUi2Database(tables.sql) ? readCodexAgentId(tables.sql) : undefined;
  }

  /** Adds a chat or brings it up to date, and gives its id. */
  put(chat: ChatToPut, text: AddedChatText): string {
    const oldChat = this.#readChatRow(text.besideId);
    const existing = this.#readChatRow(chat.chatId);
    const row = existing ?? this.#addEmpty(chat, text, oldChat);
    const chatId = String(row.id);
    const present = existing && readChatRows(this.#tables, chatId, this.#marker);
    // Release 0.2.0 did not tick a title. In any later chat, a missing tick is the user's own change and stays.
    const wasTicked =
      String(row.name).startsWith(ADDED_CHAT_TICK) || (present?.madeFor && "conversationId" in present.madeFor);
    const isFirstTime = !existing || !wasTicked;
    const lastTime = Math.floor(text.turns.findLast(({ time }) => time !== null)?.time ?? 0);
    // The sidebar sorts by `updated_at`, so a chat with nothing new keeps its place beside the old one.
    const staysBesideOldChat = oldChat && text.turns.length === text.oldTurns;
    // A chat that is in use is not archived with the old one, which the user may have archived for being the old one.
    const inheritsArchiving = isFirstTime && !present?.isUsed;
    const hasMoved = existing && parseJsonColumn(row.extra).workspace !== chat.cwd;
    this.#tables.update("conversations", "id", chatId, {
      name: isFirstTime ? `${ADDED_CHAT_TICK} ${row.name}` : undefined,
      extra: JSON.stringify(this.#buildExtra(chat, row, oldChat)),
      updated_at: staysBesideOldChat ? undefined : Math.max(Number(row.updated_at), lastTime),
      archived_at: inheritsArchiving ? (oldChat?.archived_at ?? undefined) : undefined,
      // AionUi 2 works the project and the folder out again from the workspace.
      ...(hasMoved && { project_id: null, folder_id: null }),
    });
    if (isFirstTime && oldChat) this.#carryPin(oldChat, chatId);
    if (this.#agentId !== undefined) this.#putSession(chat, chatId);
    new HistoryWriter(this.#tables, chatId, chat.conversationId).write(text, present);
    return chatId;
  }

  /** Removes an added chat, unless the user has written in it since the removal was planned. */
  remove(chatId: string): void {
    const { sql } = this.#tables;
    const { madeFor, isUsed } = readChatRows(this.#tables, chatId, this.#marker);
    if (!madeFor || isUsed) return;
    sql.run("DELETE FROM messages WHERE conversation_id = ?", chatId);
    // No foreign key deletes the chat's session with it.
    if (this.#tables.has("acp_session", "conversation_id")) {
      sql.run("DELETE FROM acp_session WHERE conversation_id = ?", chatId);
    }
    if (this.#tables.has(PINS_TABLE, "item_id")) sql.run(`DELETE FROM ${PINS_TABLE} WHERE item_id = ?`, chatId);
    sql.run("DELETE FROM conversations WHERE id = ?", chatId);
  }

  #readChatRow(chatId: string | undefined): Fields | undefined {
    return this.#tables.sql.get<Fields>("SELECT * FROM conversations WHERE id = ?", chatId ?? null);
  }

  /**
   * Adds the row of a chat with no messages. It gets nothing of the old chat's `extra`, because some keys there would
   * hide the chat or replace Codex's instructions.
   */
  #addEmpty({ conversationId }: ChatToPut, { title, createdAt }: AddedChatText, oldChat: Fields | undefined): Fields {
    const id = deriveChatIds(conversationId).find((each) => !this.#readChatRow(each));
    if (!id) throw new Error(`it has no free id for ${conversationId}`);
    this.#usualUserId ??= readLastUserId(this.#tables.sql);
    const row = {
      id,
      user_id: oldChat?.user_id ?? this.#usualUserId,
      name: title,
      // A title that is not marked as the user's may be replaced by the agent.
      name_source: "user",
      type: "acp",
      extra: "{}",
      status: "finished",
      source: "aionui",
      created_at: oldChat?.created_at ?? Math.floor(createdAt),
      updated_at: oldChat?.updated_at ?? Math.floor(createdAt),
    };
    this.#tables.insert("conversations", row);
    return row;
  }

  #buildExtra(
    { sessionId, cwd: workspace, mode, dropsModel }: ChatToPut,
    row: Fields,
    oldChat: Fields | undefined,
  ): Fields {
    const extra: Fields = omit(parseJsonColumn(row.extra), dropsModel ? MODEL_KEYS : []);
    const before = extra.workspace === undefined ? parseJsonColumn(oldChat?.extra) : extra;
    const isCustom = before.workspace !== workspace || Boolean(before.customWorkspace ?? before.custom_workspace);
    const { sessionMode, sandboxMode } = toAionUiModeNames(mode);
    if (this.#agentId !== undefined) {
      return { ...extra, workspace, custom_workspace: isCustom, backend: "codex", session_mode: sessionMode };
    }
    return {
      ...extra,
      workspace,
      customWorkspace: isCustom,
      backend: "codex",
      acpSessionId: sessionId,
      acpSessionConversationId: row.id,
      acpSessionUpdatedAt: Date.now(),
      sessionMode,
      sandboxMode,
      pendingConfigOptions: extra.pendingConfigOptions && omit(fieldsOf(extra.pendingConfigOptions), ["mode"]),
    };
  }

  #putSession({ sessionId, dropsModel }: ChatToPut, chatId: string): void {
    const session = this.#tables.sql.get<Fields>("SELECT * FROM acp_session WHERE conversation_id = ?", chatId);
    if (!session) {
      const agent = { agent_source: "builtin", agent_backend: "codex", agent_id: this.#agentId };
      this.#tables.insert("acp_session", { conversation_id: chatId, ...agent, session_id: sessionId });
      return;
    }
    // The mode that the user last chose in the chat is removed, because it would override the one in `extra`.
    const config = parseJsonColumn(session.session_config);
    const runtime =
      config.runtime && omit(fieldsOf(config.runtime), ["current_mode_id", ...(dropsModel ? MODEL_KEYS : [])]);
    const changes = { session_id: sessionId, session_config: JSON.stringify({ ...config, runtime }) };
    this.#tables.update("acp_session", "conversation_id", chatId, changes);
  }

  /** Copies the old chat's pin to the added chat, in each place where some version of AionUi keeps pins. */
  #carryPin(oldChat: Fields, chatId: string): void {
    const { sql } = this.#tables;
    const oldExtra = parseJsonColumn(oldChat.extra);
    if (oldExtra.pinned) {
      const pin = JSON.stringify(pick(oldExtra, PIN_KEYS));
      sql.run("UPDATE conversations SET extra = json_patch(extra, ?) WHERE id = ?", pin, chatId);
    }
    if (oldChat.pinned) this.#tables.update("conversations", "id", chatId, pick(oldChat, ["pinned", "pinned_at"]));
    if (!this.#tables.has(PINS_TABLE, "item_id")) return;
    for (const pin of sql.all<Fields>(`SELECT * FROM ${PINS_TABLE} WHERE item_id = ?`, oldChat.id)) {
      this.#tables.insert(PINS_TABLE, { ...pin, item_id: chatId });
    }
  }
}
