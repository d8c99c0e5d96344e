// The resolver's entry points: from conversations and sessions to each conversation's chain and candidates.
import { sortBy, uniqBy } from "es-toolkit";
import type { NativeSession } from "../shared/native-session.ts";
import type { Candidate, Resolution, ResolvedLink } from "../shared/resolution.ts";
import { buildClaims, type Claim } from "./claims.ts";
import { type ClaimStatus, Contest } from "./contest.ts";
import { Doubter } from "./doubts.ts";
import { listClaimEvidence } from "./evidence.ts";
import type { SessionLookup, TurnIndex } from "./session-lookup.ts";
import type { PreparedSubject } from "./subject.ts";
import { SEARCH, THRESHOLD } from "./weights.ts";

/** Only the word of the user or the host gives a confidence of 1. */
const MOST_INFERRED_CONFIDENCE = 0.999;

/** One conversation with its claims. `isSampled` is true if more sessions look alike than were fetched. */
export type Claimant = { subject: PreparedSubject; claims: Claim[]; isSampled: boolean };

/** Works out a claim's share of the odds, against its rivals and against no match at all. */
function computeClaimConfidence(claim: Claim, contest: Contest): number {
  const { state, isSettled, lostTo } = contest.statusOf(claim);
  if (isSettled) return 1;
  if (state === "lost" && lostTo && contest.statusOf(lostTo).isSettled) return 0;
  const weightOf = ({ score, doubt }: Claim): number => (doubt ? Math.min(score, THRESHOLD.noMatch) : score);
  const isInTheRunning = (rival: Claim): boolean => {
    const status = contest.statusOf(rival);
    return status.state !== "lost" || status.lostTo === claim;
  };
  const rivals = contest.strongestRivalsOf(claim).filter(isInTheRunning);
  // A doubt raises the odds of no match, and leaves the scores alone, so that doubted look-alikes keep their order.
  const setBack = claim.score - weightOf(claim);
  const scores = [THRESHOLD.noMatch + setBack, ...rivals.map((rival) => rival.score)];
  const oddsAgainst = scores.reduce((sum, other) => sum + 2 ** (other - claim.score), 0);
  return Math.min(MOST_INFERRED_CONFIDENCE, Math.round(1000 / (1 + oddsAgainst)) / 1000);
}

function claimToCandidate(claim: Claim, contest: Contest, isSampled: boolean): Candidate {
  const { id, turns } = claim.session;
  return {
    id,
    confidence: computeClaimConfidence(claim, contest),
    evidence: listClaimEvidence(claim, contest, isSampled),
    startedAt: turns[0]?.time ?? null,
    firstWords: turns[0]?.prompts[0] ?? "",
    hostTurns: claim.pairs.map((pair) => pair.host.index),
  };
}

function buildResolution({ claims, isSampled }: Claimant, contest: Contest): Resolution {
  const claimsThatAre = (state: ClaimStatus["state"]): Claim[] =>
    claims.filter((claim) => contest.statusOf(claim).state === state).sort((a, b) => b.score - a.score);
  const won = claimsThatAre("won").sort((a, b) => a.first.host.index - b.first.host.index);
  const open = claimsThatAre("open");
  const lost = claimsThatAre("lost").filter((claim) => !contest.isSpokenFor(claim));
  const onePerSession = (each: Claim[]): Claim[] => uniqBy(each, ({ session }) => session.id);
  const listed = Math.max(onePerSession([...won, ...open]).length, won.length + SEARCH.candidates);
  const candidates = onePerSession([...won, ...open, ...lost])
    .slice(0, listed)
    .map((claim) => claimToCandidate(claim, contest, isSampled));

  const links = won.map(
    ({ session, pairs }): ResolvedLink => ({
      id: session.id,
      pairs: pairs.map((pair) => [pair.host.index, pair.native]),
    }),
  );
  const confidences = candidates.map(({ confidence }) => confidence);
  const weakestLink = confidences.slice(0, won.length).reduce((least, each) => Math.min(least, each), 1);
  const bestOpenClaim = open.length > 0 ? (confidences[0] ?? 0) : 0;
  return {
    links,
    isContested: open.length > 0,
    isSampled,
    confidence: links.length > 0 ? weakestLink : bestOpenClaim,
    candidates: candidates.sort((a, b) => b.confidence - a.confidence),
  };
}

/** Builds the claimant for a conversation whose sessions are known, and need not be looked up or doubted. */
export function buildClaimantOfKnownSessions(subject: PreparedSubject, sessions: NativeSession[]): Claimant {
  return { subject, claims: buildClaims(subject, sessions, { findDoubt: () => undefined }), isSampled: false };
}

/** `sessions` must be those that the `lookup` found, in the order of their ids. */
export function buildClaimant(
  subject: PreparedSubject,
  sessions: NativeSession[],
  index: TurnIndex,
  lookup: SessionLookup,
): Claimant {
  return {
    subject,
    claims: buildClaims(subject, sessions, new Doubter(index, lookup, sessions)),
    isSampled: lookup.isSampled,
  };
}

/**
 * Finds each conversation's chain. It abstains rather than guess, and the order of the input never matters. All the
 * conversations that claim one session must be passed in the same call.
 */
export function resolveChains(claimants: Claimant[]): Map<string, Resolution> {
  const ordered = sortBy(claimants, [({ subject }) => subject.conversationId]);
  const contest = new Contest(ordered.map(({ claims }) => claims));
  return new Map(ordered.map((claimant) => [claimant.subject.conversationId, buildResolution(claimant, contest)]));
}
