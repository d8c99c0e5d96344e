import { mayBeLegacySource, type NativeSession } from "../shared/native-session.ts";
import { workspaceKey } from "../shared/workspace-path.ts";
import { type Alignment, align } from "./align.ts";
import { isRetryDelay, type Pair, repliesAgree } from "./compare-turns.ts";
import type { Prepared } from "./subject.ts";
import { THRESHOLD, TIME, WEIGHT } from "./weights.ts";

/** Why a claim cannot be certain, whatever its score. */
export type Doubt = "commonplace" | "contradicted" | "unanswered";

/** The claim that a session held a run of a conversation's turns. */
export type Claim = Alignment & {
  subject: Prepared;
  session: NativeSession;
  first: Pair;
  last: Pair;
  workspace: "same" | "other" | "unknown";
  continuesOtherwise: boolean;
  doubt: Doubt | undefined;
};

const WORKSPACE_POINTS = { same: WEIGHT.sameWorkspace, other: WEIGHT.otherWorkspace, unknown: 0 };

function compareWorkspaces({ workspaces, uniqueFolderName }: Prepared, { cwd }: NativeSession): Claim["workspace"] {
  if (cwd === null || workspaces.length === 0) return "unknown";
  const key = workspaceKey(cwd);
  const wasMoved = uniqueFolderName !== null && key.endsWith(`/${uniqueFolderName}`);
  return workspaces.includes(key) || wasMoved ? "same" : "other";
}

export function isForeign({ source }: NativeSession): boolean {
  return !mayBeLegacySource(source);
}

function headerPoints(subject: Prepared, session: NativeSession): number {
  const source = isForeign(session) ? WEIGHT.foreignSource : session.source ? WEIGHT.legacySource : 0;
  if (!subject.model || !session.model) return source;
  return source + (subject.model === session.model ? WEIGHT.sameModel : WEIGHT.otherModel);
}

function distinctivePrompts(pairs: Pair[]): number {
  const distinctive = pairs.filter((pair) => pair.hasSamePrompt && pair.host.weight >= THRESHOLD.distinctive);
  return new Set(distinctive.map((pair) => pair.host.prompt)).size;
}

/** Users type the same request into a terminal. Only the same answers show that it is the same conversation. */
function isCorroborated(pairs: Pair[]): boolean {
  if (pairs.some((pair) => pair.calls === "shared")) return true;
  if (pairs[0]?.native !== 0 || pairs.some((pair) => pair.reply === "differs")) return false;
  const answered = pairs.filter((pair) => pair.reply === "equal");
  const isTelling = (pair: Pair): boolean =>
    Math.min(pair.host.weight, pair.replyPoints - WEIGHT.replyEqual) >= THRESHOLD.distinctive;
  return distinctivePrompts(answered) >= 2 || answered.some(isTelling);
}

function doubtAbout(subject: Prepared, session: NativeSession, pairs: Pair[]): Doubt | undefined {
  if (pairs.some((pair) => pair.calls === "shared")) return undefined;
  const agreeing = pairs.filter(repliesAgree);
  const isContradicted = pairs.some((pair) => pair.reply === "differs" || pair.calls === "differ");
  if (isContradicted && !agreeing.some((pair) => pair.replyPoints > WEIGHT.replyEqual)) {
    return "contradicted";
  }
  if (session.turns.length === 1 && pairs[0]?.reply === "missing") return "unanswered";
  if (pairs.some((pair) => pair.time === "exact")) return undefined;
  const tellingReplies = agreeing.filter((pair) => pair.replyPoints >= WEIGHT.mostForSimilarReply).length;
  const isTelling = distinctivePrompts(pairs) > 0 || tellingReplies >= (subject.hasDistinctivePrompt ? 1 : 2);
  return isTelling ? undefined : "commonplace";
}

/** A host that sent a slow or failed first turn again carried on with the last attempt only. */
function isAbandonedAttempt({ subject, session, first, doubt }: Claim, others: Claim[]): boolean {
  const { retryDelays } = subject;
  if (retryDelays.length === 0 || session.turns.length > 1 || first.offset === null) return false;
  if (doubt === "unanswered") return true;
  const lastAttempt = retryDelays[Math.min(first.host.timeouts, retryDelays.length) - 1];
  if (lastAttempt !== undefined && first.offset < lastAttempt - TIME.retrySlack) return true;
  return others.some(
    (other) =>
      other.first.host === first.host &&
      isRetryDelay(subject, (other.first.offset ?? 0) - (first.offset ?? 0)) &&
      other.first.time === "retried" &&
      other.score >= THRESHOLD.certain &&
      (other.pairs.length > 1 || first.host.timeouts > 0),
  );
}

/** Both went on, but with different prompts, and no other session shows that the host had restarted by then. */
function continuesOtherwise({ subject, session, last }: Claim, restarts: Set<number>): boolean {
  const next = subject.turns.slice(last.host.index + 1).find((turn) => turn.replies.length > 0 || turn.startsRuntime);
  return (
    next !== undefined && last.native < session.turns.length - 1 && !next.startsRuntime && !restarts.has(next.index)
  );
}

export function claimsOf(subject: Prepared, sessions: Iterable<NativeSession>): Claim[] {
  const claims: Claim[] = [];
  for (const session of sessions) {
    const isPinned = subject.pinned.includes(session.id);
    for (const { pairs, score } of align(subject, session)) {
      if (!isPinned && (score < 0 || (isForeign(session) && !isCorroborated(pairs)))) continue;
      const workspace = compareWorkspaces(subject, session);
      claims.push({
        subject,
        session,
        pairs,
        first: pairs[0] as Pair,
        last: pairs.at(-1) as Pair,
        workspace,
        score: score + WORKSPACE_POINTS[workspace] + headerPoints(subject, session),
        continuesOtherwise: false,
        doubt: doubtAbout(subject, session, pairs),
      });
    }
  }
  const restarts = new Set(
    claims.filter(({ score, doubt }) => score >= THRESHOLD.certain && !doubt).map(({ first }) => first.host.index),
  );
  for (const claim of claims) {
    claim.continuesOtherwise = continuesOtherwise(claim, restarts);
    if (claim.continuesOtherwise) claim.score += WEIGHT.otherContinuation;
  }
  const retried = claims.filter((claim) => claim.first.time === "retried");
  const isPlausible = (claim: Claim): boolean =>
    claim.score >= THRESHOLD.candidate && !isAbandonedAttempt(claim, retried);
  return claims.filter((claim) => subject.pinned.includes(claim.session.id) || isPlausible(claim));
}
