import { memoize, uniq } from "es-toolkit";
import { sessionsNamedBy } from "../shared/conversation.ts";
import { keyOf } from "../shared/imprint.ts";
import type { NativeSession, NativeTurn } from "../shared/native-session.ts";
import { sketchHead } from "../shared/text-sketch.ts";
import type { Outline, OutlineTurn } from "../sources/outline.ts";
import { tellingCallIds } from "./call-ids.ts";
import { fullTextOf, pointsFor, type Text, textOf } from "./likeness.ts";
import { THRESHOLD, TIME, WEIGHT } from "./weights.ts";
import type { Habits } from "./wording/compare.ts";
import { limitShownBy } from "./wording/cuts.ts";

/** What the user has decided about a conversation's sessions. It outranks all inference. */
export type Rulings = {
  /** Sessions that the user confirmed or a migration froze, newest decision first. */
  pinned: string[];
  rejected: string[];
};

/** A conversation to resolve. */
export type Subject = Pick<Outline, "conversationId" | "source" | "origin" | "model" | "turns" | "acp"> &
  Rulings & {
    /** `exact` if its host stamped each prompt on the machine that ran Codex. Any other clock may be anything. */
    clock: "exact" | "loose";
    /** If its host sent a slow first turn again, how long after the first attempt each began. */
    retryDelays: number[];
    /** Keys of its workspace: as stored, with links resolved, and as its host also spells it. */
    workspaces: string[];
    /** The name of its workspace, if no other folder has that name. */
    uniqueFolderName: string | null;
  };

export type WeighedTurn = OutlineTurn & {
  index: number;
  key: string;
  text: Text;
  answers: Text[];
  weight: number;
  /** What skipping every turn before it costs, and how many runtimes began up to it. */
  skipPointsBefore: number;
  restartsSoFar: number;
};

/** A subject with what every comparison needs worked out once. */
export type Prepared = Omit<Subject, "turns"> & {
  turns: WeighedTurn[];
  byPrompt: Map<string, WeighedTurn[]>;
  byAnswer: Map<string, WeighedTurn[]>;
  byCallId: Map<string, WeighedTurn>;
  hasDistinctivePrompt: boolean;
  isStampedAlike: boolean;
  habits: Habits;
  /** The sessions that its host says it ran in, less those that the user has rejected. */
  named: string[];
};

/** A native turn with what every comparison needs. */
export type Said = { prompts: Text[]; promptKeys: string[]; answers: Text[]; answerKeys: string[] };

function textsOf(imprints: string[], fullTexts: string[] | undefined): Text[] {
  return fullTexts ? fullTexts.map(fullTextOf) : imprints.map((imprint) => textOf(imprint));
}

const saidIn = memoize(
  ({ prompts, innerKeys = [], replies, wording }: NativeTurn): Said => ({
    prompts: textsOf(prompts, wording?.prompts),
    promptKeys: [...prompts.map(keyOf), ...innerKeys],
    answers: textsOf(replies, wording?.replies),
    answerKeys: replies.map(keyOf),
  }),
  { cache: new WeakMap<NativeTurn, Said>() as Map<NativeTurn, Said> },
);

export function saidOf(turn: NativeTurn): Said {
  return saidIn(turn);
}

export const answerKeysOf: (session: NativeSession) => Set<string> = memoize(
  ({ turns }: NativeSession) => new Set(turns.flatMap((turn) => saidOf(turn).answerKeys)),
  { cache: new WeakMap<NativeSession, Set<string>>() as Map<NativeSession, Set<string>> },
);

export function isCoarse(time: number): boolean {
  return time % TIME.close === 0;
}

function weighed(turns: OutlineTurn[]): WeighedTurn[] {
  let [skipPoints, restartsSoFar] = [0, 0];
  return turns.map((turn, index) => {
    const skipPointsBefore = skipPoints;
    skipPoints += turn.replies.length > 0 ? WEIGHT.skippedTurn : WEIGHT.skippedUnansweredTurn;
    restartsSoFar += Number(turn.startsRuntime);
    const text = textOf(turn.prompt, turn.wording?.prompts[0]);
    const answers = textsOf(turn.replies, turn.wording?.replies);
    const texts = { key: keyOf(turn.prompt), text, answers, weight: pointsFor(text.size) };
    return { ...turn, ...texts, index, skipPointsBefore, restartsSoFar };
  });
}

/** A date alone is the same for every turn too, but it is the right day. */
function isStampedAlike(turns: OutlineTurn[]): boolean {
  const first = turns[0]?.time ?? null;
  if (turns.length < 2 || first === null || first % TIME.zoneStep === 0) return false;
  return turns.every(({ time }) => time !== null && Math.abs(time - first) <= TIME.alike);
}

function habitsOf(turns: WeighedTurn[]): Habits {
  const knownOf = ({ full, imprint }: Text): string => full ?? sketchHead(imprint);
  const prompts = turns.map(({ text }) => knownOf(text));
  const answers = turns.flatMap((turn) => turn.answers.map(knownOf));
  const all = [...prompts, ...answers];
  const isWorded = turns.some(({ wording }) => wording);
  return {
    limits: isWorded ? [prompts, answers, all].flatMap((texts) => limitShownBy(texts) ?? []) : [],
    isLowerCased: !all.some((text) => /\p{Lu}/u.test(text)),
    hasNoSigns: !all.some((text) => /[\p{P}\p{S}]/u.test(text)),
  };
}

export function prepare(subject: Subject): Prepared {
  const turns = weighed(subject.turns);
  const answered = turns.flatMap((turn) => uniq(turn.replies.map(keyOf)).map((key) => ({ key, turn })));
  const byAnswer = [...Map.groupBy(answered, ({ key }) => key)].map(
    ([key, each]) => [key, each.map(({ turn }) => turn)] as const,
  );
  const isAllowed = (id: string): boolean => !subject.rejected.includes(id);
  return {
    ...subject,
    turns,
    pinned: subject.pinned.filter(isAllowed),
    named: sessionsNamedBy(subject).filter(isAllowed),
    byPrompt: Map.groupBy(turns, (turn) => turn.key),
    byAnswer: new Map(byAnswer),
    byCallId: new Map(turns.flatMap((turn) => tellingCallIds(turn).map((id) => [id, turn] as const))),
    hasDistinctivePrompt: turns.some((turn) => turn.weight >= THRESHOLD.distinctive),
    isStampedAlike: isStampedAlike(turns),
    habits: habitsOf(turns),
  };
}

/** Strongest first: the user's word, and then the host's. */
export function settledIds({ pinned, named }: Prepared): string[] {
  return uniq([...pinned, ...named]);
}
