// One link's part of the model's history in a stitch.
import { isEncryptedSummary } from "../../rollouts/compactions.ts";
import { classifyItem, listItemMedia } from "../../rollouts/size.ts";
import type { Compaction } from "../../rollouts/summary.ts";
import { type Fields, fieldsOf } from "../../rpc/message.ts";
import { Trim, type TurnCut } from "../fit-window.ts";
import { CallFilter, type ItemWithMetadata } from "./call-filter.ts";
import { ItemIds } from "./item-ids.ts";
import { OMISSION_MARKS, textMessage } from "./marks.ts";
import { rebuildHistory, withTypedTextOnly } from "./rebuilt-history.ts";
import { replaceEncryptedWithMark, replaceMediaWithMark } from "./refused-parts.ts";
import { shortenToolItem } from "./shorten.ts";

export type ItemRules = { dropsReasoning: boolean; dropsCalls: boolean; outputLimit: number; usedIds: Set<string> };

/** How far the current turn's cut has been carried out. */
type CutProgress = { cut: TurnCut; saved: number; mediaDropped: number; isMarked: boolean };

export class ModelItems {
  readonly #rules: ItemRules;
  readonly #ids: ItemIds;
  readonly #calls: CallFilter;
  /**
   * What has been copied since the last compaction: the ids, and the prompts, from which the next compaction's history
   * may have to be rebuilt.
   */
  #sinceCompaction: { ids: string[]; prompts: Fields[]; hasReasoningMark?: true } = { ids: [], prompts: [] };
  #progress: CutProgress = { cut: { trim: Trim.none }, saved: 0, mediaDropped: 0, isMarked: false };

  constructor(rules: ItemRules) {
    this.#rules = rules;
    this.#ids = new ItemIds(rules.usedIds);
    this.#calls = new CallFilter(rules.dropsCalls);
  }

  /** Gives the items that the copy has for one item. Some may be held back until a later item, or until `flush`. */
  copy({ item: original, metadata }: ItemWithMetadata, cut: TurnCut): ItemWithMetadata[] {
    if (this.#progress.cut !== cut) this.#progress = { cut, saved: 0, mediaDropped: 0, isMarked: false };
    const isPrompt = original.role === "user" && classifyItem(original) === "message";
    if (isPrompt) this.#sinceCompaction.prompts.push(withTypedTextOnly(original));
    if (cut.trim === Trim.all) return [];
    const item = this.#withoutRefused(original);
    return item ? this.#trimAndValidate(this.#calls.pass({ item, metadata })) : [];
  }

  flush(): ItemWithMetadata[] {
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
    return rebuildHistory(prompts, String(message ?? ""), compaction);
  }

  /** Removes from an item what the service cannot be given. Undefined if nothing of the item is left. */
  #withoutRefused(item: Fields): Fields | undefined {
    const { dropsReasoning } = this.#rules;
    switch (classifyItem(item)) {
      case "unsent":
        return undefined;
      case "reasoning":
        if (dropsReasoning && !this.#sinceCompaction.hasReasoningMark) this.#calls.mark(OMISSION_MARKS.reasoning);
        this.#sinceCompaction.hasReasoningMark = true;
        return this.#progress.cut.trim === Trim.none ? item : undefined;
      case "summary":
        return dropsReasoning && isEncryptedSummary(item) ? textMessage("developer", OMISSION_MARKS.summary) : item;
      default:
        return this.#withoutOldMedia(dropsReasoning ? replaceEncryptedWithMark(item) : item);
    }
  }

  #withoutOldMedia(item: Fields): Fields {
    const toDrop = (this.#progress.cut.media ?? 0) - this.#progress.mediaDropped;
    if (toDrop <= 0) return item;
    this.#progress.mediaDropped += listItemMedia(item).length;
    return replaceMediaWithMark(item, OMISSION_MARKS.media, toDrop);
  }

  #trimAndValidate(passed: ItemWithMetadata[]): ItemWithMetadata[] {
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
    const kind = classifyItem(item);
    if (kind === "reasoning" || kind === "summary") return item;
    if (trim === Trim.tools)
      return kind === "message" ? replaceMediaWithMark(item, OMISSION_MARKS.mediaForWindow) : this.#markOnce();
    if (trim < Trim.longTools || this.#progress.saved >= toSave) return item;
    const short = shortenToolItem(item, this.#rules.outputLimit);
    this.#progress.saved += short.saved;
    return short.item;
  }

  #markOnce(): Fields | undefined {
    if (this.#progress.isMarked) return undefined;
    this.#progress.isMarked = true;
    return textMessage("developer", OMISSION_MARKS.tools);
  }
}
