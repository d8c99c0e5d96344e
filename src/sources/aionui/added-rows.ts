// Tells the rows that the bridge wrote into an added chat from those that AionUi stored. The ids of the rows show which
// is which, so this works even if the bridge's own store is lost.
import { sortBy } from "es-toolkit";
import { type Fields, fieldsOf } from "../../rpc/message.ts";
import type { AddedChat, HostTurn } from "../../shared/conversation.ts";
import { parseJson } from "../../shared/json.ts";
import { FIXED_ORIGIN, type PromptMarker, type ShownTurn, type WantedTurn } from "../../shared/shown-turns.ts";
import { storedTimeSchema } from "./conversation.ts";
import { AionUiTurnBuilder } from "./messages.ts";

/**
 * The id of a row that the bridge wrote is CHAT-added-CONVERSATION-TURN.ROW, and a prompt's id goes on with
 * .MARK.ORIGIN. Release 0.2.0 wrote CHAT-added-SESSION-ROW.
 */
const ADDED_ROW_ID = /^([0-9a-f]{8})-added-(.+)-(\d{6})(?:\.(\d+)(?:\.(\d+)\.(\w*))?)?$/;
/** AionUi stores rows of these types when a chat is merely opened, so they do not show that it was used. */
const TYPES_STORED_ON_OPENING = ["agent_status", "tips"];
/** The adapters carry out these commands themselves, and no turn comes of them. */
const ADAPTER_COMMAND = /^\/(?:compact|undo|logout|status|mcp|skills|goal|plan)(?:\s|$)/;
/** For any other command, or a mentioned or attached file, Codex may get other text than AionUi stored. */
const MAY_BE_SENT_AS_OTHER_TEXT = /^\/|@|\[\[AION_FILES]]/;

type AddedRowId = {
  chatId: string;
  /** The conversation's id or, from release 0.2.0, the session's. */
  addedFor: string;
  /** The turn's number or, from release 0.2.0, the row's number in the whole chat. */
  number: number;
  /** The row's place in its turn. Undefined in an id from release 0.2.0. */
  place: number | undefined;
  mark: number | undefined;
  origin: string | undefined;
};

/** A row that the bridge wrote. `content` is its JSON if it is a text, and otherwise false. */
type AddedRow = { rowid: number; time: number; isPrompt: boolean; id: AddedRowId; content: unknown };

/** A turn that a chat shows, with its place in AionUi's database. */
export type PlacedTurn = ShownTurn & {
  /** The number in the ids of the turn's rows, or 0 for a turn that the user made in the chat. */
  number: number;
  /** The time of the turn's last row. */
  endsAt: number;
  /** The rows that the bridge wrote for the turn, with the prompt first. A turn that the user made has none. */
  rowids: number[];
};

/** `prompted` is given for the row that holds a turn's prompt, whose id also carries that turn's mark and origin. */
export function formatAddedRowId(
  chatId: string,
  conversationId: string,
  turn: number,
  row: number,
  prompted?: WantedTurn,
): string {
  const id = `${chatId}-added-${conversationId}-${String(turn).padStart(6, "0")}.${row}`;
  return prompted ? `${id}.${prompted.mark}.${prompted.origin}` : id;
}

function parseAddedRowId(messageId: string): AddedRowId | undefined {
  const match = ADDED_ROW_ID.exec(messageId);
  if (!match) return undefined;
  const [, chatId = "", addedFor = "", number, place, mark, origin] = match;
  return {
    chatId,
    addedFor,
    number: Number(number),
    place: place === undefined ? undefined : Number(place),
    mark: mark === undefined ? undefined : Number(mark),
    origin,
  };
}

function parseAddedRowText({ content }: AddedRow): string {
  return String(fieldsOf(parseJson(String(content))).content);
}

