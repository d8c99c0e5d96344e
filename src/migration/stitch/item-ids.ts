// The service refuses a whole request for one id that is malformed, too long or used twice.
import { omit } from "es-toolkit";
import { hasUsableId, isToolOutput, isUsableCallId } from "../../rollouts/item-rules.ts";
import type { Fields } from "../../rpc/message.ts";
import { shortHash } from "../../shared/ids.ts";

/** Codex cannot read an item of this type without an id. */
const TYPE_THAT_NEEDS_ID = "image_generation_call";

/**
 * The new ids of the latest calls that shared one call id, in the order in which they get their outputs. The last id
 * stays in the list, because one call can have several outputs.
 */
type CallsSharingId = { ids: string[]; isAnswered: boolean };

/** Makes the ids of one link's items valid and unique within a stitch. */
export class ItemIds {
  /** The ids that any link has used. Links can clash, because local providers count from zero in every session. */
  readonly #used: Set<string>;
  readonly #calls = new Map<string, CallsSharingId>();
  /** The calls of the current turn. */
  readonly #waiting: CallsSharingId[] = [];

  constructor(used: Set<string>) {
    this.#used = used;
  }

  /** Frees the ids of the items that a compaction replaces, because its own history may repeat those items. */
  release(replacedIds: Iterable<string>): void {
    for (const id of replacedIds) this.#used.delete(id);
  }

  /**
   * Gives the item with valid ids, or undefined for an output whose call is missing. An item's id ties it to the
   * reasoning before it, so pass `isUntied` where that reasoning may be gone, and the id is dropped.
   */
  withValidIds(item: Fields, isUntied: boolean): Fields | undefined {
    const paired = this.#withUniqueCallId(item);
    if (item.role === "user") this.#endTurn();
    if (!paired || item.id === undefined) return paired;
    const isUsable = hasUsableId(item) && !this.#used.has(String(item.id));
    if (item.type === TYPE_THAT_NEEDS_ID && !isUsable)
      return { ...paired, id: this.#makeUnusedId("ig", String(item.id)) };
    if (!isUsable || (isUntied && item.type !== TYPE_THAT_NEEDS_ID)) return omit(paired, ["id"]);
    this.#used.add(String(item.id));
    return paired;
  }

  /** Forgets a call that was left out, so that its output is left out too. */
  forget({ call_id: callId }: Fields): void {
    this.#calls.delete(String(callId));
  }

  /** Closes the turn's calls. A call that has had no output by now gets none, and must not take a later call's. */
  #endTurn(): void {
    for (const calls of this.#waiting.splice(0)) calls.isAnswered = true;
  }

  #makeUnusedId(prefix: string, seed: string): string {
    const id = `${prefix}_${shortHash(`${seed} ${this.#used.size}`, 24)}`;
    if (this.#used.has(id)) return this.#makeUnusedId(prefix, id);
    this.#used.add(id);
    return id;
  }

  #withUniqueCallId(item: Fields): Fields | undefined {
    const { call_id: callId, execution } = item;
    if (typeof callId !== "string") return item;
    const calls = this.#calls.get(callId);
    if (isToolOutput(item)) {
      // The service ran a server-side tool itself, so such an output has no call.
      if (!calls) return execution === "server" ? item : undefined;
      calls.isAnswered = calls.ids.length === 1;
      return { ...item, call_id: calls.isAnswered ? calls.ids[0] : calls.ids.shift() };
    }
    const unique = isUsableCallId(callId) && !this.#used.has(callId) ? callId : this.#makeUnusedId("call", callId);
    this.#used.add(unique);
    // Calls that are made at once can share an id, and get their outputs in order.
    const waiting = calls && !calls.isAnswered ? calls.ids : [];
    const together = { ids: [...waiting, unique], isAnswered: false };
    this.#calls.set(callId, together);
    this.#waiting.push(together);
    return { ...item, call_id: unique };
  }
}
