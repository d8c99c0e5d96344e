// Names each thing that a migration does not keep, in the words that the user is told.
import { partition, sumBy, uniq } from "es-toolkit";
import type { Loss, LossReason } from "../protocol/schemas.ts";
import { formatCount } from "../shared/format-text.ts";
import { lacksParentFile } from "./chain.ts";
import { tokensWithinBytes } from "./fit-bytes.ts";
import { Trim } from "./fit-window.ts";
import type { Layout, LayoutStep } from "./layout.ts";
import { countTurnsElsewhere } from "./material.ts";
import { appliesRemoval } from "./repair/spared.ts";
import { countTurnsOfSteps, type OutcomeInputs, type TurnTally } from "./turn-tally.ts";

/** The message is false where the loss does not occur. */
type PossibleLoss = [reason: LossReason, message: string | false];

/** `live` are the steps that no summary has replaced, and `kept` those of them that the model is given. */
type LossInputs = OutcomeInputs & { tally: TurnTally; live: LayoutStep[]; kept: LayoutStep[] };

const SUMMARY_MESSAGES: Record<NonNullable<Layout["summarising"]>, string> = {
  doneForModel:
    "When its model changed, Codex replaced its earlier turns with a summary. Migrate it again to give them back.",
  doneInPart:
    "It had outgrown the window, so Codex dropped its oldest turns and summarised the rest. Repair it to give them back.",
  dueForModel:
    "Its model has changed, so Codex would replace its turns with a summary before the next one. Migrate it again to keep them.",
  dueForSize:
    "It nearly fills the model's window, so Codex would replace its turns with a summary before the next one.",
};

function describeAbsentTurns({ material, hasNoHost, tally }: LossInputs): PossibleLoss[] {
  const { leftOut, missing } = tally.absent;
  const rolledBack = hasNoHost ? 0 : tally.absent.rolledBack + tally.rolledBackFromBase;
  const elsewhere = countTurnsElsewhere(material);
  return [
    [
      "turns_elsewhere",
      elsewhere > 0 &&
        `It lacks ${formatCount(elsewhere, "turn")} of other sessions. Migrate it again to bring them in.`,
    ],
    ["missing_turns", missing > 0 && `Codex has no certain record of ${formatCount(missing, "turn")}.`],
    [
      "links_left_out",
      leftOut > 0 && `A takeover leaves out the ${formatCount(leftOut, "turn")} of the earlier sessions.`,
    ],
    ["rolled_back", rolledBack > 0 && `Codex has rolled back ${formatCount(rolledBack, "turn")}.`],
  ];
}

function describeLostRecords({ material, live }: LossInputs): string | false {
  const lostRecords = sumBy(live, ({ piece }) => piece.lost);
  if (lostRecords === 0) return false;
  return material.sources.some(({ link }) => lacksParentFile(link))
    ? "The file that held its first turns, as that of a fork's parent, is gone."
    : `Codex's files have lost ${formatCount(lostRecords, "record")} that the model would have seen.`;
}

