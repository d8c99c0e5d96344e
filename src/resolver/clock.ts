// A source's clock can be off by a steady amount. Several of its conversations can show that, where one alone cannot.
import { maxBy } from "es-toolkit";
import type { Claim } from "./claims.ts";
import { THRESHOLD, TIME } from "./weights.ts";

export function isSameOffset(one: number | undefined, other: number | undefined): boolean {
  return one !== undefined && other !== undefined && Math.abs(one - other) <= TIME.sameOffset;
}

/** The offset of the clock that one conversation shows: that of its best claim with nothing but the time against it. */
export function findShownClockOffset(claims: Claim[]): number | undefined {
  const sound = claims.filter(({ soundAtOffset, score }) => soundAtOffset !== undefined && score >= THRESHOLD.certain);
  return maxBy(sound, ({ score }) => score)?.soundAtOffset;
}

/** The offset that most of a source's conversations show, if there is one. */
export function findAgreedClockOffset(offsets: number[]): number | undefined {
  const median = offsets.toSorted((one, other) => one - other)[Math.floor(offsets.length / 2)];
  const agreeing = offsets.filter((offset) => isSameOffset(offset, median)).length;
  return agreeing >= THRESHOLD.witnessesOfClock && agreeing > offsets.length / 2 ? median : undefined;
}

/** Lifts the doubt from each claim whose time is off by the clock's `offset`, if the conversation shows that offset. */
export function allowForClock(claims: Claim[], offset: number | undefined): Claim[] {
  if (!isSameOffset(findShownClockOffset(claims), offset)) return claims;
  return claims.map((claim) => (isSameOffset(claim.soundAtOffset, offset) ? { ...claim, doubt: undefined } : claim));
}
