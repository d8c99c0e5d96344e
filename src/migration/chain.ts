import { clamp, range, sumBy } from "es-toolkit";
import type { Loss } from "../protocol/schemas.ts";
import { SEARCH } from "../resolver/weights.ts";
import { type Context, contextOf, type LiveSpan } from "../rollouts/context.ts";
import type { Header } from "../rollouts/header-facts.ts";
import { type Reading, summaryOf } from "../rollouts/reading.ts";
import type { SavedSettings } from "../rollouts/record.ts";
import type { RolloutFile } from "../rollouts/rollout-files.ts";
import type { RolloutPart } from "../rollouts/rollout-lines.ts";
import { type Size, toolTokens } from "../rollouts/size.ts";
import type { Compaction, Failure, RolloutSummary, SummaryTurn } from "../rollouts/summary.ts";
import type { Policy } from "../shared/permissions/policy.ts";
import type { Link } from "../shared/resolution.ts";
import { markOf, type TurnIdentity } from "../shared/shown-turns.ts";
import { isStandIn } from "../shared/stand-in.ts";
import type { LinkEnd } from "../store/migrations.ts";
import { firstTurnsOf, indexAfter } from "./first-turns.ts";
import { OVERHEAD_TOKENS } from "./fit.ts";

/** A token is at least a byte, and seldom more than eight. A recorded count outside that is not of this text. */
const PLAUSIBLE_SCALE = { least: 0.5, most: 4 };
/** The limits that Codex has had on a tool's output. */
const OUTPUT_LIMITS = { least: 2500, most: 12_000 };
/** Some versions show a reviewer's prompt twice. */
const PROMPTS_PER_REVIEW = 2;

/** Where one of the conversation's turns lies in a link. */
type HeldTurn = { turn: number; from: number; until: number };

/** A run of a link's lines that is copied, shortened or left out as one. `turn` is a native turn's index, or -1. */
export type Piece = { from: number; until: number; turn: number; size: Size; lost: number; compaction?: Compaction };

/** A native turn that was not rolled back. */
export type LiveTurn = TurnIdentity & {
  index: number;
  /** The offset of the piece that holds its prompt. */
  start: number;
  /** Which of the conversation's legacy turns it is. */
  held: number | null;
  isInModel: boolean;
  isAnswered: boolean;
  failedAtOnce?: true;
  /** The conversation shows an answer that the rollout ends without. */
  lacksAnswer: boolean;
  /** Its version of Codex marked no tasks, by which a fork finds a turn. */
  lacksTask: boolean;
  /** The readings of its prompt. Null unless a load is sure to replay it. */
  prompts: string[] | null;
};

/** All that planning, stitching and replaying need to know of one link. Plain data: it crosses a process boundary. */
export type ChainLink = {
  id: string;
  file: RolloutFile;
  parts: RolloutPart[];
  header: Header;
  /** The one that its last turn ran on. */
  provider: string | null;
  /** The only one that Codex resumes it on, if any. Tools that relabel sessions make the two differ. */
  resumesOn: string | null;
  isTooLarge: boolean;
  startedAt: number | null;
  end: LinkEnd;
  /** The file goes on past `end` with turns that are not this conversation's, so only a copy can be migrated. */
  isCut: boolean;
  /** Another conversation has taken this session over. */
  isTaken: boolean;
  /** Its last task has not ended. */
  isMidTask: boolean;
  held: HeldTurn[];
  /** How many of the conversation's legacy turns reached the model in it, and were not rolled back. */
  turns: number;
  /** Those of them whose answer the model has too. */
  turnsInContext: number;
  liveTurns: LiveTurn[];
  /** The index from which on its turns are no legacy ones, but were made since, in whatever program. */
  laterFrom: number;
  /** How many legacy turns the conversation had when it was migrated to this session, if that is on record. */
  migratedAfter: number | null;
  /** When that was. */
  migratedAt: number | null;
  mostPromptsShown: number;
  pieces: Piece[];
  /** What its estimated sizes are multiplied by, to agree with the count that Codex recorded. */
  scale: number;
  /** The count with which Codex would resume it. */
  recordedTokens: number;
  model: string | null;
  /** Of the model of its last turn that was not rolled back. */
  compHash: string | null;
  /** Of its last legacy turn, and of its last turn of any kind. */
  policy: Policy | null;
  newestPolicy: Policy | null;
  /** Of its last turn that the service did not refuse at once. */
  ranPolicy: Policy | null;
  /** Those of the copy that it was forked from. */
  inheritedLosses?: Loss[];
  /** The same with the prompts that are left out because they were sent again. Never stored. */
  asRefused?: ChainLink;
  saved: SavedSettings | null;
  hasUnnumberedLines: boolean;
  /** Its turns that have failed since the model last answered. */
  failures: Failure[];
  /** Other programs that may still write to it. This and the next are looked up when it is read, and never stored. */
  holders: number[];
  /** Codex would look for it in a place where it no longer is. */
  isMisfiled: boolean;
  /** Codex holds an unfinished goal for it, which no copy gets. Looked up too. */
  hasGoal?: boolean;
};

