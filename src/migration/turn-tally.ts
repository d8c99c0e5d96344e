// Counts a conversation's turns by what becomes of them in a layout.
import { partition, sumBy } from "es-toolkit";
import type { ContextWindow } from "../codex/settings.ts";
import type { Cures } from "../store/migrations.ts";
import { type ChainLink, isKnownToModel, isLaterTurn, type LiveTurn } from "./chain.ts";
import { Trim } from "./fit-window.ts";
import type { Layout, LayoutStep } from "./layout.ts";
import { countRolledBackCopiedTurns, listNewTurns, type Material } from "./material.ts";
import { isQuoted } from "./quoted-turns.ts";

/** All that a migration's outcome is worked out from. */
export type OutcomeInputs = {
  material: Material;
  layout: Layout;
  window: ContextWindow;
  /** False if the layout is that of a session as it is, which leaves nothing out. */
  isCopy: boolean;
  cures: Cures;
  hasNoHost: boolean;
  /** The whole chain, with the links that are left out. */
  chain: ChainLink[];
  dropsReasoning: (link: ChainLink) => boolean;
  /** The user asked for a copy without reasoning, as opposed to needing one for a change of provider. */
  wasAskedToDropReasoning: boolean;
  /** Earlier migrated sessions that had turns of their own, and whose files are gone. */
  goneSessions: string[];
};

/** The model has a turn whole (`known`), or not at all for want of room (`dropped`), or the files lack a part of it. */
type TurnInContext = "known" | "dropped" | "incomplete";

/** What has become of the turns that a base had in context when it was made. */
type BaseTally = {
  droppedFromBase: number;
  /** The base's file no longer gives the model these turns. */
  goneFromBase: number;
  /** How many of the gone turns the user has rolled back. */
  rolledBackFromBase: number;
};

/** How many legacy turns no source holds, by the reason. */
type AbsentTurns = { leftOut: number; rolledBack: number; missing: number };

/** How many turns the model has only as quoted text, and how many more it would have if they fitted. */
type QuotedTally = { kept: number; dropped: number };

/** The counts `known`, `dropped` and `incomplete` leave out the turns that were copied into the base. */
export type TurnTally = Record<TurnInContext, number> & BaseTally & { absent: AbsentTurns; quoted: QuotedTally };

function groupTurnsByLink(steps: LayoutStep[]): Map<ChainLink, Set<number>> {
  const byLink = Map.groupBy(steps, ({ link }) => link);
  return new Map([...byLink].map(([link, each]) => [link, new Set(each.map(({ piece }) => piece.turn))]));
}

/** Counts the native turns to which any of these steps belongs. */
export function countTurnsOfSteps(steps: LayoutStep[]): number {
  return sumBy([...groupTurnsByLink(steps.filter(({ piece }) => piece.turn >= 0)).values()], (turns) => turns.size);
}

function countQuotedTurns({ material: { base }, layout }: OutcomeInputs): QuotedTally {
  const [dropped, kept] = partition(layout.steps, ({ cut }) => cut.trim === Trim.all);
  const inBase = base?.description.turns.quoted ?? 0;
  const isQuotedInBase = ({ link, opens }: LayoutStep): boolean =>
    link === base && opens !== undefined && !opens.isInModel && !isLaterTurn(base, opens.index);
  const droppedFromBase = Math.min(inBase, dropped.filter(isQuotedInBase).length);
  return {
    kept: inBase - droppedFromBase + kept.filter(isQuoted).length,
    dropped: droppedFromBase + dropped.filter(isQuoted).length,
  };
}

function countAbsentTurns({ material, chain }: OutcomeInputs): AbsentTurns {
  const used = new Set([...material.sources, ...material.elsewhere].map(({ link }) => link));
  const countOwn = (turns: (number | null)[]): number =>
    turns.filter((turn) => turn !== null && material.ownTurns.has(turn)).length;
  const countHeld = (link: ChainLink): number => countOwn(link.held.map(({ turn }) => turn));
  const countLive = (link: ChainLink): number => countOwn(link.liveTurns.map(({ held }) => held));
  return {
    leftOut: sumBy(chain, (link) => (used.has(link) ? 0 : countLive(link))),
    rolledBack: sumBy(chain, (link) => countHeld(link) - countLive(link)),
    missing: material.ownTurns.size - sumBy(chain, countHeld),
  };
}

type TurnClassifier = (link: ChainLink, turn: LiveTurn) => TurnInContext;

function makeTurnClassifier(layout: Layout): TurnClassifier {
  const droppedSteps = layout.steps.filter(({ cut }) => cut.trim === Trim.all);
  const droppedTurns = groupTurnsByLink(droppedSteps);
  const droppedPieces = new Set(droppedSteps.map(({ piece }) => piece));
  return (link, turn) => {
    const summary = layout.summaries.get(link);
    const wentWithSummary = summary !== undefined && turn.start < summary.from && droppedPieces.has(summary);
    if (wentWithSummary || droppedTurns.get(link)?.has(turn.index)) return "dropped";
    return isKnownToModel(turn, summary) ? "known" : "incomplete";
  };
}

function tallyBase({ material: { base }, layout }: OutcomeInputs, classify: TurnClassifier): BaseTally {
  if (!base) return { droppedFromBase: 0, goneFromBase: 0, rolledBackFromBase: 0 };
  const promised = base.description.turns.inContext;
  const copied = base.liveTurns.filter(({ index }) => !isLaterTurn(base, index));
  const present = copied.filter((turn) => turn.isInModel || isKnownToModel(turn, layout.summaries.get(base)));
  const goneFromBase = Math.max(0, promised - present.length);
  const dropped = present.filter((turn) => turn.isInModel && classify(base, turn) === "dropped").length;
  return {
    droppedFromBase: Math.min(dropped, promised - goneFromBase),
    goneFromBase,
    rolledBackFromBase: Math.min(goneFromBase, countRolledBackCopiedTurns(base)),
  };
}

export function tallyTurns(inputs: OutcomeInputs): TurnTally {
  const { material, layout } = inputs;
  const classify = makeTurnClassifier(layout);
  const counts = { known: 0, dropped: 0, incomplete: 0 };
  for (const source of material.sources) {
    for (const turn of listNewTurns(source, material)) counts[classify(source.link, turn)]++;
  }
  return {
    ...counts,
    ...tallyBase(inputs, classify),
    absent: countAbsentTurns(inputs),
    quoted: countQuotedTurns(inputs),
  };
}
