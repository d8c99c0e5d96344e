import type { Context } from "../rollouts/context.ts";
import { contextOf } from "../rollouts/context.ts";
import type { Header } from "../rollouts/header.ts";
import { type Reading, summaryOf } from "../rollouts/read-rollout.ts";
import type { RolloutFile } from "../rollouts/rollout-files.ts";
import type { RolloutPart } from "../rollouts/rollout-lines.ts";
import type { RolloutSummary, SummaryTurn } from "../rollouts/summary.ts";
import type { Policy } from "../shared/permissions/policy.ts";
import type { Link } from "../shared/resolution.ts";
import type { LinkEnd } from "../store/migrations.ts";

/** Where one of the conversation's turns lies in a link. */
export type HeldTurn = { turn: number; from: number; until: number };

/** All that planning, stitching and replaying need to know of one link. Plain data: it crosses a process boundary. */
export type ChainLink = {
  id: string;
  file: RolloutFile;
  parts: RolloutPart[];
  header: Header;
  isTooLarge: boolean;
  startedAt: number | null;
  end: LinkEnd;
  /** The file goes on past `end` with turns that are not this conversation's, so only a copy can be migrated. */
  isCut: boolean;
  /** Another conversation has taken this session over. */
  isTaken: boolean;
  held: HeldTurn[];
  /** How many of the conversation's turns the model would have. */
  turns: number;
  /** How many turns it has that were not rolled back, whoever made them. */
  liveTurns: number;
  /** The prompts that a load must replay, each with its readings. `isOwn` ones are the conversation's. */
  displayed: { prompts: string[]; isOwn: boolean }[];
  spans: { start: number; end: number }[];
  compactedAt: number;
  tokens: number;
  contextWindow: number | null;
  lostRecords: number;
  /** The conversation shows an answer that the rollout ends without. */
  lacksAnswer: boolean;
  model: string | null;
  policy: Policy | null;
  /** Other programs that may still write to it. They are looked up when it is read, and never stored. */
  holders: number[];
};

export type ReadRollout = { file: RolloutFile; reading: Reading };

export type LinkSituation = {
  frozenEnd: LinkEnd | undefined;
  /** The first native turn that is another conversation's, if a copy of this one went on in the same session. */
  foreignFrom: number | undefined;
  isTaken: boolean;
  /** Sketches of the answers that the host shows for a turn. */
  answersOf: (turn: number) => string[];
};

/** The offset at which a frozen link ended. */
function frozenOffset(summary: RolloutSummary, end: LinkEnd): number {
  const nextTurn = summary.turns[end.turns]?.start ?? summary.offset;
  const lastTurn = summary.turns[end.turns - 1]?.start ?? 0;
  const isSameFile = end.format === summary.header.format && end.bytes > lastTurn;
  return isSameFile ? Math.min(end.bytes, nextTurn) : nextTurn;
}

function hasChangedSince(summary: RolloutSummary, context: Context): boolean {
  return summary.spans.some((span) => span.start >= context.until);
}

/** A file that was cut at the end of a line shows no damage. Only the host's answer tells that there was more. */
function endsBefore(answer: string | undefined, turn: SummaryTurn, summary: RolloutSummary): boolean {
  if (answer === undefined || turn.wasAborted) return false;
  const breaksOffInToolCall = summary.isMidTurn && turn === summary.turns.at(-1);
  return turn.modelReplies === 0 || (breaksOffInToolCall && !turn.replies.includes(answer));
}

export function chainLinkOf(link: Link, { file, reading }: ReadRollout, situation: LinkSituation): ChainLink {
  const summary = summaryOf(reading);
  const { frozenEnd, foreignFrom, answersOf, isTaken } = situation;
  const ownEnd = foreignFrom === undefined ? summary.offset : (summary.turns[foreignFrom]?.start ?? summary.offset);
  const context = contextOf(summary, Math.min(ownEnd, frozenEnd ? frozenOffset(summary, frozenEnd) : summary.offset));
  const { until } = context;
  const pairs = link.pairs.filter(([, native]) => (summary.turns[native]?.start ?? until) < until);
  const own = new Set(pairs.map(([, native]) => native));
  const turnAt = (native: number): SummaryTurn => summary.turns[native] as SummaryTurn;
  const turnsBeforeEnd = summary.turns.filter((turn) => turn.start < until);
  const last = turnsBeforeEnd.at(-1);
  const isUnanswered = ([turn, native]: [number, number]): boolean =>
    context.turns.has(native) &&
    turnAt(native).start >= context.compactedAt &&
    endsBefore(answersOf(turn).at(-1), turnAt(native), summary);
  return {
    id: link.id,
    file,
    parts: reading.parts,
    header: summary.header,
    isTooLarge: reading.isTooLarge,
    startedAt: summary.turns[0]?.time ?? null,
    end: { id: link.id, bytes: until, turns: turnsBeforeEnd.length, format: summary.header.format },
    isCut: hasChangedSince(summary, context),
    held: pairs.map(([turn, native]) => ({
      turn,
      from: turnAt(native).start,
      until: Math.min(until, summary.turns[native + 1]?.start ?? until),
    })),
    turns: pairs.filter(([, native]) => context.turnsInModel.has(native)).length,
    liveTurns: context.turns.size,
    displayed: [...context.turns]
      .filter((native) => turnAt(native).isDisplayed)
      .map((native) => ({ prompts: turnAt(native).prompts, isOwn: own.has(native) })),
    spans: context.spans.map(({ start, end }) => ({ start, end })),
    compactedAt: context.compactedAt,
    tokens: context.tokens,
    contextWindow: summary.contextWindow,
    lostRecords: context.lostRecords,
    lacksAnswer: pairs.some(isUnanswered),
    model: last?.model ?? null,
    // Turns made elsewhere since then do not widen what the conversation itself was allowed.
    policy: summary.turns[pairs.at(-1)?.[1] ?? -1]?.policy ?? null,
    isTaken,
    holders: [],
  };
}
