// What the model will and will not have after a migration, turn by turn, and how to say so.

import { differenceBy, partition, sumBy, uniq, uniqBy } from "es-toolkit";
import type { ContextWindow } from "../codex/settings.ts";
import type { Loss, LossReason, Migration } from "../protocol/schemas.ts";
import { count } from "../shared/wording.ts";
import type { Cures } from "../store/migrations.ts";
import { type ChainLink, isKnownToModel, isLater, type LiveTurn, lacksItsStart } from "./chain.ts";
import { Trim } from "./fit.ts";
import { tokensWithin } from "./fit-bytes.ts";
import type { Layout, Step } from "./layout.ts";
import { type Material, newTurnsIn, rolledBackCopiesOf } from "./material.ts";
import { isQuoted } from "./quoted-turns.ts";
import { removesFrom } from "./repair/spared.ts";

export type Outcome = { turns: Migration["turns"]; losses: Loss[] };

export type Circumstances = {
  material: Material;
  layout: Layout;
  window: ContextWindow;
  /** Otherwise the layout is that of a session as it is, which leaves nothing out. */
  isCopy: boolean;
  cures: Cures;
  hasNoHost: boolean;
  /** The whole chain, with the links that are left out. */
  chain: ChainLink[];
  dropsReasoning: (link: ChainLink) => boolean;
  /** The user asked for that, and it is not for a change of provider. */
  wasAskedToDropReasoning: boolean;
  /** Earlier migrated sessions that had turns of their own, and whose files are gone. */
  goneSessions: string[];
};

const SUMMARIES: Record<NonNullable<Layout["summarising"]>, string> = {
  doneForModel:
    "When its model changed, Codex replaced its earlier turns with a summary. Migrate it again to give them back.",
  doneInPart:
    "It had outgrown the window, so Codex dropped its oldest turns and summarised the rest. Repair it to give them back.",
  dueForModel:
    "Its model has changed, so Codex would replace its turns with a summary before the next one. Migrate it again to keep them.",
  dueForSize:
    "It nearly fills the model's window, so Codex would replace its turns with a summary before the next one.",
};

type Fate = "known" | "dropped" | "incomplete";

/** The native turns that any of these steps belongs to, by link. */
function turnsAmong(steps: Step[]): Map<ChainLink, Set<number>> {
  const byLink = Map.groupBy(steps, ({ link }) => link);
  return new Map([...byLink].map(([link, each]) => [link, new Set(each.map(({ piece }) => piece.turn))]));
}

function countTurns(steps: Step[]): number {
  return sumBy([...turnsAmong(steps.filter(({ piece }) => piece.turn >= 0)).values()], (turns) => turns.size);
}

/** `fates` are of the turns that count as the conversation's. The others are of those that a base was made with. */
type Tally = { fates: Fate[]; droppedFromBase: number; goneFromBase: number };

/** How many turns the model has only as quoted text, and how many more it would have if they fitted. */
function countQuoted({ material: { base }, layout }: Circumstances): { kept: number; dropped: number } {
  const [dropped, kept] = partition(layout.steps, ({ cut }) => cut.trim === Trim.all);
  const inBase = base?.description.turns.quoted ?? 0;
  const isQuotedInBase = ({ link, opens }: Step): boolean =>
    link === base && opens !== undefined && !opens.isInModel && !isLater(base, opens.index);
  const droppedFromBase = Math.min(inBase, dropped.filter(isQuotedInBase).length);
  return {
    kept: inBase - droppedFromBase + kept.filter(isQuoted).length,
    dropped: droppedFromBase + dropped.filter(isQuoted).length,
  };
}

function tallyOf({ material, layout }: Circumstances): Tally {
  const droppedSteps = layout.steps.filter(({ cut }) => cut.trim === Trim.all);
  const dropped = turnsAmong(droppedSteps);
  const droppedPieces = new Set(droppedSteps.map(({ piece }) => piece));
  const fateOf = (link: ChainLink, turn: LiveTurn): Fate => {
    const summary = layout.summaries.get(link);
    const wentWithSummary = summary !== undefined && turn.start < summary.from && droppedPieces.has(summary);
    if (wentWithSummary || dropped.get(link)?.has(turn.index)) return "dropped";
    return isKnownToModel(turn, summary) ? "known" : "incomplete";
  };
  const fates = material.sources.flatMap((source) =>
    newTurnsIn(source, material).map((turn) => fateOf(source.link, turn)),
  );
  const { base } = material;
  if (!base) return { fates, droppedFromBase: 0, goneFromBase: 0 };
  const promised = base.description.turns.inContext;
  const copied = base.liveTurns.filter(({ index }) => !isLater(base, index));
  const present = copied.filter((turn) => turn.isInModel || isKnownToModel(turn, layout.summaries.get(base)));
  const goneFromBase = Math.max(0, promised - present.length);
  const droppedFromBase = present.filter((turn) => turn.isInModel && fateOf(base, turn) === "dropped").length;
  return { fates, droppedFromBase: Math.min(droppedFromBase, promised - goneFromBase), goneFromBase };
}

