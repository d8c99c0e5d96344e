// Tells whether two conversations that claim one session are copies of each other, and so are not rivals.
import type { Claim } from "./claims.ts";
import { repliesAgree, type TurnPair } from "./compare-turns.ts";
import { isCoarseTime } from "./subject.ts";
import { THRESHOLD, TIME, WEIGHT } from "./weights.ts";

function isSameMessage(a: TurnPair, b: TurnPair, isSameOrigin: boolean): boolean {
  const [timeA, timeB] = [a.host.time, b.host.time];
  const [replyA, replyB] = [repliesAgree(a), repliesAgree(b)];
  if (a.host.key !== b.host.key || (a.reply === "differs" && replyB) || (b.reply === "differs" && replyA)) {
    return false;
  }
  if (a.calls === "shared" && b.calls === "shared") return true;
  // Two times that are equal to the millisecond are no chance.
  if (timeA !== null && timeA === timeB && timeA % 1000 !== 0) return true;
  // Rounded times can be equal by chance, so the answer must be one that does not come twice.
  const isSameAnswer = Math.min(a.replyPoints, b.replyPoints) - WEIGHT.replyEqual >= THRESHOLD.telling;
  if (timeA === null || timeB === null) return isSameAnswer && !isSameOrigin;
  const slack = isCoarseTime(timeA) || isCoarseTime(timeB) ? TIME.close : TIME.exact;
  if (isSameOrigin) return isSameAnswer && timeA === timeB && !isCoarseTime(timeA);
  return Math.abs(timeA - timeB) <= slack && a.reply === b.reply;
}

/** A host that copies a conversation copies its messages with their times. Both copies then truly share the session. */
export function areClaimsOfCopies(a: Claim, b: Claim): boolean {
  const others = new Map(b.pairs.map((pair) => [pair.native, pair]));
  const shared = a.pairs.flatMap((pair) =>
    others.has(pair.native) ? [[pair, others.get(pair.native) as TurnPair] as const] : [],
  );
  const isSameOrigin = a.subject.origin === b.subject.origin;
  const isContradicted = shared.some(([x, y]) => (x.reply === "differs") !== (y.reply === "differs"));
  return !isContradicted && shared.some(([x, y]) => isSameMessage(x, y, isSameOrigin));
}
