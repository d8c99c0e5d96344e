import type { NativeTurn } from "../shared/native-session.ts";
import { sketchHead } from "../shared/text-sketch.ts";
import { distinctiveness } from "./distinctiveness.ts";
import { type Prepared, uniqueCallIds, type WeighedTurn } from "./subject.ts";
import { TIME, WEIGHT } from "./weights.ts";

const SHORTEST_EXCERPT = 12;

export type ReplyVerdict = "equal" | "similar" | "differs" | "missing" | "unknown";
export type TimeVerdict = "exact" | "close" | "retried" | "near" | "zone" | "off" | "far" | "unknown";

/** A host turn and a native turn that could be the same one, and what speaks for and against that. */
export type Pair = {
  host: WeighedTurn;
  native: number;
  hasSamePrompt: boolean;
  reply: ReplyVerdict;
  replyPoints: number;
  calls: "shared" | "differ" | "unknown";
  time: TimeVerdict;
  /** Native time minus host time. */
  offset: number | null;
  timePoints: number;
  /** All but the points for time, which the previous turn can raise. */
  points: number;
};

function letters(sketched: string): string {
  return sketchHead(sketched).replace(/[\s\p{P}\p{S}]/gu, "");
}

/** Hosts cut replies, join them and strip their markup. Returns the shorter text if one holds the other. */
function sharedText(host: string, native: string): string | undefined {
  const [short, long] = host.length <= native.length ? [host, native] : [native, host];
  const [part, whole] = [letters(short), letters(long)];
  const holds =
    whole.startsWith(part) || part.startsWith(whole) || (part.length >= SHORTEST_EXCERPT && whole.includes(part));
  return holds ? short : undefined;
}

function compareReplies(host: WeighedTurn, native: NativeTurn): [ReplyVerdict, number] {
  if (host.replies.length === 0) return ["unknown", 0];
  if (native.replies.length === 0) {
    return native.isCutShort ? ["unknown", WEIGHT.replyCutShort] : ["missing", WEIGHT.replyMissing];
  }
  const equal = host.replies.filter((reply) => native.replies.includes(reply));
  if (equal.length > 0) return ["equal", WEIGHT.replyEqual + Math.max(...equal.map(distinctiveness))];
  const shared = host.replies.flatMap((reply) => native.replies.flatMap((other) => sharedText(reply, other) ?? []));
  if (shared.length > 0) {
    return ["similar", Math.min(WEIGHT.mostForSimilarReply, Math.max(...shared.map(distinctiveness)))];
  }
  return ["differs", WEIGHT.replyDiffers];
}

function compareCalls(host: WeighedTurn, native: NativeTurn): Pair["calls"] {
  const ids = uniqueCallIds(host);
  if (ids.some((id) => native.callIds.includes(id))) return "shared";
  return ids.length > 0 && native.callIds.length > 0 ? "differ" : "unknown";
}

export function repliesAgree({ reply }: Pair): boolean {
  return reply === "equal" || reply === "similar";
}

export function isCoarse(time: number): boolean {
  return time % TIME.close === 0;
}

export function isRetryDelay({ retryDelays }: Prepared, delay: number): boolean {
  return retryDelays.some((expected) => Math.abs(delay - expected) <= TIME.retrySlack);
}

function compareTimes(subject: Prepared, hostTime: number, offset: number, isOpening: boolean): TimeVerdict {
  const distance = Math.abs(offset);
  if (subject.clock === "exact") {
    if (distance <= TIME.exact) return "exact";
    if (distance <= TIME.close) return "close";
    if (isOpening && isRetryDelay(subject, offset)) return "retried";
    return distance <= TIME.near ? "off" : "far";
  }
  if (distance <= TIME.exact && !isCoarse(hostTime)) return "exact";
  if (distance <= TIME.near) return "near";
  if (distance > TIME.zoneError) return "far";
  const fromZoneStep = Math.min(distance % TIME.zoneStep, TIME.zoneStep - (distance % TIME.zoneStep));
  return fromZoneStep <= TIME.close || hostTime % TIME.zoneStep === 0 ? "zone" : "off";
}

const TIME_POINTS: Record<TimeVerdict, number> = {
  exact: WEIGHT.timeExact,
  close: WEIGHT.timeClose,
  retried: WEIGHT.timeRetried,
  near: WEIGHT.timeNear,
  zone: 0,
  off: WEIGHT.timeOff,
  far: WEIGHT.timeFar,
  unknown: 0,
};
const CALL_POINTS: Record<Pair["calls"], number> = {
  shared: WEIGHT.callIdShared,
  differ: WEIGHT.callIdsDiffer,
  unknown: 0,
};

export function compareTurns(subject: Prepared, host: WeighedTurn, turn: NativeTurn, native: number): Pair {
  const offset = host.time === null || turn.time === null ? null : turn.time - host.time;
  const time = offset === null ? "unknown" : compareTimes(subject, host.time ?? 0, offset, native === 0);
  let [reply, replyPoints] = compareReplies(host, turn);
  let calls = compareCalls(host, turn);
  // The attempt that timed out went on running, and the host may have stored its words and calls instead.
  if (time === "retried" && host.timeouts > 0) {
    if (reply === "differs") [reply, replyPoints] = ["unknown", 0];
    if (calls === "differ") calls = "unknown";
  }
  const hasSamePrompt = turn.prompts.includes(host.prompt);
  const promptPoints = hasSamePrompt ? host.weight / (subject.byPrompt.get(host.prompt)?.length ?? 1) : 0;
  // A clock that is merely off is forgiven when the answer is the same.
  const timePoints = time === "off" && reply === "equal" ? 0 : TIME_POINTS[time];
  const points = promptPoints + replyPoints + CALL_POINTS[calls];
  return { host, native, hasSamePrompt, reply, replyPoints, calls, time, offset, timePoints, points };
}
