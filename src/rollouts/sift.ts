// Finds the few lines of a rollout that say what it is about, and leaves all the others unparsed.

import { imprint, innerKeysOf } from "../shared/imprint.ts";
import type { NativeTurn } from "../shared/native-session.ts";
import type { Header } from "./header-facts.ts";
import { CALL_MARK, MARKS } from "./line-marks.ts";
import { readRecord } from "./read-record.ts";
import type { RolloutRecord } from "./record.ts";
import { promptImprints, typedRequestIn } from "./turn-boundaries.ts";

const NEWLINE = 0x0a;

type Found<Kind> = Extract<RolloutRecord, { kind: Kind }> & { end: number };

export type SiftOptions = { onlyFirstPrompt: boolean; callsPerTurn: number };

function lineAround(bytes: Buffer, at: number): { start: number; end: number } {
  return { start: bytes.lastIndexOf(NEWLINE, at) + 1, end: bytes.indexOf(NEWLINE, at) + 1 || bytes.length };
}

function findFirst<Kind extends RolloutRecord["kind"]>(
  bytes: Buffer,
  mark: Buffer,
  kind: Kind,
  from: number,
): Found<Kind> | undefined {
  for (let at = bytes.indexOf(mark, from); at !== -1; ) {
    const { start, end } = lineAround(bytes, at);
    const record = readRecord(bytes.subarray(start, end), false, false);
    if (record.kind === kind) return { ...record, end } as Found<Kind>;
    at = bytes.indexOf(mark, end);
  }
  return undefined;
}

/** A turn's first answer and its last. */
function siftReplies(turn: Buffer, mark: Buffer): string[] {
  const first = findFirst(turn, mark, "reply", 0);
  if (!first) return [];
  const lastMark = turn.lastIndexOf(mark);
  const last = lastMark < first.end ? undefined : findFirst(turn, mark, "reply", lastMark);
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

/** `body` is what follows the header. It gives no turn for a file that is not the plain case, and has to be read line by line. */
export function siftTurns(header: Header, body: Buffer, { onlyFirstPrompt, callsPerTurn }: SiftOptions): NativeTurn[] {
  const marks = MARKS[header.format];
  if (!marks || header.base) return [];
  const turns: NativeTurn[] = [];
  let prompt = findFirst(body, marks.prompt, "prompt", 0);
  while (prompt) {
    const next: typeof prompt | undefined = onlyFirstPrompt
      ? undefined
      : findFirst(body, marks.prompt, "prompt", prompt.end);
    const rest = body.subarray(prompt.end, onlyFirstPrompt ? prompt.end : next?.end);
    turns.push({
      prompts: promptImprints(prompt.text),
      innerKeys: turns.length === 0 ? innerKeysOf(typedRequestIn(prompt.text)) : undefined,
      time: prompt.time,
      replies: siftReplies(rest, marks.reply),
      callIds: siftCallIds(rest, callsPerTurn),
      isCutShort: false,
    });
    prompt = next;
  }
  return turns;
}