/** How many legacy turns no source holds, by why. */
function absences({ material, chain }: Circumstances): Record<"leftOut" | "rolledBack" | "missing", number> {
  const used = new Set([...material.sources, ...material.elsewhere].map(({ link }) => link));
  const own = (turns: (number | null)[]): number =>
    turns.filter((turn) => turn !== null && material.ownTurns.has(turn)).length;
  const heldBy = (link: ChainLink): number => own(link.held.map(({ turn }) => turn));
  const liveIn = (link: ChainLink): number => own(link.liveTurns.map(({ held }) => held));
  return {
    leftOut: sumBy(chain, (link) => (used.has(link) ? 0 : liveIn(link))),
    rolledBack: sumBy(chain, (link) => heldBy(link) - liveIn(link)),
    missing: material.ownTurns.size - sumBy(chain, heldBy),
  };
}

export function turnsElsewhere(material: Material): number {
  return sumBy(material.elsewhere, (source) => newTurnsIn(source, material).length);
}

function hasReasoning({ piece }: Pick<Step, "piece">): boolean {
  return piece.size.plainReasoning > 0;
}

function rolledBackFromBase({ base }: Material, goneFromBase: number): number {
  return base ? Math.min(goneFromBase, rolledBackCopiesOf(base)) : 0;
}

function describeDroppedCalls({ isCopy, cures }: Circumstances, kept: Step[]): string | false {
  if (!isCopy) return false;
  const withCalls = kept.filter(({ piece }) => piece.size.tools > 0);
  const [dropped, spared] = partition(withCalls, ({ link }) => removesFrom(link, "dropCalls", cures));
  if (dropped.length === 0) return false;
  const which = spared.length > 0 ? "The tool calls from before the refusal" : "All earlier tool calls";
  return `${which} and their outputs are left out, since the service refuses one, and the bridge cannot tell which.`;
}

function describeMalformedCalls({ isCopy, cures }: Circumstances, kept: Step[]): string | false {
  const filtered = isCopy ? kept.filter(({ link }) => !removesFrom(link, "dropCalls", cures)) : [];
  const calls = sumBy(filtered, ({ piece }) => piece.size.malformedCalls ?? 0);
  return calls > 0 && `It goes without ${count(calls, "malformed tool call")}, which the service would refuse.`;
}

function describeDroppedImages({ cures }: Circumstances, kept: Step[]): string | false {
  const images = sumBy(uniq(kept.map(({ cut }) => cut)), ({ media = 0 }) => media);
  if (images === 0) return false;
  return cures.dropImages
    ? `A mark stands in the place of ${count(images, "image")}.`
    : `A mark stands in the place of the oldest ${count(images, "image")}, to keep the request small enough.`;
}

