import { mayBeLegacySource, type NativeSession } from "../shared/native-session.ts";
import { workspaceKey } from "../shared/workspace-path.ts";
import { type Alignment, align } from "./align.ts";
import { isRetryDelay } from "./compare-times.ts";
import type { Pair } from "./compare-turns.ts";
import { findDifferingTurns, findRewordedTurns } from "./differences.ts";
import { type Doubt, type Doubted, Doubter, steadyOffsetOf } from "./doubts.ts";
import { isAnotherChats } from "./stored-session.ts";
import { type Prepared, settledIds } from "./subject.ts";
import { THRESHOLD, TIME, WEIGHT } from "./weights.ts";

/** What Zed's ACP adapter wrote as its source, and what Codex writes for any program that runs its app server. */
const ADAPTER_SOURCES = ["unknown", "vscode"];
const WORKSPACE_POINTS = { same: WEIGHT.sameWorkspace, other: WEIGHT.otherWorkspace, unknown: 0 };

/** The claim that a session held a run of a conversation's turns. `isSettled`: the user or the host has said so. */
export type Claim = Alignment &
  Doubted & {
    first: Pair;
    last: Pair;
    doubt: Doubt | undefined;
    isSettled: boolean;
    /** The offset of the host's clock at which there would be no doubt about it. */
    soundAtOffset: number | undefined;
  };

function compareWorkspaces({ workspaces, uniqueFolderName }: Prepared, { cwd }: NativeSession): Claim["workspace"] {
  if (cwd === null || workspaces.length === 0) return "unknown";
  const key = workspaceKey(cwd);
  const wasMoved = uniqueFolderName !== null && key.endsWith(`/${uniqueFolderName}`);
  return workspaces.includes(key) || wasMoved ? "same" : "other";
}

/** Whether another program wrote the session than the one that the conversation ran on. */
function isForeignTo({ acp }: Prepared, { source }: NativeSession): boolean {
  return acp ? source !== null && !ADAPTER_SOURCES.includes(source) : !mayBeLegacySource(source);
}

function headerPoints(subject: Prepared, session: NativeSession): number {
  const source = isForeignTo(subject, session) ? WEIGHT.foreignSource : session.source ? WEIGHT.ownSource : 0;
  if (!subject.model || !session.model) return source;
  return source + (subject.model === session.model ? WEIGHT.sameModel : WEIGHT.otherModel);
}

function claimFrom(subject: Prepared, session: NativeSession, { pairs, score }: Alignment): Claim {
  const workspace = compareWorkspaces(subject, session);
  const differingTurns = findDifferingTurns({ subject, session, pairs });
  const isMisstored =
    subject.acp?.sessionId === session.id && !subject.pinned.includes(session.id) && isAnotherChats(pairs);
  return {
    subject,
    session,
    pairs,
    first: pairs[0] as Pair,
    last: pairs.at(-1) as Pair,
    workspace,
    isForeign: isForeignTo(subject, session),
    score: score + WORKSPACE_POINTS[workspace] + headerPoints(subject, session),
    continuesOtherwise: false,
    differingTurns,
    isSettled: settledIds(subject).includes(session.id) && !isMisstored,
    doubt: undefined,
    soundAtOffset: undefined,
  };
}

/** A host that sent a slow or failed first turn again carried on with the last attempt only. */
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

/** Both went on, but with different prompts, and no other session shows that the host had restarted by then. */
function continuesOtherwise({ subject, session, last }: Claim, restarts: Set<number>): boolean {
  if (last.native === session.turns.length - 1) return false;
  const next = subject.turns.slice(last.host.index + 1).find((turn) => turn.replies.length > 0 || turn.startsRuntime);
  return next !== undefined && !next.startsRuntime && !restarts.has(next.index);
}

function isStrong(claim: Claim): boolean {
  const sharesCall = claim.pairs.some(({ calls }) => calls === "shared");
  return claim.score >= THRESHOLD.certain && !Doubter.inherent(claim, sharesCall);
}

/** `restarts` and `ends` are the turns at which strong claims begin and end. A turn beside a claim may be one of theirs. */
function weighAmongOthers(claim: Claim, restarts: Set<number>, ends: Set<number>): void {
  claim.continuesOtherwise = continuesOtherwise(claim, restarts);
  if (claim.continuesOtherwise) claim.score += WEIGHT.otherContinuation;
  const isOtherLinks = (turn: number): boolean =>
    (turn > claim.last.host.index && restarts.has(turn)) || (turn < claim.first.host.index && ends.has(turn));
  claim.differingTurns.push(...findRewordedTurns(claim).filter((turn) => !isOtherLinks(turn)));
  // Another answer has cost its points already.
  const isEdited = claim.differingTurns.length > 0 && !claim.pairs.some(({ reply }) => reply === "differs");
  if (isEdited) claim.score += WEIGHT.unexplainedDifference;
}

/** Whether there is enough in it to put before the user. */
function isPlausible({ pairs, score, isForeign }: Claim): boolean {
  if (!isForeign) return score >= THRESHOLD.candidate;
  const isAnsweredOtherwise =
    pairs.some(({ reply }) => reply === "differs") && !pairs.some(({ calls }) => calls === "shared");
  return !isAnsweredOtherwise && score - WEIGHT.foreignSource >= THRESHOLD.candidate;
}

export function claimsOf(subject: Prepared, sessions: NativeSession[], doubter: Pick<Doubter, "about">): Claim[] {
  const settled = new Set(settledIds(subject));
  const claims = sessions.flatMap((session) =>
    align(subject, session)
      .filter(({ score }) => score >= 0 || settled.has(session.id))
      .map((alignment) => claimFrom(subject, session, alignment)),
  );
  const strong = claims.filter(isStrong);
  const restarts = new Set(strong.map(({ first }) => first.host.index));
  const ends = new Set(strong.map(({ last }) => last.host.index));
  for (const claim of claims) weighAmongOthers(claim, restarts, ends);
  const retried = Map.groupBy(
    claims.filter(({ first }) => first.time === "retried"),
    ({ first }) => first.host,
  );
  const stands = (claim: Claim): boolean =>
    claim.isSettled || (isPlausible(claim) && !isAbandonedAttempt(claim, retried.get(claim.first.host) ?? []));
  return claims.filter(stands).map((claim) => {
    const doubt = doubter.about(claim);
    const isSound = !doubt || (doubt === "overruled" && !doubter.about(claim, true));
    const mayBeOff = subject.clock === "loose" && !subject.isStampedAlike;
    return Object.assign(claim, {
      doubt,
      soundAtOffset: isSound && mayBeOff ? steadyOffsetOf(claim.pairs) : undefined,
    });
  });
}
