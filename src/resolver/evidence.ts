// The reasons for and against a claim, in the words that `codex-bridge explain` shows.
import { maxBy } from "es-toolkit";
import { formatCount } from "../shared/format-text.ts";
import { keepsRhythm } from "./align.ts";
import type { Claim } from "./claims.ts";
import { repliesAgree, type TurnPair } from "./compare-turns.ts";
import type { Contest } from "./contest.ts";
import type { Doubt } from "./doubts.ts";

const DOUBT_SENTENCES: Record<Doubt, string> = {
  commonplace: "The text is too short, or too common in your history, to be sure of without an exact time",
  "lone-prompt": "One prompt is all that the two have in common",
  "other-program": "Another program wrote it, and no rare answer shows that it is the same conversation",
  overruled: "The text is not rare enough to outweigh the time or the workspace",
  contradicted: "Too much of what was said or done there differs from the conversation",
  differs: "Its text differs in a way that no app's storing explains",
  quoted: "It has more text around the prompt, and no answer shows that it does more than quote it",
  unanswered: "The conversation shows an answer that this session never gave",
};
const DURATION_UNITS = [
  ["day", 86_400_000],
  ["hour", 3_600_000],
  ["minute", 60_000],
  ["second", 1000],
] as const;

function describeTimeGap(milliseconds: number): string {
  const [unit, size] = DURATION_UNITS.find(([, length]) => milliseconds >= 2 * length) ?? DURATION_UNITS[3];
  return formatCount(Math.round(milliseconds / size), unit);
}

function describeDoubt(doubt: Doubt, { differingTurns }: Claim): string {
  return doubt === "differs"
    ? `${DOUBT_SENTENCES.differs}, first in turn ${Math.min(...differingTurns) + 1}`
    : DOUBT_SENTENCES[doubt];
}

function describeClaimTime({ first: { offset, time }, pairs }: Claim): string {
  if (offset === null) return "There are no times to compare";
  if (time === "unknown") return "The host gave every turn the same time, so times say nothing";
  if (time === "exact") return "The first prompt arrived within seconds of the stored time";
  const when = `The first prompt arrived ${describeTimeGap(Math.abs(offset))} ${offset < 0 ? "before" : "after"} the stored time`;
  if (time === "retried") return `${when}, which is when the host retried a slow first turn`;
  const isSteady = pairs.some((pair, index) => index > 0 && keepsRhythm(pairs[index - 1] as TurnPair, pair));
  return isSteady ? `${when}, and later prompts are off by the same amount` : when;
}

function describeClaimSource({ subject, session, isForeign }: Claim): string {
  const runtime = subject.acp ? "ACP adapter" : "old Codex server";
  if (isForeign) return `Its source is "${session.source}", not the ${runtime}`;
  return session.source ? `The ${runtime} wrote it` : "Its Codex version did not record which program ran it";
}

function describeClaimRivals(claim: Claim, contest: Contest): string | false {
  const { state, lostTo } = contest.statusOf(claim);
  if (lostTo && state === "lost") {
    return lostTo.subject === claim.subject
      ? `Session ${lostTo.session.id} holds these turns instead`
      : `It belongs to conversation ${lostTo.subject.conversationId}`;
  }
  const isOpen = (rival: Claim): boolean => contest.statusOf(rival).state === "open";
  const rival = state === "open" && maxBy(contest.strongestRivalsOf(claim).filter(isOpen), ({ score }) => score);
  if (!rival) return false;
  return rival.subject === claim.subject
    ? `Session ${rival.session.id} also fits these turns`
    : `It also fits conversation ${rival.subject.conversationId}`;
}

export function listClaimEvidence(claim: Claim, contest: Contest, isSampled: boolean): string[] {
  const { isSettled, state } = contest.statusOf(claim);
  const { pairs, first, last, subject, session } = claim;
  const tally = (test: (pair: TurnPair) => boolean, words: string): string | false => {
    const amount = pairs.filter(test).length;
    return amount > 0 && `${words} in ${formatCount(amount, "turn")}`;
  };
  const range =
    first === last ? `turn ${first.host.index + 1}` : `turns ${first.host.index + 1} to ${last.host.index + 1}`;
  const unmatched = session.turns.length - pairs.length;
  const sentences = [
    isSettled && (subject.pinned.includes(session.id) ? "You confirmed or migrated it" : "The host recorded its id"),
    `It holds ${pairs.length} of the conversation's ${formatCount(subject.turns.length, "prompt")} (${range})`,
    tally(({ prompt }) => prompt?.kind === "shortened", "The prompt is cut short, redacted or expanded"),
    tally(
      ({ prompt }) => prompt?.kind === "wrapped" || prompt?.kind === "extended",
      "The prompt is wrapped in more text",
    ),
    tally(({ prompt }) => !prompt || prompt.kind === "edited", "The prompt differs"),
    tally(repliesAgree, "The assistant's text agrees"),
    tally(({ reply, flaw }) => reply === "differs" || flaw !== undefined, "The assistant's text differs"),
    tally((pair) => pair.calls === "shared", "Tool call ids are the same"),
    tally((pair) => pair.calls === "differ", "Tool call ids differ"),
    describeClaimTime(claim),
    claim.workspace === "same" && "The workspace is the same",
    claim.workspace === "other" && `It ran in another workspace, ${session.cwd}`,
    describeClaimSource(claim),
    subject.model &&
      session.model &&
      `The model is ${subject.model === session.model ? "the same" : `another, ${session.model}`}`,
    unmatched > 0 && `It has ${formatCount(unmatched, "turn")} that the conversation does not show`,
    claim.continuesOtherwise && "It goes on with another prompt than the conversation does",
    claim.doubt && !isSettled && describeDoubt(claim.doubt, claim),
    describeClaimRivals(claim, contest),
    isSampled &&
      state === "open" &&
      "Too many sessions look alike to list. Any of them can be confirmed by its whole id",
  ];
  return sentences.flatMap((sentence) => sentence || []);
}
