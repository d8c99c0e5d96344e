// Checks whether the session that an ACP host would resume holds all of its chat. Such a chat needs no migration.
import type { NativeSession } from "../shared/native-session.ts";
import { likenessPoints } from "./compare-answers.ts";
import { comparePrompts, repliesAgree, type TurnPair, weighTurns } from "./compare-turns.ts";
import type { PreparedSubject, WeighedTurn } from "./subject.ts";
import { THRESHOLD, TIME } from "./weights.ts";

/** An ACP adapter answers slash commands itself, so they need not be in the session. */
const SLASH_COMMAND = /^\/[\w:-]+(?: |$)/;

function mustBeInSession({ prompt, replies, callIds }: WeighedTurn): boolean {
  return (replies.length > 0 || callIds.length > 0) && !SLASH_COMMAND.test(prompt);
}

/**
 * Whether the paired session belongs to another chat. A host can store another chat's session id, and the two chats may
 * have begun with the same words.
 */
export function belongsToAnotherChat(pairs: TurnPair[]): boolean {
  const agreeing = pairs.filter(repliesAgree);
  if (agreeing.some(({ answer }) => answer && likenessPoints(answer) >= THRESHOLD.telling)) return false;
  const isAnsweredOtherwise =
    pairs.filter(({ reply, flaw }) => reply === "differs" || flaw === "edited").length > agreeing.length;
  return isAnsweredOtherwise || pairs.every(({ offset }) => Math.abs(offset ?? 0) > TIME.agentStart);
}

function pairByPrompt(subject: PreparedSubject, turns: WeighedTurn[], session: NativeSession): TurnPair[] | undefined {
  const pairs: TurnPair[] = [];
  for (const [native, each] of session.turns.entries()) {
    const next = turns[pairs.length];
    const isSame = next && (comparePrompts(subject, next, each)?.kind ?? "edited") !== "edited";
    if (isSame) pairs.push(weighTurns(subject, next, session, native));
  }
  return pairs.length === turns.length ? pairs : undefined;
}

/**
 * Pairs the turns by their order alone, if the session began when the chat did. A host may send a prompt with the
 * contents of its files, which then looks like no prompt that it stored.
 */
function pairByPlace(subject: PreparedSubject, turns: WeighedTurn[], session: NativeSession): TurnPair[] | undefined {
  const [askedAt, startedAt] = [subject.turns[0]?.time, session.turns[0]?.time];
  const [firstAt, nextAt = Number.POSITIVE_INFINITY] = turns.map(({ time }) => time ?? 0);
  if (!askedAt || !startedAt || firstAt === undefined || session.turns.length < turns.length) return undefined;
  const beganWithChat =
    startedAt >= askedAt - TIME.agentStart && startedAt <= firstAt + TIME.agentStart && startedAt < nextAt;
  return beganWithChat ? turns.map((turn, native) => weighTurns(subject, turn, session, native)) : undefined;
}

export function holdsWholeChat(subject: PreparedSubject, session: NativeSession | undefined): boolean {
  const turns = subject.turns.filter(mustBeInSession);
  if (turns.length === 0 || !session) return turns.length === 0;
  const pairs = pairByPrompt(subject, turns, session) ?? pairByPlace(subject, turns, session);
  return pairs !== undefined && !belongsToAnotherChat(pairs);
}
