// Turns a conversation's alignments into claims: scored, checked for doubts, and rid of the implausible ones.
import { mayBeLegacySource, type NativeSession } from "../shared/native-session.ts";
import { workspaceKey } from "../shared/workspace-path.ts";
import { type Alignment, alignSession } from "./align.ts";
import { isRetryDelay } from "./compare-times.ts";
import type { TurnPair } from "./compare-turns.ts";
import { findDifferingTurns, findRewordedTurns } from "./differences.ts";
import { type ClaimFacts, type Doubt, Doubter, findSteadyOffset } from "./doubts.ts";
import { belongsToAnotherChat } from "./stored-session.ts";
import { type PreparedSubject, settledSessionIds } from "./subject.ts";
import { THRESHOLD, TIME, WEIGHT } from "./weights.ts";

/**
 * The `source` that Zed's ACP adapter wrote in a header, and the one that Codex writes for any client of its app
 * server.
 */
const ADAPTER_SOURCES = ["unknown", "vscode"];
const WORKSPACE_POINTS = { same: WEIGHT.sameWorkspace, other: WEIGHT.otherWorkspace, unknown: 0 };

/** The claim that a session held a run of a conversation's turns. */
export type Claim = Alignment &
  ClaimFacts & {
    first: TurnPair;
    last: TurnPair;
    doubt: Doubt | undefined;
    /** The user or the host has said that the session is the conversation's. */
    isSettled: boolean;
    /** If the host's clock turns out to be off by this offset, no doubt about the claim is left. */
    soundAtOffset: number | undefined;
  };

function compareWorkspaces(
  { workspaces, uniqueFolderName }: PreparedSubject,
  { cwd }: NativeSession,
): Claim["workspace"] {
  if (cwd === null || workspaces.length === 0) return "unknown";
  const key = workspaceKey(cwd);
  const wasMoved = uniqueFolderName !== null && key.endsWith(`/${uniqueFolderName}`);
  return workspaces.includes(key) || wasMoved ? "same" : "other";
}

/** Whether another program wrote the session than the one that the conversation ran on. */
function isForeignTo({ acp }: PreparedSubject, { source }: NativeSession): boolean {
  return acp ? source !== null && !ADAPTER_SOURCES.includes(source) : !mayBeLegacySource(source);
}

function sourcePoints(subject: PreparedSubject, session: NativeSession): number {
  if (isForeignTo(subject, session)) return WEIGHT.foreignSource;
  return session.source ? WEIGHT.ownSource : 0;
}

function headerPoints(subject: PreparedSubject, session: NativeSession): number {
  const source = sourcePoints(subject, session);
  if (!subject.model || !session.model) return source;
  return source + (subject.model === session.model ? WEIGHT.sameModel : WEIGHT.otherModel);
}

function buildClaim(subject: PreparedSubject, session: NativeSession, { pairs, score }: Alignment): Claim {
  const workspace = compareWorkspaces(subject, session);
  const differingTurns = findDifferingTurns({ subject, session, pairs });
  const isMisstored =
    subject.acp?.sessionId === session.id && !subject.pinned.includes(session.id) && belongsToAnotherChat(pairs);
  return {
    subject,
    session,
    pairs,
    first: pairs[0] as TurnPair,
    last: pairs.at(-1) as TurnPair,
    workspace,
    isForeign: isForeignTo(subject, session),
    score: score + WORKSPACE_POINTS[workspace] + headerPoints(subject, session),
    continuesOtherwise: false,
    differingTurns,
    isSettled: settledSessionIds(subject).includes(session.id) && !isMisstored,
    doubt: undefined,
    soundAtOffset: undefined,
  };
}

/**
 * Whether the session is an attempt at a first turn that the host gave up. A host that sent a slow or failed first turn
 * again carried on with the last attempt only.
 */
