// Leaves out the tool calls that a service would refuse, each with its output and the reasoning that led to it.
import { omit } from "es-toolkit";
import { hasBlankArguments, isMalformedCall, isToolItem, isToolOutput } from "../../rollouts/item-rules.ts";
import type { Fields } from "../../rpc/message.ts";
import { MARKS, textMessage } from "./marks.ts";

/** An item with the `metadata` of its line. */
export type Carried = { item: Fields; metadata?: unknown };

export class CallFilter {
  readonly #dropsAll: boolean;
  /** The service refuses reasoning without the item that followed it, so each waits until that is known to stay. */
  #reasoning: Carried[] = [];
  /** The reasoning before the present items is gone, and their ids would still ask for it. */
  #isUntied = false;
  /** For each call id, whether each of the calls that still wait for an output was kept. */
  readonly #unanswered = new Map<unknown, boolean[]>();
  /** Ids whose last call was left out. One call can have several outputs. */
  readonly #dropped = new Set<unknown>();
  /** Some services refuse a message between a call and its output. */
  #marks = new Set<string>();

  constructor(dropsAll: boolean) {
    this.#dropsAll = dropsAll;
  }

  /** It is written before the next message. */
  mark(text: string): void {
    this.#marks.add(text);
  }

  /** Gives the items that are settled by now. */
  pass(carried: Carried): Carried[] {
    const { item } = carried;
    if (item.type === "reasoning") {
      this.#reasoning.push(carried);
      return [];
    }
    // A call that has had no output by now gets none.
    if (item.role === "user") this.#unanswered.clear();
    if (!isToolItem(item)) return [...this.flush(), this.#untied(carried)];
    if (isToolOutput(item)) return this.#passOutput(carried);
    const isKept = !this.#dropsAll && !isMalformedCall(item);
    if (item.call_id !== undefined) this.#noteCall(item.call_id, isKept);
    if (isKept) {
      const mended = hasBlankArguments(item) ? { ...item, arguments: "{}" } : item;
      return [...this.#takeReasoning(), this.#untied({ ...carried, item: mended })];
    }
    this.#isUntied ||= this.#reasoning.length > 0;
    this.#reasoning = [];
    this.mark(MARKS.call);
    return [];
  }

  /** Gives all that still waits. */
  flush(): Carried[] {
    const marks = [...this.#marks].map((text) => ({ item: textMessage("developer", text) }));
    this.#marks = new Set();
    return [...marks, ...this.#takeReasoning()];
  }

  #noteCall(callId: unknown, isKept: boolean): void {
    this.#unanswered.set(callId, [...(this.#unanswered.get(callId) ?? []), isKept]);
    if (isKept) this.#dropped.delete(callId);
    else this.#dropped.add(callId);
  }

  #passOutput(carried: Carried): Carried[] {
    const { call_id: callId } = carried.item;
    const isKept = this.#unanswered.get(callId)?.shift() ?? !(this.#dropsAll || this.#dropped.has(callId));
    return isKept ? [...this.#takeReasoning(), carried] : [];
  }

  #takeReasoning(): Carried[] {
    const reasoning = this.#reasoning;
    this.#reasoning = [];
    if (reasoning.length > 0) this.#isUntied = false;
    return reasoning;
  }

  #untied(carried: Carried): Carried {
    if (carried.item.role === "user") this.#isUntied = false;
    const canGoWithoutId = carried.item.type !== "image_generation_call";
    return this.#isUntied && canGoWithoutId ? { ...carried, item: omit(carried.item, ["id"]) } : carried;
  }
}