export type ReadRollout = { file: RolloutFile; reading: Reading };

export type LinkSituation = Pick<ChainLink, "isTaken" | "laterFrom" | "migratedAfter" | "migratedAt"> & {
  frozenEnd?: LinkEnd;
  /** The first native turn that is another conversation's, if a copy of this one went on in the same session. */
  foreignFrom?: number;
  /** Imprints of the answers that the host shows for a turn. */
  answersOf: (turn: number) => string[];
};

/** The offset at which a frozen link ended. */
function frozenOffset(summary: RolloutSummary, end: LinkEnd): number {
  const next = indexAfter(end, summary.turns);
  const nextTurn = summary.turns[next]?.start ?? summary.offset;
  const lastTurn = summary.turns[next - 1]?.start ?? 0;
  const isSameFile = end.format === summary.header.format && end.bytes > lastTurn;
  return isSameFile ? Math.min(end.bytes, nextTurn) : nextTurn;
}

/** A file that was cut at the end of a line shows no damage. Only the host's answer tells that there was more. */
function endsBefore(index: number, summary: RolloutSummary, shownAt: (native: number) => string[]): boolean {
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

function recordedSpansOf({ spans, compactedAt }: Context): LiveSpan[] {
  return spans.filter(({ start, recordedTokens }) => start >= compactedAt && recordedTokens);
}

/**
 * A recorded count also holds instructions and tools, and may or may not hold old reasoning. So it only bounds what the
 * turns cost, and the estimate is moved just far enough to lie within those bounds.
 */
function scaleOf(context: Context): number {
  const live = context.spans.filter(({ start }) => start >= context.compactedAt);
  const recorded = recordedSpansOf(context);
  const [first, last] = [recorded[0], recorded.at(-1)];
  if (!first?.recordedTokens || !last?.recordedTokens) return 1;
  const upTo = (end: LiveSpan, tokensOf: (size: Size) => number): number =>
    sumBy(live, ({ start, size }) => (start <= end.start ? tokensOf(size) : 0));
  const least = (size: Size): number => size.messages + size.extras + toolTokens(size, OUTPUT_LIMITS.least);
  const most = (size: Size): number =>
    size.messages + size.extras + toolTokens(size, OUTPUT_LIMITS.most) + size.encryptedReasoning + size.plainReasoning;
  const overhead = Math.max(OVERHEAD_TOKENS, first === last ? 0 : first.recordedTokens - upTo(first, most));
  const [lowest, highest] = [
    (last.recordedTokens - overhead) / upTo(last, most),
    last.recordedTokens / upTo(last, least),
  ];
  const scale = clamp(1, lowest, highest);
  return scale >= PLAUSIBLE_SCALE.least ? Math.min(scale, PLAUSIBLE_SCALE.most) : 1;
}

function liveTurnsOf(summary: RolloutSummary, context: Context, link: Link, { answersOf }: LinkSituation): LiveTurn[] {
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
      mark: markOf(turn.prompts[0] ?? ""),
      time: turn.time,
      start: turn.start,
      held,
      isInModel: turn.isInModel,
      isAnswered: turn.modelReplies > 0,
      failedAtOnce: turn.failedAtOnce,
      lacksAnswer: endsBefore(index, summary, shownAt),
      lacksTask: turn.taskStart === 0,
      prompts: turn.isDisplayed && !turn.isReview && !turn.mayBeHidden ? turn.prompts : null,
    };
  });
}

/** Whether the model has a turn, given the last compaction that is in force. */
export function isKnownToModel(turn: LiveTurn, summarisedBy: Pick<Piece, "from" | "compaction"> | undefined): boolean {
  // A rollback into a rebuilt history takes its summary first.
  if (summarisedBy && turn.start < summarisedBy.from) return summarisedBy.compaction?.cuts === undefined;
  return turn.isInModel && !turn.lacksAnswer;
}