function messagesOf(
  circumstances: Circumstances,
  { fates, droppedFromBase, goneFromBase }: Tally,
): [LossReason, string | false][] {
  const { material, layout, window, dropsReasoning, wasAskedToDropReasoning, goneSessions } = circumstances;
  const { cures, hasNoHost } = circumstances;
  const { leftOut, missing, ...absent } = absences(circumstances);
  const rolledBackInBase = rolledBackFromBase(material, goneFromBase);
  const rolledBack = hasNoHost ? 0 : absent.rolledBack + rolledBackInBase;
  const droppedOwn = fates.filter((fate) => fate === "dropped").length;
  const dropped = droppedFromBase + droppedOwn + countQuoted(circumstances).dropped;
  const elsewhere = turnsElsewhere(material);
  const live = layout.steps.filter(({ isSummarised }) => !isSummarised);
  const kept = live.filter(({ cut }) => cut.trim !== Trim.all);
  const lostRecords = sumBy(live, ({ piece }) => piece.lost);
  const incomplete = goneFromBase - rolledBackInBase + fates.filter((fate) => fate === "incomplete").length;
  const withoutReasoning = kept.filter((step) => step.cut.trim > Trim.none && hasReasoning(step));
  const forWindow = countTurns(withoutReasoning.filter(({ link, piece }) => !dropsReasoning(link) && piece.lost === 0));
  const losesEncrypted =
    withoutReasoning.some(({ link }) => dropsReasoning(link)) ||
    kept.some(({ link, piece }) => dropsReasoning(link) && piece.size.encryptedItems) ||
    material.entries.some(({ link, piece }) => dropsReasoning(link) && piece.compaction?.isEncrypted);
  const isForRefusal = Boolean(cures.dropReasoning) && !wasAskedToDropReasoning;
  const shortened = kept.filter(({ cut }) => cut.trim >= Trim.longTools);
  const isLearned = cures.tokenLimit === window.tokens || tokensWithin(cures.byteLimit) === window.tokens;
  // Only when it is needed: the first number that is formatted loads the locale's data.
  const itsWindow = (): string =>
    isLearned ? "what the service accepts" : `the model's window of ${window.tokens.toLocaleString("en")} tokens`;
  return [
    [
      "turns_elsewhere",
      elsewhere > 0 && `It lacks ${count(elsewhere, "turn")} of other sessions. Migrate it again to bring them in.`,
    ],
    ["missing_turns", missing > 0 && `Codex has no certain record of ${count(missing, "turn")}.`],
    ["links_left_out", leftOut > 0 && `A takeover leaves out the ${count(leftOut, "turn")} of the earlier sessions.`],
    ["rolled_back", rolledBack > 0 && `Codex has rolled back ${count(rolledBack, "turn")}.`],
    [
      "damaged",
      lostRecords > 0 &&
        (material.sources.some(({ link }) => lacksItsStart(link))
          ? "The file that held its first turns, as that of a fork's parent, is gone."
          : `Codex's files have lost ${count(lostRecords, "record")} that the model would have seen.`),
    ],
    [
      "incomplete_turns",
      incomplete > 0 && `Codex's files lack the prompt or the answer of ${count(incomplete, "turn")}.`,
    ],
    [
      "too_large",
      material.sources.some(({ link }) => link.isTooLarge) && "Only the start of one of its sessions could be read.",
    ],
    [
      "later_turns_gone",
      goneSessions.length > 0 &&
        `The turns made since an earlier migration are gone with ${goneSessions.join(" and ")}.`,
    ],
    ["reasoning_dropped", wasAskedToDropReasoning && "The model's earlier reasoning is left out, as you asked."],
    [
      "reasoning_dropped",
      losesEncrypted &&
        isForRefusal &&
        "The model's earlier reasoning and other encrypted content are left out, since the service cannot read them.",
    ],
    [
      "other_provider",
      losesEncrypted &&
        !cures.dropReasoning &&
        "The reasoning and encrypted summaries of another provider are left out.",
    ],
    ["calls_dropped", describeDroppedCalls(circumstances, kept)],
    ["calls_dropped", describeMalformedCalls(circumstances, kept)],
    ["images_dropped", describeDroppedImages(circumstances, kept)],
    [
      "reasoning_trimmed",
      forWindow > 0 && `The reasoning of ${count(forWindow, "older turn")} is left out, to fit ${itsWindow()}.`,
    ],
    [
      "tools_shortened",
      shortened.length > 0 &&
        `Tool calls, outputs and images are shortened or left out in ${count(Math.max(1, countTurns(shortened)), "turn")}, to fit ${itsWindow()}. Their prompts and answers are whole.`,
    ],
    [
      "turns_dropped",
      kept.length < live.length &&
        `Even shortened, not all fits ${itsWindow()}, so it is not given ${dropped > 0 ? count(dropped, "turn") : "the start of the history"}.`,
    ],
    ["summarised", layout.summarising !== undefined && SUMMARIES[layout.summarising]],
  ];
}

export function outcomeOf(circumstances: Circumstances): Outcome {
  const { base, totalTurns } = circumstances.material;
  const tally = tallyOf(circumstances);
  const { fates, droppedFromBase, goneFromBase } = tally;
  const fromBase = (base?.description.turns.inContext ?? 0) - droppedFromBase - goneFromBase;
  const own = messagesOf(circumstances, tally).flatMap(([reason, message]) => (message ? [{ reason, message }] : []));
  // Whether Codex would compact is true of one moment, and so is never taken from a base.
  const inherited = base?.description.losses.filter(({ reason }) => reason !== "summarised") ?? [];
  const inContext = fromBase + fates.filter((fate) => fate === "known").length;
  const quoted = countQuoted(circumstances).kept;
  const withdrawn = circumstances.hasNoHost ? rolledBackFromBase(circumstances.material, goneFromBase) : 0;
  return {
    turns: { total: totalTurns - withdrawn, inContext, ...(quoted > 0 && { quoted }) },
    losses: uniqBy([...inherited, ...own], ({ message }) => message),
  };
}

/** With the turns that only an app's chat still shows. They are counted afresh each time, so no copy describes them. */
export function withLostTurns({ turns, losses }: Outcome, lostTurns: number): Outcome {
  if (lostTurns === 0) return { turns, losses };
  const message = `The chat in its app shows ${count(lostTurns, "turn")} that no known session holds any more.`;
  return {
    turns: { ...turns, total: turns.total + lostTurns },
    losses: [...losses, { reason: "later_turns_gone", message }],
  };
}

export function withInheritedLosses({ turns, losses }: Outcome, { sources }: Material): Outcome {
  const inherited = sources.flatMap(({ link }) => link.inheritedLosses ?? []);
  return { turns, losses: [...losses, ...differenceBy(inherited, losses, ({ reason }) => reason)] };
}
