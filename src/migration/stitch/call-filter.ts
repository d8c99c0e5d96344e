// Leaves out the tool calls that a service would refuse, each with its output and the reasoning that led to it.
import { omit } from "es-toolkit";
import { hasBlankArguments, isMalformedCall, isToolItem, isToolOutput } from "../../rollouts/item-rules.ts";
import type { Fields } from "../../rpc/message.ts";
import { OMISSION_MARKS, textMessage } from "./marks.ts";

/** An item of the model's history, with the `metadata` of its line. */
export type ItemWithMetadata = { item: Fields; metadata?: unknown };

export class CallFilter {
  readonly #dropsAll: boolean;
  /**
   * Reasoning that is held back until the next item is known to stay. The service refuses reasoning without that item.
   */
  #reasoning: ItemWithMetadata[] = [];
  /**
   * The reasoning before the current items was left out. They lose their ids, by which the service would ask for it.
   */
  #isUntied = false;
  /** For each call id, whether each of the calls that still wait for an output was kept. */
  readonly #unanswered = new Map<unknown, boolean[]>();
  /** The call ids whose last call was left out. They are remembered because one call can have several outputs. */
  readonly #dropped = new Set<unknown>();
  /** Marks that are held back, because some services refuse a message between a call and its output. */
  #marks = new Set<string>();

  constructor(dropsAll: boolean) {
    this.#dropsAll = dropsAll;
  }

  /** Queues a mark, which is written before the next item that is neither reasoning nor a tool's call or output. */
  mark(text: string): void {
    this.#marks.add(text);
  }

  /** Takes one item, and gives the items that are ready to be written, which can include some that were held back. */
  pass(carried: ItemWithMetadata): ItemWithMetadata[] {
    const { item } = carried;
    if (item.type === "reasoning") {
      this.#reasoning.push(carried);
      return [];
    }
    // A call that has had no output before the next prompt never gets one.
    if (item.role === "user") this.#unanswered.clear();
    if (!isToolItem(item)) return [...this.flush(), this.#withoutTiedId(carried)];
    if (isToolOutput(item)) return this.#passOutput(carried);
    const isKept = !this.#dropsAll && !isMalformedCall(item);
    if (item.call_id !== undefined) this.#noteCall(item.call_id, isKept);
    if (isKept) {
      const mended = hasBlankArguments(item) ? { ...item, arguments: "{}" } : item;
      return [...this.#takeReasoning(), this.#withoutTiedId({ ...carried, item: mended })];
    }
    this.#isUntied ||= this.#reasoning.length > 0;
    this.#reasoning = [];
    this.mark(OMISSION_MARKS.call);
    return [];
  }

  /** Gives all the marks and reasoning that are still held back. */
  flush(): ItemWithMetadata[] {
    const marks = [...this.#marks].map((text) => ({ item: textMessage("developer", text) }));
    this.#marks = new Set();
    return [...marks, ...this.#takeReasoning()];
  }

  #noteCall(callId: unknown, isKept: boolean): void {
    this.#unanswered.set(callId, [...(this.#unanswered.get(callId) ?? []), isKept]);
    if (isKept) this.#dropped.delete(callId);
    else this.#dropped.add(callId);
  }

  #passOutput(carried: ItemWithMetadata): ItemWithMetadata[] {
    const { call_id: callId } = carried.item;
    const isKept = this.#unanswered.get(callId)?.shift() ?? !(this.#dropsAll || this.#dropped.has(callId));
    return isKept ? [...this.#takeReasoning(), carried] : [];
  }

  #takeReasoning(): ItemWithMetadata[] {
    const reasoning = this.#reasoning;
    this.#reasoning = [];
    if (reasoning.length > 0) this.#isUntied = false;
    return reasoning;
  }

  #withoutTiedId(carried: ItemWithMetadata): ItemWithMetadata {
    if (carried.item.role === "user") this.#isUntied = false;
    const canGoWithoutId = carried.item.type !== "image_generation_call";
    return this.#isUntied && canGoWithoutId ? { ...carried, item: omit(carried.item, ["id"]) } : carried;
  }
}
