// Gives an added chat the turns that it lacks, each in its place. The user's own messages are never touched.
import type { Fields } from "../../../rpc/message.ts";
import { isShownTurnOutdated, type PromptMarker, pairShownTurns } from "../../../shared/shown-turns.ts";
import type { AddedChatText, AddedChatTurn } from "../../app.ts";
import { ChatRows, formatAddedRowId, type PlacedTurn } from "../added-rows.ts";
import { itemsToMessages, type MessageToAdd, turnToMessages } from "./messages.ts";
import type { AionUiTables } from "./tables.ts";

/** What the assistant said before the first prompt is written as a turn with this number. */
const OPENING_TURN_NUMBER = 0;

export function readChatRows({ sql }: AionUiTables, chatId: string, marker: PromptMarker): ChatRows {
  const rows = new ChatRows(marker);
  const query = "SELECT rowid, * FROM messages WHERE conversation_id = ? ORDER BY rowid";
  for (const row of sql.each<Fields>(query, chatId)) rows.add(row);
  return rows;
}

export class HistoryWriter {
  readonly #tables: AionUiTables;
  readonly #chatId: string;
  readonly #conversationId: string;
  /** The time of the last row so far. AionUi orders messages by time alone, so each new row gets a later one. */
  #lastTime = 0;

  constructor(tables: AionUiTables, chatId: string, conversationId: string) {
    this.#tables = tables;
    this.#chatId = chatId;
    this.#conversationId = conversationId;
  }

  /** Adds the turns that the chat lacks, and rewrites outdated ones. `present` has its rows, unless the chat is new. */
  write({ opening, turns, createdAt }: AddedChatText, present: ChatRows | undefined): void {
    if (!present) this.#insert(this.#toRows(itemsToMessages(opening, this.#chatId), OPENING_TURN_NUMBER), createdAt);
    const pairs = pairShownTurns(present?.turns ?? [], turns);
    let number = present?.lastNumber ?? OPENING_TURN_NUMBER;
    for (const [index, turn] of turns.entries()) {
      const shown = pairs.get(turn);
      if (shown) {
        this.#lastTime = Math.max(this.#lastTime, shown.endsAt);
        if (isShownTurnOutdated(shown, turn)) this.#rewrite(shown, turn);
        continue;
      }
      number++;
      const rows = this.#toTurnRows(turn, number);
      // Each row takes a millisecond, and all of them have to come before the next turn that the chat already shows.
      const nextShown = pairs.size > 0 ? turns.slice(index).find((each) => pairs.has(each)) : undefined;
      const nextTime = (nextShown && pairs.get(nextShown)?.time) ?? Number.POSITIVE_INFINITY;
      this.#insert(rows, Math.min(turn.time ?? createdAt, nextTime - rows.length));
    }
  }

  #toRows(messages: MessageToAdd[], number: number, turn?: AddedChatTurn): Fields[] {
    return messages.map(({ type, position, content }, index) => {
      const id = formatAddedRowId(this.#chatId, this.#conversationId, number, index, index === 0 ? turn : undefined);
      const fields = { type, position, content: JSON.stringify(content), status: "finish" };
      return { id, conversation_id: this.#chatId, msg_id: id, ...fields };
    });
  }

  #toTurnRows(turn: AddedChatTurn, number: number): Fields[] {
    return this.#toRows(turnToMessages(turn, `${this.#chatId}-${number}`), number, turn);
  }

  #insert(rows: Fields[], time: number): void {
    for (const row of rows) {
      this.#lastTime = Math.max(this.#lastTime + 1, Math.floor(time));
      this.#tables.insert("messages", { ...row, created_at: this.#lastTime });
    }
  }

  /** Overwrites a turn's old rows one by one, so that the turn keeps its place in the chat. */
  #rewrite({ number, rowids, endsAt }: PlacedTurn, turn: AddedChatTurn): void {
    const rows = this.#toTurnRows(turn, number);
    for (const [index, rowid] of rowids.entries()) {
      const row = rows[index];
      if (row) this.#tables.update("messages", "rowid", rowid, row);
      else this.#tables.sql.run("DELETE FROM messages WHERE rowid = ?", rowid);
    }
    this.#insert(rows.slice(rowids.length), endsAt);
  }
}
