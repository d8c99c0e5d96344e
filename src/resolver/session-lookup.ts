// Finds the few sessions that are worth aligning with a conversation. The time that this takes does not grow with the
// number of sessions that share a common prompt, such as "hi".
import { memoize, uniq, uniqBy } from "es-toolkit";
import { sortedIndexBy } from "es-toolkit/compat";
import { toEndKeys, toStartKey, toWholeTextKey } from "../shared/imprint.ts";
import { mayBeLegacySource, type NativeSession, type NativeTurn } from "../shared/native-session.ts";
import { workspaceKey } from "../shared/workspace-path.ts";
import type { OutlineTurn } from "../sources/outline.ts";
import { identifyingCallIds } from "./call-ids.ts";
import { pointsForSize } from "./likeness.ts";
import { type PreparedSubject, settledSessionIds, type WeighedTurn } from "./subject.ts";
import { SEARCH, THRESHOLD, TIME } from "./weights.ts";

/** A key for something that a turn holds, such as its prompt, with the turn's time. A turn with no time has 0. */
export type TurnKey = {
  key: string;
  time: number;
  /**
   * Set for a key that only sessions are filed under. The conversations that would look it up are those in the
   * session's workspace that have the key `soughtBy`.
   */
  soughtBy?: string;
};
export type FiledTurn = { sessionId: string; time: number };

export type TurnIndex = {
  /** Gives the turns of all sessions that have this key, ordered by time and then by session. */
  filedUnder(key: string): FiledTurn[];
  /** Counts the conversations that have this key, up to `limit`. */
  conversations(key: string, limit: number): number;
};

/**
 * `isSampled` is true if more sessions look alike than were fetched. `crowded` has the indexes of the turns for which
 * that is so even at their exact time, which therefore proves nothing.
 */
export type SessionLookup = { sessionIds: string[]; isSampled: boolean; crowded: Set<number> };

export const promptKey = (key: string): string => `prompt ${key}`;
export const answerKey = (key: string): string => `answer ${key}`;
export const callKey = (id: string): string => `call ${id}`;
const openingKey = (workspace: string, prompt: string, answer = ""): string =>
  `opening ${workspace}\n${prompt}\n${answer}`;

function callKeys(turn: { callIds: string[] }): string[] {
  return uniq(identifyingCallIds(turn)).slice(0, SEARCH.callsPerTurn).map(callKey);
}

/**
 * The keys of the two ends of a prompt and of its last answer. They find a session's first turn where a host has
 * changed both texts.
 */
export function hintKeys(prompt: string, answers: string[]): string[] {
  return [...toEndKeys(prompt).map(promptKey), ...answers.slice(-1).flatMap(toEndKeys).map(answerKey)];
}

function minuteKeys(times: number[]): string[] {
  return uniq(times.map((time) => `began ${Math.floor(time / TIME.close)}`));
}

function hintKeysOfSession([first]: NativeTurn[]): TurnKey[] {
  if (!first) return [];
  const minutes = minuteKeys(first.time === null ? [] : [first.time]);
  return toTimedKeys([...hintKeys(first.prompts[0] ?? "", first.replies), ...minutes], first.time);
}

function hintKeysOfTurn({ prompt, replies, time }: OutlineTurn): string[] {
  return [...hintKeys(prompt, replies), ...minuteKeys(time === null ? [] : [time - TIME.exact, time + TIME.slowStart])];
}

function toTimedKeys(keys: string[], time: number | null): TurnKey[] {
  return keys.map((key) => ({ key, time: time ?? 0 }));
}

export function turnKeyIdentity({ key, time }: TurnKey): string {
  return `${time} ${key}`;
}

/** The keys of a turn's first and last answers. Hosts keep the first, the last, or all of them. */
function firstAndLastAnswerKeys({ replies }: NativeTurn): string[] {
  return uniq([...replies.slice(0, 1), ...replies.slice(-1)].map(toWholeTextKey));
}

