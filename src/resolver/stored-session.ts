// Whether the session that an ACP host would resume has all of its chat, which then needs nothing of the bridge.
import type { NativeTurn } from "../shared/native-session.ts";
import { comparePrompts } from "./compare-turns.ts";
import type { Prepared, WeighedTurn } from "./subject.ts";
import { TIME } from "./weights.ts";

/** An adapter answers these itself. */
const SLASH_COMMAND = /^\/[\w:-]+(?: |$)/;

function mustBeHeld({ prompt, replies, callIds }: WeighedTurn): boolean {
  return (replies.length > 0 || callIds.length > 0) && !SLASH_COMMAND.test(prompt);
}

function holdsInOrder(turns: WeighedTurn[], native: NativeTurn[]): boolean {
  let held = 0;
  for (const each of native) {
    const next = turns[held];
    if (next && comparePrompts(next, each)) held++;
  }
  return held === turns.length;
}

export function holdsWholeChat(subject: Prepared, native: NativeTurn[]): boolean {
  const turns = subject.turns.filter(mustBeHeld);
  if (holdsInOrder(turns, native)) return true;
  // A host may send a prompt with the contents of its files, which then looks like no prompt that it stored.
  const [askedAt, startedAt] = [turns[0]?.time, native[0]?.time];
  const beganWithChat = askedAt && startedAt && startedAt - askedAt <= TIME.agentStart;
  const nextAskedAt = turns[1]?.time ?? Number.POSITIVE_INFINITY;
  return Boolean(beganWithChat && startedAt < nextAskedAt) && native.length >= turns.length;
}
