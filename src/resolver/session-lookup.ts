// Finds the few sessions worth aligning with a conversation, in time that does not grow with the number of "hi"s.
import { memoize, uniq, uniqBy } from "es-toolkit";
import { sortedIndexBy } from "es-toolkit/compat";
import { endKeysOf, keyOf, wholeKeyOf } from "../shared/imprint.ts";
import { mayBeLegacySource, type NativeSession, type NativeTurn } from "../shared/native-session.ts";
import { workspaceKey } from "../shared/workspace-path.ts";
import type { OutlineTurn } from "../sources/outline.ts";
import { tellingCallIds } from "./call-ids.ts";
import { pointsFor } from "./likeness.ts";
import { type Prepared, settledIds, type WeighedTurn } from "./subject.ts";
import { SEARCH, THRESHOLD, TIME } from "./weights.ts";

/** Something that a turn holds, and when. A turn with no time has 0. */
export type TurnKey = {
  key: string;
  time: number;
  /** For a key that no conversation is filed under: the key of those that look it up, in the session's workspace. */
  soughtBy?: string;
};
export type Filed = { sessionId: string; time: number };

export type TurnIndex = {
  /** The turns that have this among their `keysOfSession`, by time and then by session. */
  filedUnder(key: string): Filed[];
  /** How many conversations hold the key, counted up to `limit`. */
  conversations(key: string, limit: number): number;
};

/** `crowded` are the turns at whose very time more look-alikes lie than were fetched. */
export type Lookup = { sessionIds: string[]; isSampled: boolean; crowded: Set<number> };

export const promptKey = (key: string): string => `prompt ${key}`;
export const answerKey = (key: string): string => `answer ${key}`;
export const callKey = (id: string): string => `call ${id}`;
const openingKey = (workspace: string, prompt: string, answer = ""): string =>
  `opening ${workspace}\n${prompt}\n${answer}`;

function callKeys(turn: { callIds: string[] }): string[] {
  return uniq(tellingCallIds(turn)).slice(0, SEARCH.callsPerTurn).map(callKey);
}

/** They find a session's first turn where a host has changed both its prompt and its answer. */
export function hintKeys(prompt: string, answers: string[]): string[] {
  return [...endKeysOf(prompt).map(promptKey), ...answers.slice(-1).flatMap(endKeysOf).map(answerKey)];
}

function minuteKeys(times: number[]): string[] {
  return uniq(times.map((time) => `began ${Math.floor(time / TIME.close)}`));
}

function hintKeysOfSession([first]: NativeTurn[]): TurnKey[] {
  if (!first) return [];
  const minutes = minuteKeys(first.time === null ? [] : [first.time]);
  return timed([...hintKeys(first.prompts[0] ?? "", first.replies), ...minutes], first.time);
}

function hintKeysOfTurn({ prompt, replies, time }: OutlineTurn): string[] {
  return [...hintKeys(prompt, replies), ...minuteKeys(time === null ? [] : [time - TIME.exact, time + TIME.slowStart])];
}

function timed(keys: string[], time: number | null): TurnKey[] {
  return keys.map((key) => ({ key, time: time ?? 0 }));
}

export function identityOf({ key, time }: TurnKey): string {
  return `${time} ${key}`;
}

/** Hosts keep a turn's first answer, its last, or all of them. */
function keptAnswers({ replies }: NativeTurn): string[] {
  return uniq([...replies.slice(0, 1), ...replies.slice(-1)].map(wholeKeyOf));
}

/** They tell a session from the many that say the same in other workspaces, or were answered otherwise. */
function openingKeys({ cwd, turns: [first] }: Pick<NativeSession, "cwd" | "turns">): TurnKey[] {
  if (cwd === null || !first) return [];
  const [workspace, prompt] = [workspaceKey(cwd), keyOf(first.prompts[0] ?? "")];
  return [undefined, ...keptAnswers(first)].map((answer) => ({
    key: openingKey(workspace, prompt, answer),
    time: first.time ?? 0,
    soughtBy: answer === undefined ? promptKey(prompt) : answerKey(answer),
  }));
}

export function keysOfSession(session: Pick<NativeSession, "cwd" | "source" | "turns">): TurnKey[] {
  const keys = session.turns.flatMap((turn) => {
    const prompts = [...turn.prompts.map(keyOf), ...(turn.innerKeys ?? [])];
    return timed([...uniq(prompts).map(promptKey), ...keptAnswers(turn).map(answerKey), ...callKeys(turn)], turn.time);
  });
  const hints = mayBeLegacySource(session.source) ? hintKeysOfSession(session.turns) : [];
  return [...keys, ...openingKeys(session), ...hints];
}

/** Every key on which a conversation's lookup, or the count of its texts, may depend. */
export function keysOfSubject(turns: OutlineTurn[]): TurnKey[] {
  const keys = turns.flatMap((turn) => {
    const answers = turn.replies.map((reply) => answerKey(wholeKeyOf(reply)));
    return timed([promptKey(keyOf(turn.prompt)), ...answers, ...callKeys(turn), ...hintKeysOfTurn(turn)], turn.time);
  });
  return uniqBy(keys, identityOf);
}

