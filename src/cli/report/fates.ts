// What the model has of each turn, once a card's command has run.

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

export type Fate = "remembered" | "quoted" | "lost" | "doubtful";

export type FatedTurn = ToldTurn & { fate: Fate };

type Counts = Migration["turns"];

/** `number` is that of a legacy turn. A turn that was copied, or said since, has none. */
type KeptTurn = Pick<LiveTurn, "mark" | "time"> & { number: number | null; fate: Fate };

function isHeld({ origin }: ToldTurn): boolean {
  return origin !== "";
}

/** Most plans need no second look: the model has all the turns or none, or just those that a session holds. */
function fatesByCounts(turns: ToldTurn[], { total, inContext, quoted = 0 }: Counts): Fate[] | undefined {
  if (inContext === total) return turns.map(() => "remembered");
  const lacking = total - inContext;
  if (quoted > 0 && quoted < lacking) return undefined;
  const otherFate = quoted > 0 ? "quoted" : "lost";
  if (inContext === 0) return turns.map(() => otherFate);
  if (turns.filter(isHeld).length !== inContext) return undefined;
  return turns.map((turn) => (isHeld(turn) ? "remembered" : otherFate));
}

function keptTurnIn(step: Step, { summaries }: Layout, quotedInBase: boolean): KeptTurn | undefined {
  const { link, piece, opens, cut } = step;
  if (cut.trim === Trim.all) return undefined;
  if (isQuoted(step)) return { mark: opens?.mark ?? 0, time: opens?.time ?? null, number: piece.turn, fate: "quoted" };
  if (!opens) return undefined;
  const identity = { mark: opens.mark, time: opens.time, number: opens.held };
  if (isKnownToModel(opens, summaries.get(link))) return { ...identity, fate: "remembered" };
  const wasQuotedEarlier = quotedInBase && link.header.isStitch && !opens.isInModel && !isLater(link, opens.index);
  return wasQuotedEarlier ? { ...identity, fate: "quoted" } : undefined;
}

/** The host's turns are told in the order of `legacyTurns`, among others that have no number. */
function numberHostTurns(turns: ToldTurn[], { legacyTurns, hostTurns, onlyInApps }: Holding): Map<number, ToldTurn> {
  const isOnlyInApp = (turn: ToldTurn): boolean => onlyInApps.some(({ items }) => items === turn.items);
  const told = turns.filter((turn) => turn.origin !== SETTLED && !isOnlyInApp(turn));
  const numbers = legacyTurns.map(({ turn }) => turn).filter((number) => number < hostTurns);
  return new Map(told.map((turn, index) => [numbers[index] ?? -1, turn]));
}

function fatesByPlan(turns: ToldTurn[], holding: Holding, inspection: Inspection, { options }: Recommendation): Fate[] {
  const plan = planMigration(inspection, options);
  const session = ("refusal" in plan ? plan.draft : plan)?.session;
  if (!session) return turns.map(() => "lost");
  const { layout, material } = session;
  const quotedInBase = Boolean(material.base?.description.turns.quoted);
  const kept = layout.steps.flatMap((step) => keptTurnIn(step, layout, quotedInBase) ?? []);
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
  return fatesByPlan(turns, holding, await lookAt(catalog, result.conversationId, "last", options), recommendation);
}

/** A turn that a candidate may hold is not lost yet. */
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
