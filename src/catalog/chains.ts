import { type ChainLink, chainLinkOf } from "../migration/chain.ts";
import type { Holders } from "../rollouts/holders.ts";
import { summaryOf } from "../rollouts/read-rollout.ts";
import type { IndexedRollout, RolloutIndex } from "../rollouts/rollout-index.ts";
import type { Outline } from "../shared/outline.ts";
import type { Link } from "../shared/resolution.ts";
import type { BridgeTurn } from "../store/turns.ts";
import type { Ledger } from "./ledger.ts";
import type { Resolutions } from "./resolutions.ts";

/** Pairs the turns made through the bridge with those of the session whose id it captured. */
function capturedPairs(turns: BridgeTurn[], firstIndex: number, rollout: IndexedRollout): Link["pairs"] {
  const nativeTurns = summaryOf(rollout.reading).turns;
  const pairs: Link["pairs"] = [];
  let next = 0;
  for (const [index, turn] of turns.entries()) {
    if (turn.nativeId === rollout.file.threadId && nativeTurns[next]?.prompts.includes(turn.sketch)) {
      pairs.push([firstIndex + index, next++]);
    }
  }
  return pairs;
}

/** Puts each conversation's chain together: what the resolver found and what the bridge captured, checked on disk. */
export class Chains {
  readonly #ledger: Ledger;
  readonly #index: RolloutIndex;
  readonly #resolutions: Resolutions;
  readonly #holders: Holders;
  /** For each session, the last of its turns that any conversation shows. */
  readonly #lastClaimedTurn = new Map<string, number>();

  constructor(ledger: Ledger, index: RolloutIndex, resolutions: Resolutions, holders: Holders) {
    this.#ledger = ledger;
    this.#index = index;
    this.#resolutions = resolutions;
    this.#holders = holders;
    for (const { id, pairs } of [...resolutions.values()].flatMap(({ links }) => links)) {
      this.#lastClaimedTurn.set(id, Math.max(this.#lastClaimedTurn.get(id) ?? 0, pairs.at(-1)?.[1] ?? 0));
    }
  }

  async of(outline: Outline, isFresh: boolean): Promise<ChainLink[]> {
    const chain: ChainLink[] = [];
    for (const link of this.#resolutions.get(outline.conversationId)?.links ?? []) {
      const rollout = await this.#index.thorough(link.id, isFresh);
      if (rollout) chain.push(this.#linkOf(outline, link, rollout));
    }
    const turns = this.#ledger.turnsOf(outline.conversationId);
    for (const id of new Set(turns.flatMap((turn) => turn.nativeId ?? []))) {
      const rollout = await this.#index.thorough(id, isFresh);
      if (!rollout) continue;
      const link = this.#linkOf(outline, { id, pairs: capturedPairs(turns, outline.turns.length, rollout) }, rollout);
      // The host may have gone on with the conversation after the bridge did.
      const later = chain.findIndex((other) => (other.startedAt ?? 0) > (link.startedAt ?? 0));
      chain.splice(later === -1 ? chain.length : later, 0, link);
    }
    return chain.filter((link) => link.held.length > 0);
  }

  #linkOf({ conversationId, turns }: Outline, link: Link, rollout: IndexedRollout): ChainLink {
    const lastOwn = link.pairs.at(-1)?.[1] ?? 0;
    return chainLinkOf(link, rollout, {
      frozenEnd: this.#ledger.frozenEndOf(conversationId, link.id),
      foreignFrom: (this.#lastClaimedTurn.get(link.id) ?? 0) > lastOwn ? lastOwn + 1 : undefined,
      isTaken: (this.#ledger.ownerOf(link.id) ?? conversationId) !== conversationId,
      holders: this.#holders.get(link.id) ?? [],
      answersOf: (turn) => turns[turn]?.replies ?? [],
    });
  }
}
