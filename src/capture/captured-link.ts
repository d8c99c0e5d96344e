import type { SummaryTurn } from "../rollouts/summary.ts";
import type { ResolvedLink } from "../shared/resolution.ts";
import { promptImprint, RECAP_PROMPT } from "../sources/prompts.ts";
import type { BridgeTurn } from "../store/turns.ts";

/**
 * Pairs the legacy turns that were made through the bridge with the turns of the session `id`, which the bridge started
 * for them. In the conversation they follow the host's own turns, of which there are `hostTurnCount`.
 */
export function pairCapturedTurns(
  id: string,
  nativeTurns: SummaryTurn[],
  bridgeTurns: BridgeTurn[],
  hostTurnCount: number,
): ResolvedLink {
  const pairs: ResolvedLink["pairs"] = [];
  // A recap's prompt is in the rollout, but the store has no turn for it.
  const withoutRecaps = [...nativeTurns.entries()].filter(([, { prompts }]) => prompts[0] !== RECAP_PROMPT.typed);
  for (const [index, { nativeId, prompt }] of bridgeTurns.entries()) {
    const next = withoutRecaps[pairs.length];
    if (!next || nativeId !== id) continue;
    const [nativeIndex, nativeTurn] = next;
    if (nativeTurn.prompts.includes(promptImprint(prompt))) pairs.push([hostTurnCount + index, nativeIndex]);
  }
  return { id, pairs };
}
