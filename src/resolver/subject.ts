// A subject is a conversation to resolve. This prepares it, and a session's turns, for being compared many times.
import { memoize, uniq } from "es-toolkit";
import { listNamedSessions } from "../shared/conversation.ts";
import { toStartKey } from "../shared/imprint.ts";
import type { NativeSession, NativeTurn } from "../shared/native-session.ts";
import { sketchHead } from "../shared/text-sketch.ts";
import type { Outline, OutlineTurn } from "../sources/outline.ts";
import { identifyingCallIds } from "./call-ids.ts";
import { type ComparableText, pointsForSize, toComparableFullText, toComparableText } from "./likeness.ts";
import { THRESHOLD, TIME, WEIGHT } from "./weights.ts";
import type { HostHabits } from "./wording/compare.ts";
import { findShownLengthLimit } from "./wording/cuts.ts";

/** What the user has decided about a conversation's sessions. It outranks all inference. */
export type Rulings = {
  /** The sessions that the user confirmed or a migration froze, newest decision first. */
  pinned: string[];
  rejected: string[];
};

/** A conversation to resolve. */
export type Subject = Pick<Outline, "conversationId" | "source" | "origin" | "model" | "turns" | "acp"> &
  Rulings & {
    /**
     * `exact` if the host stamped each prompt on the machine that ran Codex. A `loose` clock may be off by any amount.
     */
    clock: "exact" | "loose";
    /** If the host sends a slow first turn again, how long after the first attempt each retry begins. */
    retryDelays: number[];
    /** The keys of the workspace: as stored, with symbolic links resolved, and as the host also spells it. */
    workspaces: string[];
    /** The name of the workspace's folder, if no other folder has that name. */
    uniqueFolderName: string | null;
  };

/** A host turn with its texts ready to be compared. */
export type WeighedTurn = OutlineTurn & {
  index: number;
  /** The key of the prompt. */
  key: string;
  text: ComparableText;
  answers: ComparableText[];
  /** The points that the prompt is worth if a session has it too. */
  weight: number;
  /** The points that it costs to skip every turn before this one. */
  skipPointsBefore: number;
  /** How many runtimes began up to and including this turn. */
  restartsSoFar: number;
};

/** A subject with what every comparison needs worked out once. */
export type PreparedSubject = Omit<Subject, "turns"> & {
  turns: WeighedTurn[];
  byPrompt: Map<string, WeighedTurn[]>;
  byAnswer: Map<string, WeighedTurn[]>;
  byCallId: Map<string, WeighedTurn>;
  hasDistinctivePrompt: boolean;
  /** All turns have the same time, which is therefore that of an export and says little. */
  isStampedAlike: boolean;
  habits: HostHabits;
  /** The sessions that the host says the conversation ran in, less those that the user has rejected. */
  named: string[];
};

/** A native turn's texts and their keys, ready to be compared. */
export type ComparableTurn = {
  prompts: ComparableText[];
  promptKeys: string[];
  answers: ComparableText[];
  answerKeys: string[];
};

function toComparableTexts(imprints: string[], fullTexts: string[] | undefined): ComparableText[] {
  return fullTexts ? fullTexts.map(toComparableFullText) : imprints.map((imprint) => toComparableText(imprint));
}

/** Memoizes weakly, so that the sessions of a large scan can be freed together with what was worked out for them. */
function memoizeWeakly<Key extends object, Value>(compute: (key: Key) => Value): (key: Key) => Value {
  return memoize(compute, { cache: new WeakMap<Key, Value>() as Map<Key, Value> });
}

export const toComparableTurn: (turn: NativeTurn) => ComparableTurn = memoizeWeakly(
  ({ prompts, innerKeys = [], replies, wording }) => ({
    prompts: toComparableTexts(prompts, wording?.prompts),
    promptKeys: [...prompts.map(toStartKey), ...innerKeys],
    answers: toComparableTexts(replies, wording?.replies),
    answerKeys: replies.map(toStartKey),
  }),
);

export const answerKeysOf: (session: NativeSession) => Set<string> = memoizeWeakly(
  ({ turns }) => new Set(turns.flatMap((turn) => toComparableTurn(turn).answerKeys)),
);

/** Whether a time is a whole minute, and so has probably been rounded. */
export function isCoarseTime(time: number): boolean {
  return time % TIME.close === 0;
}

function weighHostTurns(turns: OutlineTurn[]): WeighedTurn[] {
  let [skipPoints, restartsSoFar] = [0, 0];
  return turns.map((turn, index) => {
    const skipPointsBefore = skipPoints;
    skipPoints += turn.replies.length > 0 ? WEIGHT.skippedTurn : WEIGHT.skippedUnansweredTurn;
    restartsSoFar += Number(turn.startsRuntime);
    const text = toComparableText(turn.prompt, turn.wording?.prompts[0]);
    const answers = toComparableTexts(turn.replies, turn.wording?.replies);
    const texts = { key: toStartKey(turn.prompt), text, answers, weight: pointsForSize(text.size) };
    return { ...turn, ...texts, index, skipPointsBefore, restartsSoFar };
  });
}

/** Whether all turns were given one time. A date with no time does not count, because it is at least the right day. */
function isStampedAlike(turns: OutlineTurn[]): boolean {
  const first = turns[0]?.time ?? null;
  if (turns.length < 2 || first === null || first % TIME.zoneStep === 0) return false;
  return turns.every(({ time }) => time !== null && Math.abs(time - first) <= TIME.alike);
}

function detectHostHabits(turns: WeighedTurn[]): HostHabits {
  const knownText = ({ full, imprint }: ComparableText): string => full ?? sketchHead(imprint);
  const prompts = turns.map(({ text }) => knownText(text));
  const answers = turns.flatMap((turn) => turn.answers.map(knownText));
  const all = [...prompts, ...answers];
  const isWorded = turns.some(({ wording }) => wording);
  return {
    limits: isWorded ? [prompts, answers, all].flatMap((texts) => findShownLengthLimit(texts) ?? []) : [],
    isLowerCased: !all.some((text) => /\p{Lu}/u.test(text)),
    hasNoSigns: !all.some((text) => /[\p{P}\p{S}]/u.test(text)),
  };
}

export function prepareSubject(subject: Subject): PreparedSubject {
  const turns = weighHostTurns(subject.turns);
  const answered = turns.flatMap((turn) => uniq(turn.replies.map(toStartKey)).map((key) => ({ key, turn })));
  const byAnswer = [...Map.groupBy(answered, ({ key }) => key)].map(
    ([key, each]) => [key, each.map(({ turn }) => turn)] as const,
  );
  const isAllowed = (id: string): boolean => !subject.rejected.includes(id);
  return {
    ...subject,
    turns,
    pinned: subject.pinned.filter(isAllowed),
    named: listNamedSessions(subject).filter(isAllowed),
    byPrompt: Map.groupBy(turns, (turn) => turn.key),
    byAnswer: new Map(byAnswer),
    byCallId: new Map(turns.flatMap((turn) => identifyingCallIds(turn).map((id) => [id, turn] as const))),
    hasDistinctivePrompt: turns.some((turn) => turn.weight >= THRESHOLD.distinctive),
    isStampedAlike: isStampedAlike(turns),
    habits: detectHostHabits(turns),
  };
}

/** Lists the sessions that need no inference, strongest first: those of the user's word, and then the host's. */
export function settledSessionIds({ pinned, named }: PreparedSubject): string[] {
  return uniq([...pinned, ...named]);
}
