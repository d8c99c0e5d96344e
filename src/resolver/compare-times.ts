// Judges how well the time that a host stored for a prompt agrees with the time that Codex recorded.
import { isCoarseTime, type PreparedSubject } from "./subject.ts";
import { TIME, WEIGHT } from "./weights.ts";

/**
 * `retried`: the prompt arrived when the host would have sent a slow first turn again. `zone`: a missing time zone, or
 * a date with no time, explains the difference. The others go by distance: see `TIME` in `weights.ts`.
 */
export type TimeVerdict = "exact" | "close" | "retried" | "near" | "zone" | "off" | "far" | "unknown";

export const TIME_POINTS: Record<TimeVerdict, number> = {
  exact: WEIGHT.timeExact,
  close: WEIGHT.timeClose,
  retried: WEIGHT.timeRetried,
  near: WEIGHT.timeNear,
  zone: 0,
  off: WEIGHT.timeOff,
  far: WEIGHT.timeFar,
  unknown: 0,
};

export function isRetryDelay({ retryDelays }: PreparedSubject, delay: number): boolean {
  return retryDelays.some((expected) => Math.abs(delay - expected) <= TIME.retrySlack);
}

function judgeByExactClock(subject: PreparedSubject, offset: number, isOpening: boolean): TimeVerdict {
  const distance = Math.abs(offset);
  if (distance <= TIME.exact) return "exact";
  if (distance <= TIME.close) return "close";
  if (isOpening && isRetryDelay(subject, offset)) return "retried";
  return distance <= TIME.near ? "off" : "far";
}

function judgeByLooseClock(hostTime: number, offset: number): TimeVerdict {
  const distance = Math.abs(offset);
  if (distance <= TIME.exact && !isCoarseTime(hostTime)) return "exact";
  if (distance <= TIME.near) return "near";
  if (distance > TIME.zoneError) return "far";
  const fromZoneStep = Math.min(distance % TIME.zoneStep, TIME.zoneStep - (distance % TIME.zoneStep));
  return fromZoneStep <= TIME.close || hostTime % TIME.zoneStep === 0 ? "zone" : "off";
}

/** `offset` is the native time minus the host's. `isOpening` is true for a session's first turn. */
export function compareTimes(
  subject: PreparedSubject,
  hostTime: number,
  offset: number,
  isOpening: boolean,
): TimeVerdict {
  const verdict =
    subject.clock === "exact" ? judgeByExactClock(subject, offset, isOpening) : judgeByLooseClock(hostTime, offset);
  if (!subject.isStampedAlike || (verdict !== "off" && verdict !== "far")) return verdict;
  // A time that all turns share is the conversation's start, or some time after its end. It says only that no session
  // of the conversation began long after it.
  return isOpening && offset > TIME.zoneError ? "far" : "unknown";
}