/**
 * Keys that join the first prompt with the workspace and the answer. They tell a session from the many that begin with
 * the same prompt in other workspaces, or were answered otherwise.
 */
function openingKeys({ cwd, turns: [first] }: Pick<NativeSession, "cwd" | "turns">): TurnKey[] {
  if (cwd === null || !first) return [];
  const [workspace, prompt] = [workspaceKey(cwd), toStartKey(first.prompts[0] ?? "")];
  return [undefined, ...firstAndLastAnswerKeys(first)].map((answer) => ({
    key: openingKey(workspace, prompt, answer),
    time: first.time ?? 0,
    soughtBy: answer === undefined ? promptKey(prompt) : answerKey(answer),
  }));
}

export function keysOfSession(session: Pick<NativeSession, "cwd" | "source" | "turns">): TurnKey[] {
  const keys = session.turns.flatMap((turn) => {
    const prompts = [...turn.prompts.map(toStartKey), ...(turn.innerKeys ?? [])];
    return toTimedKeys(
      [...uniq(prompts).map(promptKey), ...firstAndLastAnswerKeys(turn).map(answerKey), ...callKeys(turn)],
      turn.time,
    );
  });
  const hints = mayBeLegacySource(session.source) ? hintKeysOfSession(session.turns) : [];
  return [...keys, ...openingKeys(session), ...hints];
}

/** Lists every key on which a conversation's lookup, or the count of its texts, may depend. */
export function keysOfSubject(turns: OutlineTurn[]): TurnKey[] {
  const keys = turns.flatMap((turn) => {
    const answers = turn.replies.map((reply) => answerKey(toWholeTextKey(reply)));
    return toTimedKeys(
      [promptKey(toStartKey(turn.prompt)), ...answers, ...callKeys(turn), ...hintKeysOfTurn(turn)],
      turn.time,
    );
  });
  return uniqBy(keys, turnKeyIdentity);
}

/** The ids of the first `limit` sessions, each once, however many of its turns are filed. */
export function earliestSessions(filed: FiledTurn[], limit: number): string[] {
  const ids = new Set<string>();
  for (const { sessionId } of filed) {
    if (ids.add(sessionId).size === limit) break;
  }
  return [...ids];
}

/** The last few turns before `time`, and the first few from it on. */
function turnsAround(filed: FiledTurn[], time: number): FiledTurn[] {
  const at = sortedIndexBy(filed, { sessionId: "", time }, (each) => each.time);
  return filed.slice(Math.max(0, at - SEARCH.nearestPerSide), at + SEARCH.nearestPerSide);
}

class SessionSearch {
  readonly found = new Set<string>();
  readonly crowded = new Set<number>();
  isSampled = false;
  readonly #subject: PreparedSubject;
  readonly #index: TurnIndex;
  /** Adds all the sessions under a key and gives true. If they are too many, it adds none and gives a few samples. */
  readonly #takeAll: (key: string) => true | string[];