function isAbandonedAttempt({ subject, session, first }: Claim, retried: Claim[]): boolean {
  const { retryDelays } = subject;
  if (retryDelays.length === 0 || session.turns.length > 1 || first.offset === null) return false;
  if (first.reply === "missing" && first.calls !== "shared") return true;
  const lastAttempt = retryDelays[Math.min(first.host.timeouts, retryDelays.length) - 1];
  if (lastAttempt !== undefined && first.offset < lastAttempt - TIME.retrySlack) return true;
  return retried.some(
    (other) =>
      other.first.host === first.host &&
      isRetryDelay(subject, (other.first.offset ?? 0) - (first.offset ?? 0)) &&
      other.score >= THRESHOLD.certain &&
      (other.pairs.length > 1 || first.host.timeouts > 0),
  );
}

/**
 * Whether the conversation and the session both go on after the claim, with different prompts, and nothing shows that
 * the host had restarted by then.
 */
function continuesOtherwise({ subject, session, last }: Claim, restarts: Set<number>): boolean {
  if (last.native === session.turns.length - 1) return false;
  const next = subject.turns.slice(last.host.index + 1).find((turn) => turn.replies.length > 0 || turn.startsRuntime);
  return next !== undefined && !next.startsRuntime && !restarts.has(next.index);
}

function isStrongClaim(claim: Claim): boolean {
  const sharesCall = claim.pairs.some(({ calls }) => calls === "shared");
  return claim.score >= THRESHOLD.certain && !Doubter.findInherentDoubt(claim, sharesCall);
}

/**
 * Adds to a claim what depends on the conversation's other claims. `restarts` and `ends` are the turns at which strong
 * claims begin and end. A differing turn beside this claim does not count against it if it is one of those.
 */
function weighAmongOthers(claim: Claim, restarts: Set<number>, ends: Set<number>): void {
  claim.continuesOtherwise = continuesOtherwise(claim, restarts);
  if (claim.continuesOtherwise) claim.score += WEIGHT.otherContinuation;
  const isInOtherLink = (turn: number): boolean =>
    (turn > claim.last.host.index && restarts.has(turn)) || (turn < claim.first.host.index && ends.has(turn));
  claim.differingTurns.push(...findRewordedTurns(claim).filter((turn) => !isInOtherLink(turn)));
  // A claim with a different answer has lost points for that already.
  const isEdited = claim.differingTurns.length > 0 && !claim.pairs.some(({ reply }) => reply === "differs");
  if (isEdited) claim.score += WEIGHT.unexplainedDifference;
}

/** Whether a claim is strong enough to be shown to the user as a candidate. */
function isPlausibleClaim({ pairs, score, isForeign }: Claim): boolean {
  if (!isForeign) return score >= THRESHOLD.candidate;
  const isAnsweredOtherwise =
    pairs.some(({ reply }) => reply === "differs") && !pairs.some(({ calls }) => calls === "shared");
  return !isAnsweredOtherwise && score - WEIGHT.foreignSource >= THRESHOLD.candidate;
}

export function buildClaims(
  subject: PreparedSubject,
  sessions: NativeSession[],
  doubter: Pick<Doubter, "findDoubt">,
): Claim[] {
  const settled = new Set(settledSessionIds(subject));
  const claims = sessions.flatMap((session) =>
    alignSession(subject, session)
      .filter(({ score }) => score >= 0 || settled.has(session.id))
      .map((alignment) => buildClaim(subject, session, alignment)),
  );
  const strong = claims.filter(isStrongClaim);
  const restarts = new Set(strong.map(({ first }) => first.host.index));
  const ends = new Set(strong.map(({ last }) => last.host.index));
  for (const claim of claims) weighAmongOthers(claim, restarts, ends);
  const retried = Map.groupBy(
    claims.filter(({ first }) => first.time === "retried"),
    ({ first }) => first.host,
  );
  const stands = (claim: Claim): boolean =>
    claim.isSettled || (isPlausibleClaim(claim) && !isAbandonedAttempt(claim, retried.get(claim.first.host) ?? []));
  return claims.filter(stands).map((claim) => {
    const doubt = doubter.findDoubt(claim);
    const isSound = !doubt || (doubt === "overruled" && !doubter.findDoubt(claim, true));
    const mayBeOff = subject.clock === "loose" && !subject.isStampedAlike;
    return Object.assign(claim, {
      doubt,
      soundAtOffset: isSound && mayBeOff ? findSteadyOffset(claim.pairs) : undefined,
    });
  });
}
