// One session of a conversation as the planner sees it, built from the summary of its rollout.
import { range, sumBy } from "es-toolkit";
import type { Loss } from "../protocol/schemas.ts";
import { SEARCH } from "../resolver/weights.ts";
import { type RolloutReading, summaryOfReading } from "../rollouts/reading.ts";
import type { SavedSettings } from "../rollouts/record.ts";
import { computeResumedContext, type ResumedContext } from "../rollouts/resumed-context.ts";
import type { RolloutFile } from "../rollouts/rollout-files.ts";
import type { RolloutHeader } from "../rollouts/rollout-header.ts";
import type { RolloutPart } from "../rollouts/rollout-lines.ts";
import type { ItemsSize } from "../rollouts/size.ts";
import type { Compaction, RecordedFailure, RolloutSummary, SummaryTurn } from "../rollouts/summary.ts";
import type { Policy } from "../shared/permissions/policy.ts";
import type { ResolvedLink } from "../shared/resolution.ts";
import { markOfImprint, type TurnIdentity } from "../shared/shown-turns.ts";
import { isStandIn } from "../shared/stand-in.ts";
import type { LinkEnd } from "../store/migrations.ts";
import { indexAfterFirstTurns, toFirstTurns } from "./first-turns.ts";
import { findTokenScale, lastRecordedTokens } from "./token-scale.ts";

/** Some versions of Codex show a reviewer's prompt twice. */
const PROMPTS_PER_REVIEW = 2;

/** The byte offsets between which one of the conversation's legacy turns lies in a link. */
type HeldTurn = { turn: number; from: number; until: number };

/**
 * A run of a link's lines that is copied, shortened or left out as one. `turn` is a native turn's index, or -1 before
 * the first turn. `lost` counts the unreadable records in it that the model would have seen.
 */
export type Piece = {
  from: number;
  until: number;
  turn: number;
  size: ItemsSize;
  lost: number;
  compaction?: Compaction;
};

/** A native turn that was not rolled back. */
export type LiveTurn = TurnIdentity & {
  index: number;
  /** The offset of the piece that holds its prompt. */
  start: number;
  /** The number of the legacy turn that this native turn holds, or null if it holds none. */
  held: number | null;
  /** The prompt is in the model's history, and is not only displayed. */
  isInModel: boolean;
  isAnswered: boolean;
  /** The turn failed before the model had said or done anything. */
  failedAtOnce?: true;
  /** The host shows an answer to this turn, but the rollout ends before that answer. */
  lacksAnswer: boolean;
  /** The turn's version of Codex recorded no task events, by which a fork finds a turn. */
  lacksTask: boolean;
  /** The imprints of each way to read the prompt. Null unless loading the session is sure to replay the prompt. */
  prompts: string[] | null;
};

/**
 * All that planning, stitching and replaying need to know of one link. It is plain data, because the index stores it as
 * JSON and passes it between processes.
 */
export type ChainLink = {
  id: string;
  file: RolloutFile;
  parts: RolloutPart[];
  header: RolloutHeader;
  /** The provider on which the last turn ran. */
  provider: string | null;
  /**
   * The only provider on which Codex resumes the session, if any. Tools that relabel sessions make it differ from
   * `provider`.
   */
  resumesOn: string | null;
  isTooLarge: boolean;
  startedAt: number | null;
  end: LinkEnd;
  /** The file goes on past `end` with turns that are not this conversation's, so only a copy can be migrated. */
  isCut: boolean;
  /** Another conversation has taken this session over. */
  isTaken: boolean;
  /** The session's last task has not ended. */
  isMidTask: boolean;
  held: HeldTurn[];
  /** How many of the conversation's legacy turns reached the model in this session, and were not rolled back. */
  turns: number;
  /** How many of those `turns` the model has together with their answers. */
  turnsInContext: number;
  liveTurns: LiveTurn[];
  /** The index of the first native turn that can be a later turn: one made after the legacy turns, in any program. */
  laterFrom: number;
  /** How many legacy turns the conversation had when it was migrated to this session, if that is on record. */
  migratedAfter: number | null;
  /** When the conversation was migrated to this session, if that is on record. */
  migratedAt: number | null;
  /** The most prompts that a replay of this link can show. */
  mostPromptsShown: number;
  pieces: Piece[];
  /** The factor by which the pieces' estimated sizes are multiplied, to agree with the count that Codex recorded. */
  scale: number;
  /** The count of tokens with which Codex would resume the session. */
  recordedTokens: number;
  model: string | null;
  /** The compaction hash of the model that ran the last turn which was not rolled back. */
  compHash: string | null;
  /** The policy of the last legacy turn. */
  policy: Policy | null;
  /** The policy of the last turn, legacy or later. */
  newestPolicy: Policy | null;
  /** The policy of the last turn that the service did not refuse at once. */
  ranPolicy: Policy | null;
  /** For a fork of a copy, the losses of that copy. */
  inheritedLosses?: Loss[];
  /** This link as it was before `withoutResent` took out the prompts that were sent again. It is never stored. */
  asRefused?: ChainLink;
  saved: SavedSettings | null;
  /** An older Codex has added lines in the legacy format to this paginated file, so today's cannot resume it. */
  hasUnnumberedLines: boolean;
  /** The turns that have failed since the model last answered. */
  failures: RecordedFailure[];
  /** The ids of the processes that may still write to the session. They are looked up afresh for each plan. */
  holders: number[];
  /** Codex would look for the file in a place where it no longer is. This is looked up afresh for each plan. */
  isMisfiled: boolean;
  /** Codex holds an unfinished goal for the session, which no copy gets. This is looked up afresh for each plan. */
  hasGoal?: boolean;
};

