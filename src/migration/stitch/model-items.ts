// One link's part of the model's history in a stitch.
import { isEncryptedSummary } from "../../rollouts/rewrites.ts";
import { kindOf, partsOf } from "../../rollouts/size.ts";
import type { Compaction } from "../../rollouts/summary.ts";
import { type Fields, fieldsOf } from "../../rpc/message.ts";
import { type Cut, Trim } from "../fit.ts";
import { ItemIds } from "./item-ids.ts";
import { rebuiltHistory, typedPart } from "./rebuilt-history.ts";
import { shortened, TOOLS_LEFT_OUT, textMessage, withoutMedia } from "./shorten.ts";

function withoutEncryptedParts(item: Fields): Fields {
  const isReadable = ({ type }: Fields): boolean => type !== "encrypted_content";
  const key = Array.isArray(item.output) ? "output" : "content";
  return Array.isArray(item[key]) ? { ...item, [key]: partsOf(item[key]).filter(isReadable) } : item;
}

export type ItemRules = { dropsReasoning: boolean; outputLimit: number; usedIds: Set<string> };

export class ModelItems {
  readonly #rules: ItemRules;
  readonly #ids: ItemIds;
  /** Since the last compaction: the ids that were given out, and the prompts, from which the next may be rebuilt. */
  #since: { ids: string[]; prompts: Fields[] } = { ids: [], prompts: [] };
  /** How far the current turn's cut has been carried out. */
  #progress: { cut?: Cut; saved: number; isMarked: boolean } = { saved: 0, isMarked: false };

  constructor(rules: ItemRules) {
    this.#rules = rules;
    this.#ids = new ItemIds(rules.usedIds);
  }

  /** What stands for an item in the copy. */
  copy(original: Fields, cut: Cut): Fields[] {
    if (this.#progress.cut !== cut) this.#progress = { cut, saved: 0, isMarked: false };
    const isPrompt = original.role === "user" && kindOf(original) === "message";
    if (isPrompt) this.#since.prompts.push(typedPart(original));
    const trimmed = this.#trimmed(this.#rules.dropsReasoning ? withoutEncryptedParts(original) : original, cut);
    if (trimmed?.type !== original.type) this.#ids.forget(original);
    const item = trimmed && this.#ids.valid(trimmed, cut.trim > Trim.none);
    if (!item) return [];
    this.#since.ids.push(...[item.id, item.call_id].filter((id) => typeof id === "string"));
    return [item];
  }

  /** The history that a compaction puts in the place of the link's own. It still has to be copied. */
  compact({ replacement_history: replacement, message }: Fields, compaction: Compaction): Fields[] {
    const { ids, prompts } = this.#since;
    this.#since = { ids: [], prompts: [] };
    this.#ids.startAfresh(ids);
    if (Array.isArray(replacement)) return replacement.map(fieldsOf);
    return rebuiltHistory(prompts, String(message ?? ""), compaction);
  }

  #trimmed(item: Fields, { trim, toSave = Number.POSITIVE_INFINITY }: Cut): Fields | undefined {
    const kind = kindOf(item);
    if (kind === "unsent" || trim === Trim.all) return undefined;
    if (kind === "reasoning") return trim === Trim.none ? item : undefined;
    if (kind === "summary") return this.#rules.dropsReasoning && isEncryptedSummary(item) ? undefined : item;
    if (trim === Trim.tools) return kind === "message" ? withoutMedia(item) : this.#markOnce();
    if (trim < Trim.longTools || this.#progress.saved >= toSave) return item;
    const short = shortened(item, this.#rules.outputLimit);
    this.#progress.saved += short.saved;
    return short.item;
  }

  #markOnce(): Fields | undefined {
    if (this.#progress.isMarked) return undefined;
    this.#progress.isMarked = true;
    return textMessage("developer", TOOLS_LEFT_OUT);
  }
}