function describeLossesInFiles(inputs: LossInputs): PossibleLoss[] {
  const { material, goneSessions, tally } = inputs;
  const incomplete = tally.goneFromBase - tally.rolledBackFromBase + tally.incomplete;
  return [
    ["damaged", describeLostRecords(inputs)],
    [
      "incomplete_turns",
      incomplete > 0 && `Codex's files lack the prompt or the answer of ${formatCount(incomplete, "turn")}.`,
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
  ];
}

function losesReasoning({ cut, piece }: LayoutStep): boolean {
  return cut.trim > Trim.none && piece.size.plainReasoning > 0;
}

function describeDroppedReasoning(inputs: LossInputs): PossibleLoss[] {
  const { material, cures, dropsReasoning, wasAskedToDropReasoning, kept } = inputs;
  const losesEncrypted =
    kept.some((step) => dropsReasoning(step.link) && (losesReasoning(step) || step.piece.size.encryptedItems)) ||
    material.entries.some(({ link, piece }) => dropsReasoning(link) && piece.compaction?.isEncrypted);
  const isForRefusal = Boolean(cures.dropReasoning) && !wasAskedToDropReasoning;
  return [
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
  ];
}

function describeDroppedCalls({ isCopy, cures, kept }: LossInputs): string | false {
  if (!isCopy) return false;
  const withCalls = kept.filter(({ piece }) => piece.size.tools > 0);
  const [dropped, spared] = partition(withCalls, ({ link }) => appliesRemoval(link, "dropCalls", cures));
  if (dropped.length === 0) return false;
  const which = spared.length > 0 ? "The tool calls from before the refusal" : "All earlier tool calls";
  return `${which} and their outputs are left out, since the service refuses one, and the bridge cannot tell which.`;
}

function describeMalformedCalls({ isCopy, cures, kept }: LossInputs): string | false {
  const filtered = isCopy ? kept.filter(({ link }) => !appliesRemoval(link, "dropCalls", cures)) : [];
  const calls = sumBy(filtered, ({ piece }) => piece.size.malformedCalls ?? 0);
  return calls > 0 && `It goes without ${formatCount(calls, "malformed tool call")}, which the service would refuse.`;
}

function describeDroppedImages({ cures, kept }: LossInputs): string | false {
  const images = sumBy(uniq(kept.map(({ cut }) => cut)), ({ media = 0 }) => media);
  if (images === 0) return false;
  return cures.dropImages
    ? `A mark stands in the place of ${formatCount(images, "image")}.`
    : `A mark stands in the place of the oldest ${formatCount(images, "image")}, to keep the request small enough.`;
}

/** Call this only for a message that is shown, because the first number that is formatted loads the locale's data. */
function describeTokenLimit({ cures, window }: LossInputs): string {
  const isLearned = cures.tokenLimit === window.tokens || tokensWithinBytes(cures.byteLimit) === window.tokens;
  return isLearned ? "what the service accepts" : `the model's window of ${window.tokens.toLocaleString("en")} tokens`;
}

function describeLossesToWindow(inputs: LossInputs): PossibleLoss[] {
  const { layout, dropsReasoning, tally, live, kept } = inputs;
  const withoutReasoning = countTurnsOfSteps(
    kept.filter((step) => losesReasoning(step) && !dropsReasoning(step.link) && step.piece.lost === 0),
  );
  const shortenedSteps = kept.filter(({ cut }) => cut.trim >= Trim.longTools);
  const shortenedTurns = Math.max(1, countTurnsOfSteps(shortenedSteps));
  const droppedTurns = tally.droppedFromBase + tally.dropped + tally.quoted.dropped;
  const dropped = droppedTurns > 0 ? formatCount(droppedTurns, "turn") : "the start of the history";
  return [
    [
      "reasoning_trimmed",
      withoutReasoning > 0 &&
        `The reasoning of ${formatCount(withoutReasoning, "older turn")} is left out, to fit ${describeTokenLimit(inputs)}.`,
    ],
    [
      "tools_shortened",
      shortenedSteps.length > 0 &&
        `Tool calls, outputs and images are shortened or left out in ${formatCount(shortenedTurns, "turn")}, to fit ${describeTokenLimit(inputs)}. Their prompts and answers are whole.`,
    ],
    [
      "turns_dropped",
      kept.length < live.length &&
        `Even shortened, not all fits ${describeTokenLimit(inputs)}, so it is not given ${dropped}.`,
    ],
    ["summarised", layout.summarising !== undefined && SUMMARY_MESSAGES[layout.summarising]],
  ];
}

export function listMigrationLosses(outcomeInputs: OutcomeInputs, tally: TurnTally): Loss[] {
  const live = outcomeInputs.layout.steps.filter(({ isSummarised }) => !isSummarised);
  const kept = live.filter(({ cut }) => cut.trim !== Trim.all);
  const inputs = { ...outcomeInputs, tally, live, kept };
  const possible: PossibleLoss[] = [
    ...describeAbsentTurns(inputs),
    ...describeLossesInFiles(inputs),
    ...describeDroppedReasoning(inputs),
    ["calls_dropped", describeDroppedCalls(inputs)],
    ["calls_dropped", describeMalformedCalls(inputs)],
    ["images_dropped", describeDroppedImages(inputs)],
    ...describeLossesToWindow(inputs),
  ];
  return possible.flatMap(([reason, message]) => (message ? [{ reason, message }] : []));
}