/** Each session once, however many of its turns are filed. */
export function earliestSessions(filed: Filed[], limit: number): string[] {
  const ids = new Set<string>();
  for (const { sessionId } of filed) {
    if (ids.add(sessionId).size === limit) break;
  }
  return [...ids];
}

/** The last few turns before `time`, and the first few from it on. */
function turnsAround(filed: Filed[], time: number): Filed[] {
  const at = sortedIndexBy(filed, { sessionId: "", time }, (each) => each.time);
  return filed.slice(Math.max(0, at - SEARCH.nearestPerSide), at + SEARCH.nearestPerSide);
}

class Search {
  readonly found = new Set<string>();
  readonly crowded = new Set<number>();
  isSampled = false;
  readonly #subject: Prepared;
  readonly #index: TurnIndex;
  /** Adds all the sessions under a key and gives true, or else gives the first few. */
  readonly #takeAll: (key: string) => true | string[];

  constructor(subject: Prepared, index: TurnIndex) {
    this.#subject = subject;
    this.#index = index;
    this.#takeAll = memoize((key: string) => {
      const ids = earliestSessions(index.filedUnder(key), SEARCH.sessionsPerKey + 1);
      if (ids.length > SEARCH.sessionsPerKey) return ids.slice(0, SEARCH.samplesOfCommonKey);
      this.#add(ids);
      return true;
    });
  }

  forTurn(turn: WeighedTurn): void {
    for (const key of callKeys(turn)) this.#narrow(key, turn);
    const isCommon = !this.#narrow(promptKey(turn.key), turn);
    // An answer finds a session whose prompt the host has kept in another form.
    const answers = turn.answers.filter(({ size }) => isCommon || pointsFor(size) >= THRESHOLD.distinctive);
    const answerKeys = answers.map(({ imprint }) => answerKey(wholeKeyOf(imprint)));
    for (const key of answerKeys) this.#narrow(key, turn);
    if (!this.#isAnyFiled([promptKey(turn.key), ...answerKeys])) this.#followHints(turn);
    if (!isCommon) return;
    for (const workspace of this.#subject.workspaces) {
      if (this.#narrow(openingKey(workspace, turn.key), turn, answers.length === 0)) continue;
      for (const { imprint } of answers) this.#narrow(openingKey(workspace, turn.key, wholeKeyOf(imprint)), turn, true);
    }
  }

  #isAnyFiled(keys: string[]): boolean {
    return keys.some((key) => this.#index.filedUnder(key).length > 0);
  }

  /** A hint that many sessions share is followed only to those of the turn's own time. */
  #followHints(turn: WeighedTurn): void {
    const { time } = turn;
    const isOnTime = (filed: Filed): boolean => time !== null && Math.abs(filed.time - time) <= TIME.slowStart;
    for (const filed of hintKeysOfTurn(turn).map((key) => this.#index.filedUnder(key))) {
      const followed = filed.length <= SEARCH.sessionsPerKey ? filed : turnsAround(filed, time ?? 0).filter(isOnTime);
      this.#add(followed.map(({ sessionId }) => sessionId));
    }
  }

  /** Takes all the sessions under a key and says so, or else those nearest in time. No key `isNarrowest` is left to try. */
  #narrow(key: string, { index, time }: WeighedTurn, isNarrowest = false): boolean {
    const samples = this.#takeAll(key);
    if (samples === true) return true;
    const nearest = time === null ? [] : turnsAround(this.#index.filedUnder(key), time);
    const within = (span: number): Filed[] => nearest.filter((filed) => Math.abs(filed.time - (time ?? 0)) <= span);
    this.#add(within(isNarrowest ? TIME.near : TIME.close).map(({ sessionId }) => sessionId));
    if (!isNarrowest) return false;
    this.isSampled = true;
    // They stand for all the others, so that a conversation among many look-alikes is ambiguous and not missing.
    if (within(TIME.exact).length === 0) this.#add(samples);
    const atOnce = uniq(within(TIME.exact).map(({ sessionId }) => sessionId));
    if (atOnce.length >= SEARCH.nearestPerSide) this.crowded.add(index);
    return false;
  }

  #add(sessionIds: string[]): void {
    for (const id of sessionIds) this.found.add(id);
  }
}

export function lookUpSessions(subject: Prepared, index: TurnIndex): Lookup {
  const search = new Search(subject, index);
  // Where the host has named a turn's session, no other can hold it.
  for (const turn of subject.turns) if (turn.sessionId === undefined) search.forTurn(turn);
  const sessionIds = uniq([...settledIds(subject), ...search.found]).filter((id) => !subject.rejected.includes(id));
  return { sessionIds, isSampled: search.isSampled, crowded: search.crowded };
}

/** The times of the host turns whose lookup can be changed by a session that is, or would be, among `filed` at `times`. */
export function timesReached(filed: Filed[], sessionId: string, times: number[]): [number, number] {
  const ids = earliestSessions(filed, SEARCH.sessionsPerKey + 1);
  const reachesAll = ids.length <= SEARCH.sessionsPerKey || ids.slice(0, SEARCH.samplesOfCommonKey).includes(sessionId);
  if (reachesAll) return [0, Number.MAX_SAFE_INTEGER];
  const sorted = times.toSorted((one, other) => one - other);
  return [(sorted[0] ?? 0) - TIME.near, (sorted.at(-1) ?? 0) + TIME.near];
}
