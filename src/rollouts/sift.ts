// Finds a rollout's prompts, answers and call ids by searching its bytes, and parses only the lines that hold them.

import { imprint, innerKeysOf } from "../shared/imprint.ts";
import type { NativeTurn } from "../shared/native-session.ts";
import type { Header } from "./header-facts.ts";
import { CALL_MARK, MARKS } from "./line-marks.ts";
import { readRecord } from "./read-record.ts";
import type { RolloutRecord } from "./record.ts";
import { promptImprints, typedRequestIn } from "./turn-boundaries.ts";

const NEWLINE = 0x0a;

/** A record, and the offset at which its line ends. */
type Found<Kind> = Extract<RolloutRecord, { kind: Kind }> & { end: number };

type SiftOptions = { onlyFirstPrompt: boolean; callsPerTurn: number };

function lineAround(bytes: Buffer, at: number): { start: number; end: number } {
  return { start: bytes.lastIndexOf(NEWLINE, at) + 1, end: bytes.indexOf(NEWLINE, at) + 1 || bytes.length };
}

function findFirst<Kind extends RolloutRecord["kind"]>(
  bytes: Buffer,
  needle: Buffer,
  kind: Kind,
  from: number,
): Found<Kind> | undefined {
  for (let at = bytes.indexOf(needle, from); at !== -1; ) {
    const { start, end } = lineAround(bytes, at);
    const record = readRecord(bytes.subarray(start, end), false, false);
    if (record.kind === kind) return { ...record, end } as Found<Kind>;
    at = bytes.indexOf(needle, end);
  }
  return undefined;
}

/** Gives the imprints of a turn's first answer and its last. */
function siftReplies(turn: Buffer, needle: Buffer): string[] {
  const first = findFirst(turn, needle, "reply", 0);
  if (!first) return [];
  const lastNeedleAt = turn.lastIndexOf(needle);
  const last = lastNeedleAt < first.end ? undefined : findFirst(turn, needle, "reply", lastNeedleAt);
  return (last ? [first, last] : [first]).map(({ text }) => imprint(text)).filter(Boolean);
}

function siftCallIds(turn: Buffer, limit: number): string[] {
  const callIds: string[] = [];
  for (let from = 0; callIds.length < limit; ) {
    const call = findFirst(turn, CALL_MARK, "call", from);
    if (!call) break;
    if (call.callId !== null) callIds.push(call.callId);
    from = call.end;
  }
  return callIds;
}

/**
 * Finds the turns in `body`, the bytes after the header. It gives none for a bare or a reverted rollout, which has to
 * be read line by line.
 */
export function siftTurns(header: Header, body: Buffer, { onlyFirstPrompt, callsPerTurn }: SiftOptions): NativeTurn[] {
  const needles = MARKS[header.format];
  if (!needles || header.base) return [];
  const turns: NativeTurn[] = [];
  let prompt = findFirst(body, needles.prompt, "prompt", 0);
  while (prompt) {
    const next: typeof prompt | undefined = onlyFirstPrompt
      ? undefined
      : findFirst(body, needles.prompt, "prompt", prompt.end);
    const rest = body.subarray(prompt.end, onlyFirstPrompt ? prompt.end : next?.end);
    turns.push({
      prompts: promptImprints(prompt.text),
      innerKeys: turns.length === 0 ? innerKeysOf(typedRequestIn(prompt.text)) : undefined,
      time: prompt.time,
      replies: siftReplies(rest, needles.reply),
      callIds: siftCallIds(rest, callsPerTurn),
      isCutShort: false,
    });
    prompt = next;
  }
  return turns;
}
