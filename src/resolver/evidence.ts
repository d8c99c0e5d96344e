import { count } from "../shared/wording.ts";
import { keepsRhythm } from "./align.ts";
import { type Claim, type Doubt, isForeign } from "./claims.ts";
import { type Pair, repliesAgree } from "./compare-turns.ts";
import type { Standing } from "./contest.ts";

const DOUBTS: Record<Doubt, string> = {
  commonplace: "The text is too commonplace to be sure of without an exact time",
  contradicted: "Nothing that Codex said or did there agrees with the conversation",
  unanswered: "The conversation shows an answer that this session never gave",
};
const UNITS = [
  ["day", 86_400_000],
  ["hour", 3_600_000],
  ["minute", 60_000],
  ["second", 1000],
] as const;

function duration(milliseconds: number): string {
  const [unit, size] = UNITS.find(([, length]) => milliseconds >= 2 * length) ?? UNITS[3];
  return count(Math.round(milliseconds / size), unit);
}

function aboutTime({ first: { offset, time }, pairs }: Claim): string {
  if (offset === null) return "There are no times to compare";
  if (time === "exact") return "The first prompt arrived within seconds of the stored time";
  const when = `The first prompt arrived ${duration(Math.abs(offset))} ${offset < 0 ? "before" : "after"} the stored time`;
  if (time === "retried") return `${when}, which is when the host retried a slow first turn`;
  const isSteady = pairs.some((pair, index) => index > 0 && keepsRhythm(pairs[index - 1] as Pair, pair));
  return isSteady ? `${when}, and later prompts are off by the same amount` : when;
}

function aboutSource({ session }: Claim): string {
  if (isForeign(session)) return `Its source is "${session.source}", not the legacy runtime`;
  return session.source ? "The legacy runtime wrote it" : "Its Codex version did not record which program ran it";
}

function aboutRivals(
  claim: Claim,
  { state, lostTo, rivals }: Standing,
  isOpen: (rival: Claim) => boolean,
): string | false {
  if (lostTo && state === "lost") {
    return lostTo.subject === claim.subject
      ? `Session ${lostTo.session.id} holds these turns instead`
      : `It belongs to conversation ${lostTo.subject.conversationId}`;
  }
  const rival = state === "open" && rivals.filter(isOpen).sort((a, b) => b.score - a.score)[0];
  if (!rival) return false;
  return rival.subject === claim.subject
    ? `Session ${rival.session.id} also fits these turns`
    : `It also fits conversation ${rival.subject.conversationId}`;
}

/** The reasons for and against a claim, in plain words. */
export function evidenceFor(claim: Claim, standing: Standing, isOpen: (rival: Claim) => boolean): string[] {
  const { pairs, first, last, subject, session } = claim;
  const tally = (test: (pair: Pair) => boolean, words: string): string | false => {
    const amount = pairs.filter(test).length;
    return amount > 0 && `${words} in ${count(amount, "turn")}`;
  };
  const range =
    first === last ? `turn ${first.host.index + 1}` : `turns ${first.host.index + 1} to ${last.host.index + 1}`;
  const unmatched = session.turns.length - pairs.length;
  const sentences = [
    standing.isPinned && "You confirmed or migrated it",
    `It holds ${pairs.length} of the conversation's ${count(subject.turns.length, "prompt")} (${range})`,
    tally(repliesAgree, "The assistant's text agrees"),
    tally((pair) => pair.reply === "differs", "The assistant's text differs"),
    tally((pair) => pair.calls === "shared", "Tool call ids are the same"),
    tally((pair) => pair.calls === "differ", "Tool call ids differ"),
    aboutTime(claim),
    claim.workspace === "same" && "The workspace is the same",
    claim.workspace === "other" && `It ran in another workspace, ${session.cwd}`,
    aboutSource(claim),
    subject.model &&
      session.model &&
      `The model is ${subject.model === session.model ? "the same" : `another, ${session.model}`}`,
    unmatched > 0 && `It has ${count(unmatched, "turn")} that the conversation does not show`,
    claim.continuesOtherwise && "It goes on with another prompt than the conversation does",
    claim.doubt && !standing.isPinned && DOUBTS[claim.doubt],
    aboutRivals(claim, standing, isOpen),
  ];
  return sentences.flatMap((sentence) => sentence || []);
}
