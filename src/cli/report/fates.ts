// Works out what the model will have of each turn, once the card's command has run.

import { partition } from "es-toolkit";
import type { Holding, Inspection } from "../../conversations/inspection.ts";
import { isKnownToModel, isLater, type LiveTurn } from "../../migration/chain.ts";
import { Trim } from "../../migration/fit.ts";
import type { Layout, Step } from "../../migration/layout.ts";
import { planMigration } from "../../migration/plan.ts";
import { isQuoted } from "../../migration/quoted-turns.ts";
import { lookAt } from "../../operations/looks.ts";
import type { Migration } from "../../protocol/schemas.ts";
import { pairShown, SETTLED } from "../../shared/shown-turns.ts";
import type { ToldTurn } from "../../sources/app.ts";
import type { Context } from "../context.ts";
import type { Recommendation } from "./recommend.ts";

/**
 * A turn is "remembered" if it is in the context, and "quoted" if the model gets only its stored text. It is "doubtful"
 * if it would be lost, but a candidate may hold it.
 */
export type Fate = "remembered" | "quoted" | "lost" | "doubtful";

export type FatedTurn = ToldTurn & { fate: Fate };

type Counts = Migration["turns"];

/**
 * A turn that the plan keeps. `number` is its number among the legacy turns. It is null for a turn that comes from an
 * earlier copy, or was made since the migration.
 */
type KeptTurn = Pick<LiveTurn, "mark" | "time"> & { number: number | null; fate: Fate };

function isHeld({ origin }: ToldTurn): boolean {
  return origin !== "";
}

/**
 * Tells the fates from the plan's counts alone, which is enough for most plans: the model has all the turns, or none,
 * or exactly those that a session holds. Gives undefined for any other plan.
 */
function fatesByCounts(turns: ToldTurn[], { total, inContext, quoted = 0 }: Counts): Fate[] | undefined {
  if (inContext === total) return turns.map(() => "remembered");
  const lacking = total - inContext;
  if (quoted > 0 && quoted < lacking) return undefined;
  const otherFate = quoted > 0 ? "quoted" : "lost";
  if (inContext === 0) return turns.map(() => otherFate);
  if (turns.filter(isHeld).length !== inContext) return undefined;
  return turns.map((turn) => (isHeld(turn) ? "remembered" : otherFate));
}

/**
 * Gives the turn that a step of the layout begins, if the model will have it. `baseHasQuotedTurns` says whether the
 * plan builds on an earlier copy that has quoted text.
 */
function keptTurnIn(step: Step, { summaries }: Layout, baseHasQuotedTurns: boolean): KeptTurn | undefined {
  const { link, piece, opens, cut } = step;
  if (cut.trim === Trim.all) return undefined;
  if (isQuoted(step)) return { mark: opens?.mark ?? 0, time: opens?.time ?? null, number: piece.turn, fate: "quoted" };
  if (!opens) return undefined;
  const identity = { mark: opens.mark, time: opens.time, number: opens.held };
  if (isKnownToModel(opens, summaries.get(link))) return { ...identity, fate: "remembered" };
  const wasQuotedEarlier =
    baseHasQuotedTurns && link.header.isStitch && !opens.isInModel && !isLater(link, opens.index);
  return wasQuotedEarlier ? { ...identity, fate: "quoted" } : undefined;
}

/**
 * Maps the number of each of the host's turns to that turn in `turns`. They come there in the order of `legacyTurns`,
 * mixed with turns that have no such number: later ones, and those that only an app has.
 */
function numberHostTurns(turns: ToldTurn[], { legacyTurns, hostTurns, onlyInApps }: Holding): Map<number, ToldTurn> {
  const isOnlyInApp = (turn: ToldTurn): boolean => onlyInApps.some(({ items }) => items === turn.items);
  const ofHost = turns.filter((turn) => turn.origin !== SETTLED && !isOnlyInApp(turn));
  const numbers = legacyTurns.map(({ turn }) => turn).filter((number) => number < hostTurns);
  return new Map(ofHost.map((turn, index) => [numbers[index] ?? -1, turn]));
}

/**
 * Plans the migration again, and matches the turns that it keeps with `turns`: by number, or else by prompt and time.
 */
function fatesByPlan(turns: ToldTurn[], holding: Holding, inspection: Inspection, { options }: Recommendation): Fate[] {
  const plan = planMigration(inspection, options);
  const session = ("refusal" in plan ? plan.draft : plan)?.session;
  if (!session) return turns.map(() => "lost");
  const { layout, material } = session;
  const baseHasQuotedTurns = Boolean(material.base?.description.turns.quoted);
  const kept = layout.steps.flatMap((step) => keptTurnIn(step, layout, baseHasQuotedTurns) ?? []);
  const byNumber = numberHostTurns(turns, holding);
  const [numbered, others] = partition(kept, ({ number }) => number !== null && byNumber.has(number));
  const fates = new Map(numbered.map(({ number, fate }) => [byNumber.get(number ?? -1), fate]));
  const unnumbered = turns.filter((turn) => !fates.has(turn));
  for (const [turn, { fate }] of pairShown(others, unnumbered)) fates.set(turn, fate);
  return turns.map((turn) => fates.get(turn) ?? "lost");
}

async function findFates(
  { catalog }: Context,
  turns: ToldTurn[],
  holding: Holding,
  recommendation: Recommendation,
): Promise<Fate[]> {
  const { result, options } = recommendation;
  if (!result.prospect) return turns.map(() => "lost");
  const byCounts = fatesByCounts(turns, result.prospect.turns);
  if (byCounts) return byCounts;
  const inspection = await lookAt(catalog, result.conversationId, "last", options);
  return fatesByPlan(turns, holding, inspection, recommendation);
}

/** Gives each turn its fate. `doubtfulNumbers` are the numbers of the legacy turns that a candidate may hold. */
export async function withFates(
  context: Context,
  turns: ToldTurn[],
  holding: Holding,
  recommendation: Recommendation,
  doubtfulNumbers: number[],
): Promise<FatedTurn[]> {
  const fates = await findFates(context, turns, holding, recommendation);
  const byNumber = numberHostTurns(turns, holding);
  const doubtful = new Set(doubtfulNumbers.map((number) => byNumber.get(number)));
  return turns.map((turn, index) => {
    const fate = fates[index] ?? "lost";
    return { ...turn, fate: fate === "lost" && doubtful.has(turn) ? "doubtful" : fate };
  });
}