export type RolloutWithReading = { file: RolloutFile; reading: RolloutReading };

/** What the store and the other conversations say about a link, which its rollout cannot tell. */
export type LinkCircumstances = Pick<ChainLink, "isTaken" | "laterFrom" | "migratedAfter" | "migratedAt"> & {
  /** Where the link ended when another conversation took the session over. */
  frozenEnd?: LinkEnd;
  /** The first native turn that is another conversation's, if a copy of this one went on in the same session. */
  foreignFrom?: number;
  /** Gives the imprints of the answers that the host shows for a turn. */
  answersOf: (turn: number) => string[];
};

/** Finds the offset of a stored end. Its `bytes` cannot be trusted once Codex has rewritten the file. */
function findFrozenOffset(summary: RolloutSummary, end: LinkEnd): number {
  const next = indexAfterFirstTurns(end, summary.turns);
  const nextTurn = summary.turns[next]?.start ?? summary.offset;
  const lastTurn = summary.turns[next - 1]?.start ?? 0;
  const isSameFile = end.format === summary.header.format && end.bytes > lastTurn;
  return isSameFile ? Math.min(end.bytes, nextTurn) : nextTurn;
}

/**
 * Whether the rollout ends before the answer that the host shows for a turn. A file that was cut at the end of a line
 * shows no damage, so only the host's answer tells that there was more.
 */
function endsBeforeShownAnswer(index: number, summary: RolloutSummary, shownAt: (native: number) => string[]): boolean {
  const turn = summary.turns[index] as SummaryTurn;
  const answer = shownAt(index).at(-1);
  if (answer === undefined || turn.wasAborted || turn.isReview) return false;
  // Some hosts store an answer under a later prompt, which may itself have failed.
  const isLateAnswerOf = (native: number): boolean =>
    Boolean(summary.turns[native]?.replies.includes(answer)) && !shownAt(native).includes(answer);
  if (range(index - SEARCH.lateTurns, index).some(isLateAnswerOf)) return false;
  const breaksOffInToolCall = summary.isMidTurn && turn === summary.turns.at(-1);
  return turn.modelReplies === 0 || (breaksOffInToolCall && (summary.isTorn || !turn.replies.includes(answer)));
}

function buildLiveTurns(
  summary: RolloutSummary,
  context: ResumedContext,
  link: ResolvedLink,
  { answersOf }: LinkCircumstances,
): LiveTurn[] {
  const heldAt = new Map(link.pairs.map(([turn, native]) => [native, turn]));
  const shownAt = (native: number): string[] => {
    const held = heldAt.get(native);
    return held === undefined ? [] : answersOf(held);
  };
  return [...context.turns].map((index) => {
    const turn = summary.turns[index] as SummaryTurn;
    const held = heldAt.get(index) ?? null;
    return {
      index,
      mark: markOfImprint(turn.prompts[0] ?? ""),
      time: turn.time,
      start: turn.start,
      held,
      isInModel: turn.isInModel,
      isAnswered: turn.modelReplies > 0,
      failedAtOnce: turn.failedAtOnce,
      lacksAnswer: endsBeforeShownAnswer(index, summary, shownAt),
      lacksTask: turn.taskStart === 0,
      prompts: turn.isDisplayed && !turn.isReview && !turn.mayBeHidden ? turn.prompts : null,
    };
  });
}

/** Whether the model has a turn with its answer. `summarisedBy` is the link's last compaction that is in force. */
export function isKnownToModel(turn: LiveTurn, summarisedBy: Pick<Piece, "from" | "compaction"> | undefined): boolean {
  // A rollback that reaches into a rebuilt history removes the summary first, and so all the turns behind it.
  if (summarisedBy && turn.start < summarisedBy.from) return summarisedBy.compaction?.cuts === undefined;
  return turn.isInModel && !turn.lacksAnswer;
}

