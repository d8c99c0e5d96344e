import type { SummaryTurn } from "../rollouts/summary.ts";
import type { Link } from "../shared/resolution.ts";
import { promptSketch } from "../sources/prompts.ts";
import type { BridgeTurn } from "../store/turns.ts";

/** Pairs the turns made through the bridge, which follow `hostTurns` others, with those of a session that it captured. */
export function capturedLink(id: string, nativeTurns: SummaryTurn[], turns: BridgeTurn[], hostTurns: number): Link {
  const pairs: Link["pairs"] = [];
  for (const [index, { nativeId, prompt }] of turns.entries()) {
    const next = pairs.length;
    if (nativeId === id && nativeTurns[next]?.prompts.includes(promptSketch(prompt)))
      pairs.push([hostTurns + index, next]);
  }
  return { id, pairs };
}
