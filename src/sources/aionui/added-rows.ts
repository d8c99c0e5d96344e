// Tells the bridge's messages in an added chat from the user's. Their ids say so, with or without the bridge's store.
import { sortBy } from "es-toolkit";
import { type Fields, fieldsOf } from "../../rpc/message.ts";
import type { AddedChat, HostTurn } from "../../shared/conversation.ts";
import { parseJson } from "../../shared/json.ts";
import { type Marker, SETTLED, type ShownTurn, type WantedTurn } from "../../shared/shown-turns.ts";
import { storedTime } from "./conversation.ts";
import { TurnBuilder } from "./messages.ts";

/** CHAT-added-CONVERSATION-TURN.ROW, and for a prompt .MARK.ORIGIN. Release 0.2.0 wrote CHAT-added-SESSION-ROW. */
const ADDED_ID = /^([0-9a-f]{8})-added-(.+)-(\d{6})(?:\.(\d+)(?:\.(\d+)\.(\w*))?)?$/;
/** AionUi stores these when a chat is merely opened. */
const OWN_NOISE = ["agent_status", "tips"];
/** The adapters carry these out themselves, and no turn comes of them. */
const OWN_COMMAND = /^\/(?:compact|undo|logout|status|mcp|skills|goal|plan)(?:\s|$)/;
/** Any other command, or a file that is mentioned or attached. */
const SENT_OTHERWISE = /^\/|@|\[\[AION_FILES]]/;

type AddedRow = { rowid: number; time: number; isPrompt: boolean; parts: RegExpExecArray; content: unknown };

/** `rows` are the bridge's, with the prompt first. An own turn has none. */
export type PlacedTurn = ShownTurn & { number: number; endsAt: number; rows: { rowid: number; time: number }[] };

export function addedId(chatId: string, conversationId: string, turn: number, row: number, of?: WantedTurn): string {
  const place = `${String(turn).padStart(6, "0")}.${row}`;
  return `${chatId}-added-${conversationId}-${place}${of ? `.${of.mark}.${of.origin}` : ""}`;
}

function textOf({ content }: AddedRow): string {
  return String(fieldsOf(parseJson(String(content))).content);
}

function addedTurnAt(row: AddedRow, marker: Marker): PlacedTurn {
  const { time, parts } = row;
  const [, , , number, , mark, origin] = parts;
  return {
    mark: mark === undefined ? marker(textOf(row)) : Number(mark),
    time,
    origin,
    number: Number(number),
    endsAt: time,
    rows: [],
  };
}

/** Takes one chat's rows in the order in which they were written. */
export class ChatRows {
  /** Of the rows that AionUi itself stored. */
  readonly own: TurnBuilder = new TurnBuilder();
  unreadable = 0;
  isUsed = false;
  readonly #added: AddedRow[] = [];
  readonly #ownEnds: number[] = [];
  readonly #marker: Marker;

  constructor(marker: Marker) {
    this.#marker = marker;
  }

  add(row: Fields): void {
    const time = storedTime.parse(row.created_at);
    // Moving a chat to another workspace gives its messages new ids, and keeps this one.
    const parts = ADDED_ID.exec(String(row.msg_id));
    const isPrompt = row.position === "right";
    if (parts) {
      this.#added.push({
        rowid: Number(row.rowid),
        time: time ?? 0,
        isPrompt,
        parts,
        content: row.type === "text" && row.content,
      });
      return;
    }
    const content = parseJson(String(row.content));
    if (content === undefined) this.unreadable++;
    // An unreadable user message is still a turn, or a migration without it could pass as lossless.
    const readable = content ?? (isPrompt ? { content: String(row.content) } : undefined);
    this.own.add({ type: row.type, position: row.position, content: readable, time, messageId: row.msg_id });
    this.isUsed ||= !OWN_NOISE.includes(String(row.type));
    const turn = this.own.turns.length - 1;
    if (turn >= 0) this.#ownEnds[turn] = Math.max(this.#ownEnds[turn] ?? 0, time ?? 0);
  }

  /** Undefined unless the bridge added the chat. */
  get madeFor(): AddedChat["madeFor"] | undefined {
    const named = this.#added.find(({ parts }) => parts[4] !== undefined)?.parts[2];
    if (named) return { conversationId: named };
    const [, chatId, sessionId] = this.#added[0]?.parts ?? [];
    return chatId && sessionId ? { chatId, sessionId } : undefined;
  }

  /** In the order in which AionUi shows them. */
  get turns(): PlacedTurn[] {
    return sortBy([...this.#addedTurns(), ...this.#ownTurns()], [({ time }) => time ?? 0]);
  }

  /** The turns that were copied from the old chat. */
  get oldTurns(): HostTurn[] {
    const turns: HostTurn[] = [];
    let current: HostTurn | undefined;
    const texts = this.#added.filter(({ content }) => content);
    for (const row of sortBy(texts, ["time"])) {
      if (!row.isPrompt) {
        current?.items.push({ kind: "message", text: textOf(row) });
        continue;
      }
      const isOld = row.parts[6] !== SETTLED;
      current = isOld ? { text: textOf(row), time: row.time, startsRuntime: false, items: [] } : undefined;
      if (current) turns.push(current);
    }
    return turns;
  }

  get lastNumber(): number {
    return this.#added.reduce((last, { parts }) => Math.max(last, Number(parts[3])), 0);
  }

  #addedTurns(): PlacedTurn[] {
    const turns: PlacedTurn[] = [];
    for (const row of sortBy(this.#added, [({ parts }) => Number(parts[3]), ({ parts }) => Number(parts[4] ?? 0)])) {
      if (row.isPrompt) turns.push(addedTurnAt(row, this.#marker));
      const turn = turns.at(-1);
      if (!turn) continue;
      turn.rows.push({ rowid: row.rowid, time: row.time });
      turn.endsAt = Math.max(turn.endsAt, row.time);
    }
    return turns;
  }

  #ownTurns(): PlacedTurn[] {
    return this.own.turns.map(({ text, time, items }, index) => {
      const isAnswered = !OWN_COMMAND.test(text) && items.some(({ kind }) => kind !== "error");
      const own = { index, isAnswered, mayDiffer: isAnswered && SENT_OTHERWISE.test(text) };
      return { mark: this.#marker(text), time, own, number: 0, endsAt: this.#ownEnds[index] ?? 0, rows: [] };
    });
  }
}
