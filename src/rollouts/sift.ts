// Finds a rollout's prompts, answers and call ids by searching its bytes, and parses only the lines that hold them.

import { imprint, toInnerKeys } from "../shared/imprint.ts";
import type { NativeTurn } from "../shared/native-session.ts";
import { CALL_NEEDLE, MESSAGE_NEEDLES } from "./line-patterns.ts";
import { parseRolloutLine } from "./read-record.ts";
import type { RolloutRecord } from "./record.ts";
import type { RolloutHeader } from "./rollout-header.ts";
import { extractTypedRequest, promptImprints } from "./turn-boundaries.ts";

const NEWLINE_BYTE = 0x0a;

/** A record, and the offset at which its line ends. */
type SiftedRecord<Kind> = Extract<RolloutRecord, { kind: Kind }> & { end: number };

type SiftOptions = { onlyFirstPrompt: boolean; callsPerTurn: number };

function lineAround(bytes: Buffer, at: number): { start: number; end: number } {
  return { start: bytes.lastIndexOf(NEWLINE_BYTE, at) + 1, end: bytes.indexOf(NEWLINE_BYTE, at) + 1 || bytes.length };
}

function findFirstRecord<Kind extends RolloutRecord["kind"]>(
  bytes: Buffer,
  needle: Buffer,
  kind: Kind,
  from: number,
): SiftedRecord<Kind> | undefined {
  for (let at = bytes.indexOf(needle, from); at !== -1; ) {
    const { start, end } = lineAround(bytes, at);
    const record = parseRolloutLine(bytes.subarray(start, end), false, false);
    if (record.kind === kind) return { ...record, end } as SiftedRecord<Kind>;
    at = bytes.indexOf(needle, end);
  }
  return undefined;
}

/** Gives the imprints of a turn's first answer and its last. */
function siftReplies(turn: Buffer, needle: Buffer): string[] {
  const first = findFirstRecord(turn, needle, "reply", 0);
  if (!first) return [];
  const lastNeedleAt = turn.lastIndexOf(needle);
  const last = lastNeedleAt < first.end ? undefined : findFirstRecord(turn, needle, "reply", lastNeedleAt);
  return (last ? [first, last] : [first]).map(({ text }) => imprint(text)).filter(Boolean);
}

function siftCallIds(turn: Buffer, limit: number): string[] {
  const callIds: string[] = [];
  for (let from = 0; callIds.length < limit; ) {
    const call = findFirstRecord(turn, CALL_NEEDLE, "call", from);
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
export function siftTurns(
  header: RolloutHeader,
  body: Buffer,
  { onlyFirstPrompt, callsPerTurn }: SiftOptions,
): NativeTurn[] {
  const needles = MESSAGE_NEEDLES[header.format];
  if (!needles || header.base) return [];
  const turns: NativeTurn[] = [];
  let prompt = findFirstRecord(body, needles.prompt, "prompt", 0);
  while (prompt) {
    const next: typeof prompt | undefined = onlyFirstPrompt
      ? undefined
      : findFirstRecord(body, needles.prompt, "prompt", prompt.end);
    const rest = body.subarray(prompt.end, onlyFirstPrompt ? prompt.end : next?.end);
    turns.push({
      prompts: promptImprints(prompt.text),
      innerKeys: turns.length === 0 ? toInnerKeys(extractTypedRequest(prompt.text)) : undefined,
      time: prompt.time,
      replies: siftReplies(rest, needles.reply),
      callIds: siftCallIds(rest, callsPerTurn),
      isCutShort: false,
    });
    prompt = next;
  }
  return turns;
}
