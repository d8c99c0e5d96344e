// Puts the data of a plan into words, for the guided command, the questions in an editor, and the report.
import { sumBy, uniq } from "es-toolkit";
import type { CauseAnswer } from "../migration/answers.ts";
import type { Cause } from "../migration/causes.ts";
import type { ComparedCandidate } from "../operations/compare-candidates.ts";
import type { Loss, Migration } from "../protocol/schemas.ts";
import { formatLocalTime, oneLine } from "../shared/format-text.ts";
import { EVERYWHERE } from "../shared/permissions/policy.ts";
import type { Say } from "./translator.ts";

type DescribedTurnCounts = Migration["turns"];

/** Collects the values that a message about these causes, or about an answer to them, can refer to. */
function collectCauseValues(say: Say, causes: Cause[]): Record<string, string | number> {
  const onProviders = causes.filter((cause) => cause.kind === "other_provider");
  const had = uniq(onProviders.flatMap((cause) => cause.had)).map((title) => say("chat.named", { title }));
  const selected = uniq(onProviders.map((cause) => cause.selected));
  const denials = uniq(causes.flatMap((cause) => (cause.kind === "limit_lost" ? cause.denials : [])));
  const denied = denials.map((place) => (place === EVERYWHERE ? say("denial.everywhere") : oneLine(place)));
  const separator = say("list.separator");
  return {
    count: causes.length,
    had: had.join(separator),
    selected: selected.join(separator),
    denials: denied.length,
    denied: denied.join(separator),
  };
}

/** Describes in one sentence what keeps some chats back. `causes` has one cause for each chat, all of the same kind. */
export function describeCause(say: Say, causes: Cause[]): string {
  return say(`cause.${causes[0]?.kind ?? "other"}`, collectCauseValues(say, causes));
}

export function describeAnswer(say: Say, { id }: CauseAnswer, causes: Cause[]): string {
  return say(`answer.${id}`, collectCauseValues(say, causes));
}

/**
 * Gives a text such as "remembers 3 of 5 turns". Quoted text is never called memory. With `isPartial`, the text never
 * says "all", even if every turn is in the context.
 */
export function describeTurns(
  say: Say,
  { total, inContext, quoted = 0 }: DescribedTurnCounts,
  isPartial = false,
): string {
  if (quoted > 0) return say(inContext > 0 ? "turns.mixed" : "turns.quoted", { total, inContext, quoted });
  return say(isPartial || inContext < total ? "turns.some" : "turns.all", { total, inContext });
}

export function sumTurnCounts(all: DescribedTurnCounts[]): DescribedTurnCounts {
  return {
    total: sumBy(all, ({ total }) => total),
    inContext: sumBy(all, ({ inContext }) => inContext),
    quoted: sumBy(all, ({ quoted = 0 }) => quoted),
  };
}

/** Gives one sentence for each reason among `losses`. */
export function describeLossReasons(say: Say, losses: Loss[]): string[] {
  return uniq(losses.map(({ reason }) => say(`loss.${reason}`)));
}

/** Says when a candidate began, and whatever sets it apart from the other candidates. */
export function describeCandidate(say: Say, { startedAt, cwd, turns, line }: ComparedCandidate): string {
  const traits = [
    startedAt ? say("candidate.began", { time: formatLocalTime(startedAt, "seconds") }) : say("candidate.timeUnknown"),
    cwd !== undefined && say("candidate.folder", { folder: cwd }),
    turns !== undefined && say("candidate.turns", { count: turns }),
    line === null && say("candidate.line.none"),
    line && say(`candidate.line.${line.speaker}`, { text: line.text }),
  ];
  return traits.filter(Boolean).join(say("list.separator"));
}

export function labelCandidate(say: Say, candidate: ComparedCandidate): string {
  return say("answer.candidate", { number: candidate.number, traits: describeCandidate(say, candidate) });
}

/** Whether there are several candidates, and no line of their text tells them apart. */
export function areCandidatesAlike(candidates: ComparedCandidate[]): boolean {
  return candidates.length > 1 && candidates.every(({ line }) => line === undefined);
}
