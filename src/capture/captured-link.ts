import type { SummaryTurn } from "../rollouts/summary.ts";
import type { Link } from "../shared/resolution.ts";
import { promptImprint, RECAP } from "../sources/prompts.ts";
import type { BridgeTurn } from "../store/turns.ts";

/** Pairs the turns made through the bridge, which follow `hostTurns` others, with those of a session that it captured. */
export function capturedLink(id: string, nativeTurns: SummaryTurn[], turns: BridgeTurn[], hostTurns: number): Link {
  const pairs: Link["pairs"] = [];
  // A recap goes to the runtime, and is not recorded as a turn.
  const said = [...nativeTurns.entries()].filter(([, { prompts }]) => prompts[0] !== RECAP.typed);
  for (const [index, { nativeId, prompt }] of turns.entries()) {
    const [native, turn] = said[pairs.length] ?? [];
    const isNext = nativeId === id && turn?.prompts.includes(promptImprint(prompt));
    if (isNext && native !== undefined) pairs.push([hostTurns + index, native]);
  }
  return { id, pairs };
}
