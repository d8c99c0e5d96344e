// Finds the few sessions worth aligning with a conversation, in time that does not grow with the number of "hi"s.
import { uniqBy } from "es-toolkit";
import type { NativeSession } from "../shared/native-session.ts";
import type { OutlineTurn } from "../sources/outline.ts";
import { type Prepared, uniqueCallIds, type WeighedTurn } from "./subject.ts";
import { SEARCH, THRESHOLD, TIME } from "./weights.ts";

/** Something that a turn holds, and when. A turn with no time has 0. */
export type TurnKey = { key: string; time: number };
export type Filed = { sessionId: string; time: number };

/** The sessions under each of their `keysOfSession`, by time and then by id. */
export type TurnIndex = {
  earliest(key: string, limit: number): Filed[];
  /** The last `limit` before `time`, and the first `limit` from it on. */
  around(key: string, time: number, limit: number): Filed[];
};

export const promptKey = (prompt: string): string => `prompt ${prompt}`;
const openingKey = (prompt: string): string => `opening ${prompt}`;
const replyKey = (prompt: string, reply: string): string => `reply ${prompt}\n${reply}`;

function callKeys(turn: { callIds: string[] }): string[] {
  return uniqueCallIds(turn)
    .slice(0, SEARCH.callsPerTurn)
    .map((id) => `call ${id}`);
}

function timed(keys: string[], time: number | null): TurnKey[] {
  return keys.map((key) => ({ key, time: time ?? 0 }));
}

export function identityOf({ key, time }: TurnKey): string {
  return `${time} ${key}`;
}

function distinct(keys: TurnKey[]): TurnKey[] {
  return uniqBy(keys, identityOf);
}

export function keysOfSession({ turns }: NativeSession): TurnKey[] {
  const keys = turns.flatMap((turn, index) => {
    // Hosts keep a turn's first answer, its last, or all of them.
    const replies = [...turn.replies.slice(0, 1), ...turn.replies.slice(-1)];
    const byText = turn.prompts.flatMap((prompt) => [
      promptKey(prompt),
      ...(index === 0 ? [openingKey(prompt)] : []),
      ...replies.map((reply) => replyKey(prompt, reply)),
    ]);
    return timed([...byText, ...callKeys(turn)], turn.time);
  });
  return distinct(keys);
}

/** Every key that a conversation's lookup may ask for. */
export function keysOfSubject(turns: OutlineTurn[]): TurnKey[] {
  const keys = turns.flatMap((turn) => {
    const { prompt, replies, time } = turn;
    return timed(
      [promptKey(prompt), openingKey(prompt), ...replies.map((reply) => replyKey(prompt, reply)), ...callKeys(turn)],
      time,
    );
  });
  return distinct(keys);
}

/** All the sessions under a key, unless there are too many to align. */
function allUnder(index: TurnIndex, key: string): Filed[] | undefined {
  const filed = index.earliest(key, SEARCH.sessionsPerKey + 1);
  return filed.length <= SEARCH.sessionsPerKey ? filed : undefined;
}

function narrowed(index: TurnIndex, key: string, { time }: WeighedTurn, wantsSamples: boolean): Filed[] {
  const all = allUnder(index, key);
  if (all) return all;
  // The samples stand for all the others, so that a match among many look-alikes still has its rivals.
  const samples = wantsSamples ? index.earliest(key, SEARCH.samplesOfCommonKey) : [];
  if (time === null) return samples;
  const nearest = index.around(key, time, SEARCH.sessionsPerKey);
  return [...samples, ...nearest.filter((filed) => Math.abs(filed.time - time) <= TIME.near)];
}

function byText(index: TurnIndex, turn: WeighedTurn): Filed[] {
  const { prompt, replies } = turn;
  const all = allUnder(index, promptKey(prompt));
  if (all) return all;
  const isDistinctive = turn.weight >= THRESHOLD.distinctive;
  const key = isDistinctive ? promptKey(prompt) : openingKey(prompt);
  return [
    ...narrowed(index, key, turn, isDistinctive || replies.length === 0),
    ...replies.flatMap((reply) => narrowed(index, replyKey(prompt, reply), turn, true)),
  ];
}

export function sessionIdsFor(subject: Prepared, index: TurnIndex): string[] {
  const filed = subject.turns.flatMap((turn) => [
    ...byText(index, turn),
    ...callKeys(turn).flatMap((key) => narrowed(index, key, turn, true)),
  ]);
  return [...new Set([...subject.pinned, ...filed.map(({ sessionId }) => sessionId)])];
}

/** The times of the host turns whose lookup can be changed by a session that is, or would be, filed under a key. */
export function timesReached(index: TurnIndex, sessionId: string, { key, time }: TurnKey): [number, number] {
  const filed = index.earliest(key, SEARCH.sessionsPerKey + 1);
  const isSample = filed.slice(0, SEARCH.samplesOfCommonKey).some((each) => each.sessionId === sessionId);
  const reachesAll = filed.length <= SEARCH.sessionsPerKey || isSample;
  return reachesAll ? [0, Number.MAX_SAFE_INTEGER] : [time - TIME.near, time + TIME.near];
}
