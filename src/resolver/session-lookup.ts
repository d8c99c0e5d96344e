import type { NativeSession } from "../shared/native-session.ts";
import { type Prepared, uniqueCallIds, type WeighedTurn } from "./subject.ts";
import { SEARCH, THRESHOLD, TIME } from "./weights.ts";

type Entry = { session: NativeSession; time: number; replies: string[]; isOpening: boolean };

function nearestInTime(entries: Entry[], time: number): Entry[] {
  let [low, high] = [0, entries.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((entries[middle] as Entry).time < time) low = middle + 1;
    else high = middle;
  }
  const around = entries.slice(Math.max(0, low - SEARCH.sessionsPerKey), low + SEARCH.sessionsPerKey);
  return around.filter((entry) => Math.abs(entry.time - time) <= TIME.near);
}

function narrow(entries: Entry[], { time }: WeighedTurn, wantsSamples: boolean): Entry[] {
  if (entries.length <= SEARCH.sessionsPerKey) return entries;
  // The samples stand for all the others, so that a match among many look-alikes still has its rivals.
  const samples = wantsSamples ? entries.slice(0, SEARCH.samplesOfCommonKey) : [];
  return time === null ? samples : [...samples, ...nearestInTime(entries, time)];
}

function append<Key>(lists: Map<Key, Entry[]>, key: Key, entry: Entry): void {
  const list = lists.get(key);
  if (list) list.push(entry);
  else lists.set(key, [entry]);
}

/** Finds the few sessions worth aligning with a conversation, in time that does not grow with the number of "hi"s. */
export class SessionLookup {
  readonly #byId = new Map<string, NativeSession>();
  readonly #byPrompt = new Map<string, Entry[]>();
  readonly #byCallId = new Map<string, Entry[]>();
  readonly #common = new Map<string, { openings: Entry[]; byReply: Map<string, Entry[]> }>();

  constructor(sessions: NativeSession[], subjects: Prepared[]) {
    const prompts = new Set(subjects.flatMap((subject) => [...subject.byPrompt.keys()]));
    const callIds = new Set(subjects.flatMap((subject) => [...subject.byCallId.keys()]));
    for (const session of sessions) {
      this.#byId.set(session.id, session);
      for (const [index, turn] of session.turns.entries()) {
        const entry = { session, time: turn.time ?? 0, replies: turn.replies, isOpening: index === 0 };
        for (const prompt of turn.prompts) if (prompts.has(prompt)) append(this.#byPrompt, prompt, entry);
        for (const id of turn.callIds) if (callIds.has(id)) append(this.#byCallId, id, entry);
      }
    }
    for (const entries of [...this.#byPrompt.values(), ...this.#byCallId.values()]) {
      entries.sort((a, b) => a.time - b.time || (a.session.id < b.session.id ? -1 : 1));
    }
  }

  sessionsFor(subject: Prepared): Set<NativeSession> {
    const found = new Set(subject.pinned.flatMap((id) => this.#byId.get(id) ?? []));
    for (const turn of subject.turns) {
      const byCall = uniqueCallIds(turn).flatMap((id) => narrow(this.#byCallId.get(id) ?? [], turn, true));
      for (const { session } of [...this.#byText(turn), ...byCall]) found.add(session);
    }
    return found;
  }

  #byText(turn: WeighedTurn): Entry[] {
    const entries = this.#byPrompt.get(turn.prompt) ?? [];
    if (entries.length <= SEARCH.sessionsPerKey) return entries;
    const { openings, byReply } = this.#splitCommon(turn.prompt, entries);
    const isDistinctive = turn.weight >= THRESHOLD.distinctive;
    return [
      ...narrow(isDistinctive ? entries : openings, turn, isDistinctive || turn.replies.length === 0),
      ...turn.replies.flatMap((reply) => narrow(byReply.get(reply) ?? [], turn, true)),
    ];
  }

  #splitCommon(prompt: string, entries: Entry[]): { openings: Entry[]; byReply: Map<string, Entry[]> } {
    let split = this.#common.get(prompt);
    if (!split) {
      split = { openings: entries.filter((entry) => entry.isOpening), byReply: new Map() };
      for (const entry of entries) for (const reply of entry.replies) append(split.byReply, reply, entry);
      this.#common.set(prompt, split);
    }
    return split;
  }
}