  constructor(subject: PreparedSubject, index: TurnIndex) {
    this.#subject = subject;
    this.#index = index;
    this.#takeAll = memoize((key: string) => {
      const ids = earliestSessions(index.filedUnder(key), SEARCH.sessionsPerKey + 1);
      if (ids.length > SEARCH.sessionsPerKey) return ids.slice(0, SEARCH.samplesOfCommonKey);
      this.#add(ids);
      return true;
    });
  }

  addSessionsForTurn(turn: WeighedTurn): void {
    for (const key of callKeys(turn)) this.#addSessionsUnder(key, turn);
    const isCommon = !this.#addSessionsUnder(promptKey(turn.key), turn);
    // An answer finds a session whose prompt the host has kept in another form.
    const answers = turn.answers.filter(({ size }) => isCommon || pointsForSize(size) >= THRESHOLD.distinctive);
    const answerKeys = answers.map(({ imprint }) => answerKey(toWholeTextKey(imprint)));
    for (const key of answerKeys) this.#addSessionsUnder(key, turn);
    if (!this.#isAnyFiled([promptKey(turn.key), ...answerKeys])) this.#followHints(turn);
    if (!isCommon) return;
    for (const workspace of this.#subject.workspaces) {
      if (this.#addSessionsUnder(openingKey(workspace, turn.key), turn, answers.length === 0)) continue;
      for (const { imprint } of answers)
        this.#addSessionsUnder(openingKey(workspace, turn.key, toWholeTextKey(imprint)), turn, true);
    }
  }

  #isAnyFiled(keys: string[]): boolean {
    return keys.some((key) => this.#index.filedUnder(key).length > 0);
  }

  /** A hint that many sessions share is followed only to those of the turn's own time. */
  #followHints(turn: WeighedTurn): void {
    const { time } = turn;
    const isOnTime = (filed: FiledTurn): boolean => time !== null && Math.abs(filed.time - time) <= TIME.slowStart;
    for (const filed of hintKeysOfTurn(turn).map((key) => this.#index.filedUnder(key))) {
      const followed = filed.length <= SEARCH.sessionsPerKey ? filed : turnsAround(filed, time ?? 0).filter(isOnTime);
      this.#add(followed.map(({ sessionId }) => sessionId));
    }
  }

  /**
   * Adds all the sessions under a key and gives true. If they are too many, it adds those nearest in time and gives
   * false. `isNarrowest` means that no more specific key is left to try.
   */
  #addSessionsUnder(key: string, { index, time }: WeighedTurn, isNarrowest = false): boolean {
    const samples = this.#takeAll(key);
    if (samples === true) return true;
    const nearest = time === null ? [] : turnsAround(this.#index.filedUnder(key), time);
    const within = (span: number): FiledTurn[] => nearest.filter((filed) => Math.abs(filed.time - (time ?? 0)) <= span);
    this.#add(within(isNarrowest ? TIME.near : TIME.close).map(({ sessionId }) => sessionId));
    if (!isNarrowest) return false;
    this.isSampled = true;
    // The samples represent all the others, so that a conversation among many look-alikes is ambiguous, not missing.
    if (within(TIME.exact).length === 0) this.#add(samples);
    const atOnce = uniq(within(TIME.exact).map(({ sessionId }) => sessionId));
    if (atOnce.length >= SEARCH.nearestPerSide) this.crowded.add(index);
    return false;
  }

  #add(sessionIds: string[]): void {
    for (const id of sessionIds) this.found.add(id);
  }
}

export function lookUpSessions(subject: PreparedSubject, index: TurnIndex): SessionLookup {
  const search = new SessionSearch(subject, index);
  // Where the host has named a turn's session, no other session can hold that turn.
  for (const turn of subject.turns) if (turn.sessionId === undefined) search.addSessionsForTurn(turn);
  const sessionIds = uniq([...settledSessionIds(subject), ...search.found]).filter(
    (id) => !subject.rejected.includes(id),
  );
  return { sessionIds, isSampled: search.isSampled, crowded: search.crowded };
}

/**
 * Finds the range of times in which a host turn's lookup can be changed by a session that is, or would be, among
 * `filed` at these `times`. The index resolves again only the conversations with a turn in that range.
 */
export function findAffectedTimeRange(filed: FiledTurn[], sessionId: string, times: number[]): [number, number] {
  const ids = earliestSessions(filed, SEARCH.sessionsPerKey + 1);
  const reachesAll = ids.length <= SEARCH.sessionsPerKey || ids.slice(0, SEARCH.samplesOfCommonKey).includes(sessionId);
  if (reachesAll) return [0, Number.MAX_SAFE_INTEGER];
  const sorted = times.toSorted((one, other) => one - other);
  return [(sorted[0] ?? 0) - TIME.near, (sorted.at(-1) ?? 0) + TIME.near];
}
