// What the model will and will not have after a migration.
import { differenceBy, uniqBy } from "es-toolkit";
import type { Loss, Migration } from "../protocol/schemas.ts";
import { formatCount } from "../shared/format-text.ts";
import { listMigrationLosses } from "./losses.ts";
import type { Material } from "./material.ts";
import { type OutcomeInputs, tallyTurns } from "./turn-tally.ts";

export type ContextOutcome = { turns: Migration["turns"]; losses: Loss[] };

export function computeContextOutcome(inputs: OutcomeInputs): ContextOutcome {
  const { base, totalTurns } = inputs.material;
  const tally = tallyTurns(inputs);
  const fromBase = (base?.description.turns.inContext ?? 0) - tally.droppedFromBase - tally.goneFromBase;
  const withdrawn = inputs.hasNoHost ? tally.rolledBackFromBase : 0;
  const quoted = tally.quoted.kept;
  // Whether Codex would compact is true of one moment only, so that loss is never taken over from a base.
  const inherited = base?.description.losses.filter(({ reason }) => reason !== "summarised") ?? [];
  return {
    turns: { total: totalTurns - withdrawn, inContext: fromBase + tally.known, ...(quoted > 0 && { quoted }) },
    losses: uniqBy([...inherited, ...listMigrationLosses(inputs, tally)], ({ message }) => message),
  };
}

/**
 * Adds the turns that only an added chat still shows. They are counted afresh for each plan, so they are kept out of
 * what a copy stores about itself.
 */
export function withLostTurns({ turns, losses }: ContextOutcome, lostTurns: number): ContextOutcome {
  if (lostTurns === 0) return { turns, losses };
  const message = `The chat in its app shows ${formatCount(lostTurns, "turn")} that no known session holds any more.`;
  return {
    turns: { ...turns, total: turns.total + lostTurns },
    losses: [...losses, { reason: "later_turns_gone", message }],
  };
}

/** Adds the losses that a forked session has inherited from the copy that it was forked from. */
export function withInheritedLosses({ turns, losses }: ContextOutcome, { sources }: Material): ContextOutcome {
  const inherited = sources.flatMap(({ link }) => link.inheritedLosses ?? []);
  return { turns, losses: [...losses, ...differenceBy(inherited, losses, ({ reason }) => reason)] };
}