/**
 * Whether a turn's policy says what the conversation was allowed. A quoted turn never ran, and a turn in a stand-in was
 * read-only just for want of a folder.
 */
function hasMeaningfulPolicy({ isInModel, policy }: SummaryTurn): boolean {
  return !isStandIn(policy?.cwd) && (isInModel || policy !== null);
}

export function rolloutToChainLink(
  link: ResolvedLink,
  { file, reading }: RolloutWithReading,
  situation: LinkCircumstances,
): ChainLink {
  const summary = summaryOfReading(reading);
  const { frozenEnd, foreignFrom, isTaken, laterFrom, migratedAfter, migratedAt } = situation;
  const ownEnd = foreignFrom === undefined ? summary.offset : (summary.turns[foreignFrom]?.start ?? summary.offset);
  const context = computeResumedContext(
    summary,
    Math.min(ownEnd, frozenEnd ? findFrozenOffset(summary, frozenEnd) : summary.offset),
  );
  const { until } = context;
  const startOf = (native: number): number => Math.min(until, summary.turns[native]?.start ?? until);
  const pairs = link.pairs.filter(([, native]) => startOf(native) < until);
  const turnsBeforeEnd = summary.turns.filter((turn) => turn.start < until);
  const liveTurns = buildLiveTurns(summary, context, link, situation);
  const pieces = context.spans.map(({ start, end, turn, size, lost, compaction }): Piece => {
    return { from: start, until: end, turn, size, lost, compaction };
  });
  const legacyTurns = liveTurns.filter(({ held }) => held !== null);
  const lastCompaction = pieces.findLast(({ compaction }) => compaction);
  return {
    id: link.id,
    file,
    parts: reading.parts,
    header: summary.header,
    provider: summary.provider,
    resumesOn: summary.header.format === "paginated" ? summary.provider : summary.header.provider,
    isTooLarge: reading.isTooLarge,
    startedAt: summary.turns[0]?.time ?? null,
    end: { id: link.id, bytes: until, ...toFirstTurns(turnsBeforeEnd), format: summary.header.format },
    isCut: summary.spans.some((span) => span.start >= until),
    isTaken,
    isMidTask: summary.task?.isOpen ?? false,
    held: pairs.map(([turn, native]) => ({ turn, from: startOf(native), until: startOf(native + 1) })),
    turns: legacyTurns.filter((turn) => turn.isInModel || turn.start < context.compactedAt).length,
    turnsInContext: legacyTurns.filter((turn) => isKnownToModel(turn, lastCompaction)).length,
    liveTurns,
    laterFrom,
    migratedAfter,
    migratedAt,
    mostPromptsShown: sumBy(turnsBeforeEnd, ({ isReview }) => (isReview ? PROMPTS_PER_REVIEW : 1)),
    pieces,
    scale: findTokenScale(context),
    recordedTokens: lastRecordedTokens(context),
    model: turnsBeforeEnd.at(-1)?.model ?? null,
    compHash: summary.turns[liveTurns.at(-1)?.index ?? -1]?.compHash ?? null,
    // Turns made elsewhere since then do not widen what the conversation itself was allowed.
    policy: summary.turns[pairs.at(-1)?.[1] ?? -1]?.policy ?? null,
    newestPolicy: turnsBeforeEnd.findLast(hasMeaningfulPolicy)?.policy ?? null,
    ranPolicy: turnsBeforeEnd.findLast((turn) => hasMeaningfulPolicy(turn) && !turn.failedAtOnce)?.policy ?? null,
    saved: summary.saved,
    hasUnnumberedLines: summary.hasUnnumberedLines,
    failures: until < summary.offset ? [] : summary.failures,
    holders: [],
    isMisfiled: false,
  };
}

/** Builds the link for a session that holds no legacy turn, and counts only for its turns from `laterFrom` on. */
export function rolloutToLaterLink(
  id: string,
  rollout: RolloutWithReading,
  since: Pick<ChainLink, "laterFrom" | "migratedAfter" | "migratedAt">,
): ChainLink {
  return rolloutToChainLink({ id, pairs: [] }, rollout, { ...since, isTaken: false, answersOf: () => [] });
}

export function isLaterTurn({ laterFrom }: ChainLink, nativeTurn: number): boolean {
  return nativeTurn >= laterFrom;
}

/** The turns that were made in a link after the conversation's legacy turns, in any program. */
export function laterTurnsOf(link: ChainLink): LiveTurn[] {
  return link.liveTurns.filter(({ index, held }) => held === null && isLaterTurn(link, index));
}

/** Whether a fork has lost its parent's file. The fork's own file goes on from that, so Codex cannot load it. */
export function lacksParentFile({ header, parts }: ChainLink): boolean {
  return Boolean(header.base) && parts.length === 1;
}