function beginAddedTurn(prompt: AddedRow, marker: PromptMarker): PlacedTurn {
  const { time, id } = prompt;
  const mark = id.mark ?? marker(parseAddedRowText(prompt));
  return { mark, time, origin: id.origin, number: id.number, endsAt: time, rowids: [] };
}

/** Collects the rows of one chat, which must be added in the order in which they were written. */
export class ChatRows {
  /** The turns of the rows that AionUi itself stored. */
  readonly own: AionUiTurnBuilder = new AionUiTurnBuilder();
  /** How many of AionUi's own rows have content that is not JSON. */
  unreadable = 0;
  /** AionUi has stored more in the chat than it does on merely opening it. */
  isUsed = false;
  readonly #added: AddedRow[] = [];
  /** For each of the turns in `own`, the time of its last row. */
  readonly #ownEnds: number[] = [];
  readonly #marker: PromptMarker;

  constructor(marker: PromptMarker) {
    this.#marker = marker;
  }

  add(row: Fields): void {
    const time = storedTimeSchema.parse(row.created_at);
    // Moving a chat to another workspace gives its rows a new `id`, but keeps their `msg_id`.
    const id = parseAddedRowId(String(row.msg_id));
    const isPrompt = row.position === "right";
    if (id) {
      const content = row.type === "text" && row.content;
      this.#added.push({ rowid: Number(row.rowid), time: time ?? 0, isPrompt, id, content });
      return;
    }
    const content = parseJson(String(row.content));
    if (content === undefined) this.unreadable++;
    // An unreadable user message is still a turn, or a migration without it could pass as lossless.
    const readable = content ?? (isPrompt ? { content: String(row.content) } : undefined);
    this.own.add({ type: row.type, position: row.position, content: readable, time, messageId: row.msg_id });
    this.isUsed ||= !TYPES_STORED_ON_OPENING.includes(String(row.type));
    const turn = this.own.turns.length - 1;
    if (turn >= 0) this.#ownEnds[turn] = Math.max(this.#ownEnds[turn] ?? 0, time ?? 0);
  }

  /** What the bridge added the chat for. Undefined if the bridge did not add it. */
  get madeFor(): AddedChat["madeFor"] | undefined {
    const namingConversation = this.#added.find(({ id }) => id.place !== undefined);
    if (namingConversation) return { conversationId: namingConversation.id.addedFor };
    const first = this.#added[0]?.id;
    return first && { chatId: first.chatId, sessionId: first.addedFor };
  }

  /** The bridge's turns and the user's together, in the order in which AionUi shows them. */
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
        current?.items.push({ kind: "message", text: parseAddedRowText(row) });
        continue;
      }
      const isOld = row.id.origin !== FIXED_ORIGIN;
      current = isOld ? { text: parseAddedRowText(row), time: row.time, startsRuntime: false, items: [] } : undefined;
      if (current) turns.push(current);
    }
    return turns;
  }

  get lastNumber(): number {
    return this.#added.reduce((last, { id }) => Math.max(last, id.number), 0);
  }

  #addedTurns(): PlacedTurn[] {
    const turns: PlacedTurn[] = [];
    for (const row of sortBy(this.#added, [({ id }) => id.number, ({ id }) => id.place ?? 0])) {
      if (row.isPrompt) turns.push(beginAddedTurn(row, this.#marker));
      const turn = turns.at(-1);
      if (!turn) continue;
      turn.rowids.push(row.rowid);
      turn.endsAt = Math.max(turn.endsAt, row.time);
    }
    return turns;
  }

  #ownTurns(): PlacedTurn[] {
    return this.own.turns.map(({ text, time, items }, index) => {
      const isAnswered = !ADAPTER_COMMAND.test(text) && items.some(({ kind }) => kind !== "error");
      const own = { index, isAnswered, mayDiffer: isAnswered && MAY_BE_SENT_AS_OTHER_TEXT.test(text) };
      return { mark: this.#marker(text), time, own, number: 0, endsAt: this.#ownEnds[index] ?? 0, rowids: [] };
    });
  }
}
