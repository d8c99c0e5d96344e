// Works out what a copy was made of from its turns alone, for when Codex has rewritten its header and the store is
// lost.
import { keyOfTurn, type TurnIdentity } from "../shared/shown-turns.ts";
import { type SelfDescription, UNKNOWN_DIGEST } from "../store/migrations.ts";
import { type ChainLink, isLaterTurn } from "./chain.ts";

const UNKNOWN_LOSS = {
  reason: "unrecorded",
  message: "It goes on in a copy whose record is gone, so what that copy left out or shortened is not known.",
} as const;

/** Finds the numbers of the legacy turns that a copy's turns match, in order. */
function matchLegacyTurns(copied: TurnIdentity[], legacy: TurnIdentity[]): number[] {
  const found: number[] = [];
  for (const { mark } of copied) {
    const number = legacy.findIndex((turn, index) => index > (found.at(-1) ?? -1) && turn.mark === mark);
    if (number !== -1) found.push(number);
  }
  return found;
}

/**
 * Gives undefined unless the copy has a legacy turn that the `others` lack. Without such a turn a new copy is better,
 * since its losses are known.
 */
export function recoverDescription(
  copy: ChainLink,
  others: ChainLink[],
  legacy: TurnIdentity[],
): SelfDescription | undefined {
  const copied = copy.liveTurns.filter(({ index }) => !isLaterTurn(copy, index));
  const numbers = matchLegacyTurns(copied, legacy);
  const held = new Set(others.flatMap(({ liveTurns }) => liveTurns.map((turn) => turn.held)));
  if (numbers.every((number) => held.has(number))) return undefined;

  const copiedKeys = new Set(copied.map(keyOfTurn));
  const sources = others.flatMap(({ id, liveTurns }) => {
    const last = liveTurns.findLast((turn) => copiedKeys.has(keyOfTurn(turn)));
    return last ? [{ id, turns: last.index + 1, isCaptured: false }] : [];
  });
  const covered = (numbers.at(-1) ?? -1) + 1;
  const turns = {
    total: covered + copied.length - numbers.length,
    inContext: copied.filter(({ isInModel }) => isInModel).length,
  };
  return { sources, host: { turns: covered, digest: UNKNOWN_DIGEST }, turns, losses: [UNKNOWN_LOSS], gaps: [] };
}
