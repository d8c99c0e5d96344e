// Works out what the model will have of each turn, once the card's command has run.

import { partition } from "es-toolkit";
import type { Inspection, TextAndSessions } from "../../conversations/inspection.ts";
import { isKnownToModel, isLaterTurn, type LiveTurn } from "../../migration/chain.ts";
import { Trim } from "../../migration/fit-window.ts";
import type { Layout, LayoutStep } from "../../migration/layout.ts";
import { planMigration } from "../../migration/plan.ts";
import { isQuoted } from "../../migration/quoted-turns.ts";
import { lookAtConversation } from "../../operations/look-at-catalog.ts";
import type { Migration } from "../../protocol/schemas.ts";
import { FIXED_ORIGIN, pairShownTurns } from "../../shared/shown-turns.ts";
import type { AddedChatTurn } from "../../sources/app.ts";
import type { CommandContext } from "../command-context.ts";
import type { CardRecommendation } from "./recommend.ts";

/**
 * A turn is "remembered" if it is in the context, and "quoted" if the model gets only its stored text. It is "doubtful"
 * if it would be lost, but a candidate may hold it.
 */
export type TurnFate = "remembered" | "quoted" | "lost" | "doubtful";

export type TurnWithFate = AddedChatTurn & { fate: TurnFate };

type PlannedTurnCounts = Migration["turns"];

/**
 * A turn that the plan keeps. `number` is its number among the legacy turns. It is null for a turn that comes from an
 * earlier copy, or was made since the migration.
 */
type TurnKeptByPlan = Pick<LiveTurn, "mark" | "time"> & { number: number | null; fate: TurnFate };

function isInSomeSession({ origin }: AddedChatTurn): boolean {
  return origin !== "";
}

/**
 * Tells the fates from the plan's counts alone, which is enough for most plans: the model has all the turns, or none,
 * or exactly those that a session holds. Gives undefined for any other plan.
 */
function deriveFatesFromCounts(
  turns: AddedChatTurn[],
  { total, inContext, quoted = 0 }: PlannedTurnCounts,
): TurnFate[] | undefined {
  if (inContext === total) return turns.map(() => "remembered");
  const lacking = total - inContext;
  if (quoted > 0 && quoted < lacking) return undefined;
  const otherFate = quoted > 0 ? "quoted" : "lost";
  if (inContext === 0) return turns.map(() => otherFate);
  if (turns.filter(isInSomeSession).length !== inContext) return undefined;
  return turns.map((turn) => (isInSomeSession(turn) ? "remembered" : otherFate));
}

/**
 * Gives the turn that a step of the layout begins, if the model will have it. `baseHasQuotedTurns` says whether the
 * plan builds on an earlier copy that has quoted text.
 */
function findTurnKeptByStep(
  step: LayoutStep,
  { summaries }: Layout,
  baseHasQuotedTurns: boolean,
): TurnKeptByPlan | undefined {
  const { link, piece, opens, cut } = step;
  if (cut.trim === Trim.all) return undefined;
  if (isQuoted(step)) return { mark: opens?.mark ?? 0, time: opens?.time ?? null, number: piece.turn, fate: "quoted" };
  if (!opens) return undefined;
  const identity = { mark: opens.mark, time: opens.time, number: opens.held };
  if (isKnownToModel(opens, summaries.get(link))) return { ...identity, fate: "remembered" };
  const wasQuotedEarlier =
    baseHasQuotedTurns && link.header.isStitch && !opens.isInModel && !isLaterTurn(link, opens.index);
  return wasQuotedEarlier ? { ...identity, fate: "quoted" } : undefined;
}

/**
 * Maps the number of each of the host's turns to that turn in `turns`. They come there in the order of `legacyTurns`,
 * mixed with turns that have no such number: later ones, and those that only an app has.
 */
function numberHostTurns(
  turns: AddedChatTurn[],
  { legacyTurns, hostTurns, onlyInApps }: TextAndSessions,
): Map<number, AddedChatTurn> {
  const isOnlyInApp = (turn: AddedChatTurn): boolean => onlyInApps.some(({ items }) => items === turn.items);
  const ofHost = turns.filter((turn) => turn.origin !== FIXED_ORIGIN && !isOnlyInApp(turn));
  const numbers = legacyTurns.map(({ turn }) => turn).filter((number) => number < hostTurns);
  return new Map(ofHost.map((turn, index) => [numbers[index] ?? -1, turn]));
}

/**
 * Plans the migration again, and matches the turns that it keeps with `turns`: by number, or else by prompt and time.
 */
function deriveFatesFromLayout(
  turns: AddedChatTurn[],
  holding: TextAndSessions,
  inspection: Inspection,
  { options }: CardRecommendation,
): TurnFate[] {
  const plan = planMigration(inspection, options);
  const session = ("refusal" in plan ? plan.draft : plan)?.session;
  if (!session) return turns.map(() => "lost");
  const { layout, material } = session;
  const baseHasQuotedTurns = Boolean(material.base?.description.turns.quoted);
  const kept = layout.steps.flatMap((step) => findTurnKeptByStep(step, layout, baseHasQuotedTurns) ?? []);
  const byNumber = numberHostTurns(turns, holding);
  const [numbered, others] = partition(kept, ({ number }) => number !== null && byNumber.has(number));
  const fates = new Map(numbered.map(({ number, fate }) => [byNumber.get(number ?? -1), fate]));
  const unnumbered = turns.filter((turn) => !fates.has(turn));
  for (const [turn, { fate }] of pairShownTurns(others, unnumbered)) fates.set(turn, fate);
  return turns.map((turn) => fates.get(turn) ?? "lost");
}

async function findTurnFates(
  { catalog }: CommandContext,
  turns: AddedChatTurn[],
  holding: TextAndSessions,
  recommendation: CardRecommendation,
): Promise<TurnFate[]> {
  const { result, options } = recommendation;
  if (!result.prospect) return turns.map(() => "lost");
  const byCounts = deriveFatesFromCounts(turns, result.prospect.turns);
  if (byCounts) return byCounts;
  const inspection = await lookAtConversation(catalog, result.conversationId, "last", options);
  return deriveFatesFromLayout(turns, holding, inspection, recommendation);
}

/** Gives each turn its fate. `doubtfulNumbers` are the numbers of the legacy turns that a candidate may hold. */
export async function findTurnsWithFates(
  context: CommandContext,
  turns: AddedChatTurn[],
  holding: TextAndSessions,
  recommendation: CardRecommendation,
  doubtfulNumbers: number[],
): Promise<TurnWithFate[]> {
  const fates = await findTurnFates(context, turns, holding, recommendation);
  const byNumber = numberHostTurns(turns, holding);
  const doubtful = new Set(doubtfulNumbers.map((number) => byNumber.get(number)));
  return turns.map((turn, index) => {
    const fate = fates[index] ?? "lost";
    return { ...turn, fate: fate === "lost" && doubtful.has(turn) ? "doubtful" : fate };
  });
}
