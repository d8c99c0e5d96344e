// The service refuses a whole request for one id that is malformed, too long or used twice.
import { omit } from "es-toolkit";
import { hasUsableId, isToolOutput, isUsableCallId } from "../../rollouts/item-rules.ts";
import type { Fields } from "../../rpc/message.ts";
import { shortHash } from "../../shared/ids.ts";

/** Codex cannot read this without its id. */
const NEEDS_ID = "image_generation_call";

/** What the last calls that shared one id are called in the copy. All but the last of `ids` still wait for an output. */
type Namesakes = { ids: string[]; isAnswered: boolean };

/** The ids of one link's items, within one stitch. */
export class ItemIds {
  /** Of all links. Local providers count from zero in every session. */
  readonly #used: Set<string>;
  readonly #calls = new Map<string, Namesakes>();
  /** Those of the present turn. */
  readonly #waiting: Namesakes[] = [];

  constructor(used: Set<string>) {
    this.#used = used;
  }

  /** A compaction's history may repeat items from before it, which it replaces. */
  startAfresh(replacedIds: Iterable<string>): void {
    for (const id of replacedIds) this.#used.delete(id);
  }

  /** An item's id ties it to the reasoning before it, so `isUntied` where that may be gone. Undefined for an orphan. */
  valid(item: Fields, isUntied: boolean): Fields | undefined {
    const paired = this.#paired(item);
    if (item.role === "user") this.#endTurn();
    if (!paired || item.id === undefined) return paired;
    const isUsable = hasUsableId(item) && !this.#used.has(String(item.id));
    if (item.type === NEEDS_ID && !isUsable) return { ...paired, id: this.#unused("ig", String(item.id)) };
    if (!isUsable || (isUntied && item.type !== NEEDS_ID)) return omit(paired, ["id"]);
    this.#used.add(String(item.id));
    return paired;
  }

  /** The call was left out, and so must its output be. */
  forget({ call_id: callId }: Fields): void {
    this.#calls.delete(String(callId));
  }

  /** A call that has had no output by now gets none, and must not take a later call's. */
  #endTurn(): void {
    for (const calls of this.#waiting.splice(0)) calls.isAnswered = true;
  }

  #unused(prefix: string, seed: string): string {
    const id = `${prefix}_${shortHash(`${seed} ${this.#used.size}`, 24)}`;
    if (this.#used.has(id)) return this.#unused(prefix, id);
    this.#used.add(id);
    return id;
  }

  #paired(item: Fields): Fields | undefined {
    const { call_id: callId, execution } = item;
    if (typeof callId !== "string") return item;
    const calls = this.#calls.get(callId);
    if (isToolOutput(item)) {
      // The service ran this one itself, and gave no call for it.
      if (!calls) return execution === "server" ? item : undefined;
      calls.isAnswered = calls.ids.length === 1;
      return { ...item, call_id: calls.isAnswered ? calls.ids[0] : calls.ids.shift() };
    }
    const unique = isUsableCallId(callId) && !this.#used.has(callId) ? callId : this.#unused("call", callId);
    this.#used.add(unique);
    // Calls that are made at once can share an id, and get their outputs in order.
    const waiting = calls && !calls.isAnswered ? calls.ids : [];
    const together = { ids: [...waiting, unique], isAnswered: false };
    this.#calls.set(callId, together);
    this.#waiting.push(together);
    return { ...item, call_id: unique };
  }
}
