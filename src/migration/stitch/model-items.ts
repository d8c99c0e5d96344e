// One link's part of the model's history in a stitch.
import { isEncryptedSummary } from "../../rollouts/rewrites.ts";
import { kindOf, mediaIn } from "../../rollouts/size.ts";
import type { Compaction } from "../../rollouts/summary.ts";
import { type Fields, fieldsOf } from "../../rpc/message.ts";
import { type Cut, Trim } from "../fit.ts";
import { CallFilter, type Carried } from "./call-filter.ts";
import { ItemIds } from "./item-ids.ts";
import { MARKS, textMessage } from "./marks.ts";
import { rebuiltHistory, typedPart } from "./rebuilt-history.ts";
import { withoutEncrypted, withoutMedia } from "./refused-parts.ts";
import { shortened } from "./shorten.ts";

export type ItemRules = { dropsReasoning: boolean; dropsCalls: boolean; outputLimit: number; usedIds: Set<string> };

/** How far the current turn's cut has been carried out. */
type Progress = { cut: Cut; saved: number; mediaDropped: number; isMarked: boolean };

export class ModelItems {
  readonly #rules: ItemRules;
  readonly #ids: ItemIds;
  readonly #calls: CallFilter;
  /**
   * What has been copied since the last compaction: the ids, and the prompts, from which the next compaction's history
   * may have to be rebuilt.
   */
  #sinceCompaction: { ids: string[]; prompts: Fields[]; hasReasoningMark?: true } = { ids: [], prompts: [] };
  #progress: Progress = { cut: { trim: Trim.none }, saved: 0, mediaDropped: 0, isMarked: false };

  constructor(rules: ItemRules) {
    this.#rules = rules;
    this.#ids = new ItemIds(rules.usedIds);
    this.#calls = new CallFilter(rules.dropsCalls);
  }

  /** Gives the items that the copy has for one item. Some may be held back until a later item, or until `flush`. */
  copy({ item: original, metadata }: Carried, cut: Cut): Carried[] {
    if (this.#progress.cut !== cut) this.#progress = { cut, saved: 0, mediaDropped: 0, isMarked: false };
    const isPrompt = original.role === "user" && kindOf(original) === "message";
    if (isPrompt) this.#sinceCompaction.prompts.push(typedPart(original));
    if (cut.trim === Trim.all) return [];
    const item = this.#withoutRefused(original);
    return item ? this.#trimAndValidate(this.#calls.pass({ item, metadata })) : [];
  }

  flush(): Carried[] {
    return this.#trimAndValidate(this.#calls.flush());
  }

  /**
   * Gives the history that a compaction puts in the place of the link's own. Its items still have to go through `copy`.
   */
  compact({ replacement_history: replacement, message }: Fields, compaction: Compaction): Fields[] {
    const { ids, prompts } = this.#sinceCompaction;
    this.#sinceCompaction = { ids: [], prompts: [] };
    this.#ids.release(ids);
    if (Array.isArray(replacement)) return replacement.map(fieldsOf);
    return rebuiltHistory(prompts, String(message ?? ""), compaction);
  }

  /** Removes from an item what the service cannot be given. Undefined if nothing of the item is left. */
  #withoutRefused(item: Fields): Fields | undefined {
    const { dropsReasoning } = this.#rules;
    switch (kindOf(item)) {
      case "unsent":
        return undefined;
      case "reasoning":
        if (dropsReasoning && !this.#sinceCompaction.hasReasoningMark) this.#calls.mark(MARKS.reasoning);
        this.#sinceCompaction.hasReasoningMark = true;
        return this.#progress.cut.trim === Trim.none ? item : undefined;
      case "summary":
        return dropsReasoning && isEncryptedSummary(item) ? textMessage("developer", MARKS.summary) : item;
      default:
        return this.#withoutOldMedia(dropsReasoning ? withoutEncrypted(item) : item);
    }
  }

  #withoutOldMedia(item: Fields): Fields {
    const toDrop = (this.#progress.cut.media ?? 0) - this.#progress.mediaDropped;
    if (toDrop <= 0) return item;
    this.#progress.mediaDropped += mediaIn(item).length;
    return withoutMedia(item, MARKS.media, toDrop);
  }

  #trimAndValidate(passed: Carried[]): Carried[] {
    return passed.flatMap(({ item: whole, metadata }) => {
      const trimmed = this.#applyTrim(whole);
      if (trimmed?.type !== whole.type) this.#ids.forget(whole);
      const item = trimmed && this.#ids.withValidIds(trimmed, this.#progress.cut.trim > Trim.none);
      if (!item) return [];
      this.#sinceCompaction.ids.push(...[item.id, item.call_id].filter((id) => typeof id === "string"));
      return [{ item, metadata }];
    });
  }

  #applyTrim(item: Fields): Fields | undefined {
    const { trim, toSave = Number.POSITIVE_INFINITY } = this.#progress.cut;
    const kind = kindOf(item);
    if (kind === "reasoning" || kind === "summary") return item;
    if (trim === Trim.tools) return kind === "message" ? withoutMedia(item, MARKS.mediaForWindow) : this.#markOnce();
    if (trim < Trim.longTools || this.#progress.saved >= toSave) return item;
    const short = shortened(item, this.#rules.outputLimit);
    this.#progress.saved += short.saved;
    return short.item;
  }

  #markOnce(): Fields | undefined {
    if (this.#progress.isMarked) return undefined;
    this.#progress.isMarked = true;
    return textMessage("developer", MARKS.tools);
  }
}