/** A quoted turn never ran, and one in a stand-in was read-only for want of a folder. */
function saysWhatIsAllowed({ isInModel, policy }: SummaryTurn): boolean {
  return !isStandIn(policy?.cwd) && (isInModel || policy !== null);
}

export function chainLinkOf(link: Link, { file, reading }: ReadRollout, situation: LinkSituation): ChainLink {
  const summary = summaryOf(reading);
  const { frozenEnd, foreignFrom, isTaken, laterFrom, migratedAfter, migratedAt } = situation;
  const ownEnd = foreignFrom === undefined ? summary.offset : (summary.turns[foreignFrom]?.start ?? summary.offset);
  const context = contextOf(summary, Math.min(ownEnd, frozenEnd ? frozenOffset(summary, frozenEnd) : summary.offset));
  const { until } = context;
  const startOf = (native: number): number => Math.min(until, summary.turns[native]?.start ?? until);
  const pairs = link.pairs.filter(([, native]) => startOf(native) < until);
  const turnsBeforeEnd = summary.turns.filter((turn) => turn.start < until);
  const liveTurns = liveTurnsOf(summary, context, link, situation);
  const pieces = context.spans.map(({ start, end, turn, size, lost, compaction }): Piece => {
    return { from: start, until: end, turn, size, lost, compaction };
  });
  const own = liveTurns.filter(({ held }) => held !== null);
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
    end: { id: link.id, bytes: until, ...firstTurnsOf(turnsBeforeEnd), format: summary.header.format },
    isCut: summary.spans.some((span) => span.start >= until),
    isTaken,
    isMidTask: summary.task?.isOpen ?? false,
    held: pairs.map(([turn, native]) => ({ turn, from: startOf(native), until: startOf(native + 1) })),
    turns: own.filter((turn) => turn.isInModel || turn.start < context.compactedAt).length,
    turnsInContext: own.filter((turn) => isKnownToModel(turn, lastCompaction)).length,
    liveTurns,
    laterFrom,
    migratedAfter,
    migratedAt,
    mostPromptsShown: sumBy(turnsBeforeEnd, ({ isReview }) => (isReview ? PROMPTS_PER_REVIEW : 1)),
    pieces,
    scale: scaleOf(context),
    recordedTokens: recordedSpansOf(context).at(-1)?.recordedTokens ?? 0,
    model: turnsBeforeEnd.at(-1)?.model ?? null,
    compHash: summary.turns[liveTurns.at(-1)?.index ?? -1]?.compHash ?? null,
    // Turns made elsewhere since then do not widen what the conversation itself was allowed.
    policy: summary.turns[pairs.at(-1)?.[1] ?? -1]?.policy ?? null,
    newestPolicy: turnsBeforeEnd.findLast(saysWhatIsAllowed)?.policy ?? null,
    ranPolicy: turnsBeforeEnd.findLast((turn) => saysWhatIsAllowed(turn) && !turn.failedAtOnce)?.policy ?? null,
    saved: summary.saved,
    hasUnnumberedLines: summary.hasUnnumberedLines,
    failures: until < summary.offset ? [] : summary.failures,
    holders: [],
    isMisfiled: false,
  };
}

/** A migrated session that holds none of the legacy turns, and counts for those made in it from `laterFrom` on. */
export function laterLinkOf(
  id: string,
  rollout: ReadRollout,
  since: Pick<ChainLink, "laterFrom" | "migratedAfter" | "migratedAt">,
): ChainLink {
  return chainLinkOf({ id, pairs: [] }, rollout, { ...since, isTaken: false, answersOf: () => [] });
}

export function isLater({ laterFrom }: ChainLink, nativeTurn: number): boolean {
  return nativeTurn >= laterFrom;
}

/** The turns that were made in a link while it was the migrated session, or since. */
export function laterTurnsOf(link: ChainLink): LiveTurn[] {
  return link.liveTurns.filter(({ index, held }) => held === null && isLater(link, index));
}

/** A fork's file goes on from its parent's, and Codex loads none of it once that is gone. */
export function lacksItsStart({ header, parts }: ChainLink): boolean {
  return Boolean(header.base) && parts.length === 1;
}
