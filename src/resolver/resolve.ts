import { sortBy } from "es-toolkit";
import type { NativeSession } from "../shared/native-session.ts";
import type { Candidate, Link, Resolution } from "../shared/resolution.ts";
import { type Claim, claimsOf } from "./claims.ts";
import { Contest } from "./contest.ts";
import { evidenceFor } from "./evidence.ts";
import type { Prepared } from "./subject.ts";
import { SEARCH, THRESHOLD } from "./weights.ts";

const MOST_INFERRED = 0.999;

/** The claim's share of the odds, against its rivals and against no match at all. */
function confidenceOf(claim: Claim, contest: Contest): number {
  const { state, isPinned, rivals, lostTo } = contest.standingOf(claim);
  if (isPinned) return 1;
  if (state === "lost" && lostTo && contest.standingOf(lostTo).isPinned) return 0;
  const score = claim.doubt ? Math.min(claim.score, THRESHOLD.noMatch) : claim.score;
  const isInTheRunning = (rival: Claim): boolean => {
    const standing = contest.standingOf(rival);
    return standing.state !== "lost" || standing.lostTo === claim;
  };
  const scores = [THRESHOLD.noMatch, ...rivals.filter(isInTheRunning).map((rival) => rival.score)];
  const oddsAgainst = scores.reduce((sum, other) => sum + 2 ** (other - score), 0);
  return Math.min(MOST_INFERRED, Math.round(1000 / (1 + oddsAgainst)) / 1000);
}

function resolutionOf(claims: Claim[], contest: Contest): Resolution {
  const stateOf = (claim: Claim): string => contest.standingOf(claim).state;
  const isOpen = (claim: Claim): boolean => stateOf(claim) === "open";
  const isSpokenFor = (claim: Claim): boolean =>
    contest
      .standingOf(claim)
      .rivals.some((rival) => rival.subject !== claim.subject && contest.standingOf(rival).isPinned);
  const rated = (claim: Claim): { claim: Claim; confidence: number } => ({
    claim,
    confidence: confidenceOf(claim, contest),
  });
  const won = claims
    .filter((claim) => stateOf(claim) === "won")
    .sort((a, b) => a.first.host.index - b.first.host.index);
  const others = claims
    .filter((claim) => stateOf(claim) !== "won" && !isSpokenFor(claim))
    .map(rated)
    .sort((a, b) => Number(isOpen(b.claim)) - Number(isOpen(a.claim)) || b.confidence - a.confidence);

  const candidates = new Map<string, Candidate>();
  for (const { claim, confidence } of [...won.map(rated), ...others]) {
    const { id, turns } = claim.session;
    if (candidates.has(id) || candidates.size >= won.length + SEARCH.candidates) continue;
    const evidence = evidenceFor(claim, contest.standingOf(claim), isOpen);
    const opening = { startedAt: turns[0]?.time ?? null, firstWords: turns[0]?.prompts[0] ?? "" };
    candidates.set(id, { id, confidence, evidence, ...opening, hostTurns: claim.pairs.map((pair) => pair.host.index) });
  }
  const links = won.map(
    ({ session, pairs }): Link => ({ id: session.id, pairs: pairs.map((pair) => [pair.host.index, pair.native]) }),
  );
  const weakestLink = links.reduce((least, { id }) => Math.min(least, candidates.get(id)?.confidence ?? 1), 1);
  const bestOpen = others.find(({ claim }) => isOpen(claim));
  return {
    links,
    isContested: bestOpen !== undefined,
    confidence: links.length > 0 ? weakestLink : (bestOpen?.confidence ?? 0),
    candidates: [...candidates.values()].sort((a, b) => b.confidence - a.confidence),
  };
}

/** One conversation's claims on the sessions that `session-lookup.ts` has found for it. */
export type Claimant = { subject: Prepared; claims: Claim[] };

export function claimantOf(subject: Prepared, sessions: NativeSession[]): Claimant {
  return { subject, claims: claimsOf(subject, sortBy(sessions, ["id"])) };
}

/**
 * Finds each conversation's chain. It abstains rather than guess, and the order of the input never matters. Whoever
 * claims a session must come with everyone else who does, and with the same object for it.
 */
export function resolve(claimants: Claimant[]): Map<string, Resolution> {
  const ordered = sortBy(claimants, [({ subject }) => subject.conversationId]);
  const contest = new Contest(ordered.map(({ claims }) => claims));
  return new Map(ordered.map(({ subject, claims }) => [subject.conversationId, resolutionOf(claims, contest)]));
}
