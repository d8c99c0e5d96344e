import { imprint, innerKeysOf } from "../shared/imprint.ts";
import { clip } from "../shared/wording.ts";
import { readingsOf, typedText } from "../sources/prompts.ts";
import { ideRequestIn, userWordsIn } from "./editor-context.ts";
import { addSize, emptySize } from "./size.ts";
import { currentSpan, lastLiveTurn, type RolloutSummary, type SummaryTurn, spanAt } from "./summary.ts";

const MAX_READINGS = 8;
const OPENING_CHARS = 200;
const REVIEW_PROMPT = "/review";

/** Each thing that the user may have typed, likeliest first. */
export function promptReadings(text: string): string[] {
  const request = ideRequestIn(text);
  const readings = readingsOf(text).slice(0, MAX_READINGS);
  return (request === undefined ? readings : [...readings, request]).map(typedText);
}

export function promptImprints(text: string): string[] {
  return promptReadings(text).map(imprint);
}

export function typedRequestIn(text: string): string {
  return ideRequestIn(text) ?? typedText(text);
}

type Opening = Pick<SummaryTurn, "prompts" | "time" | "start" | "isInModel" | "isDisplayed" | "isReview">;

/** A session's first prompt is the one that hosts wrap, and that gives it a title. */
function noteOpening(summary: RolloutSummary, text: string): void {
  if (summary.turns.length > 0) return;
  const words = clip(userWordsIn(text).trim(), OPENING_CHARS);
  summary.opening = { words, innerKeys: innerKeysOf(typedRequestIn(text)) };
}

/** The pending message turns out to open no turn, and stays with what came before it. */
export function dropPending(summary: RolloutSummary): void {
  if (summary.pending) addSize(currentSpan(summary).size, summary.pending.size);
  summary.pending = null;
}

/** What a task wrote before its prompt, a compaction included, is rolled back with that prompt. */
function beginSpanOfTurn(summary: RolloutSummary, start: number): void {
  const { task, spans, turns } = summary;
  if (!task?.isOpen || task.hasPrompt) {
    spans.push(spanAt(start, turns.length));
    return;
  }
  task.hasPrompt = true;
  for (const span of spans.slice(task.firstSpan)) span.turn = turns.length;
}

function beginTurn(summary: RolloutSummary, opening: Opening): void {
  if (summary.pending?.start !== opening.start) dropPending(summary);
  beginSpanOfTurn(summary, opening.start);
  dropPending(summary);
  summary.turns.push({
    ...opening,
    start: currentSpan(summary).start,
    taskStart: summary.task?.start ?? 0,
    replies: [],
    callIds: [],
    isCutShort: false,
    rolledBackAt: null,
    modelReplies: 0,
    displayReplies: 0,
    wasCompleted: false,
    wasAborted: false,
    model: summary.settings?.model ?? null,
    policy: summary.settings?.policy ?? null,
    compHash: summary.settings?.compHash ?? null,
    hasOwnSettings: summary.areSettingsForNextTurn,
  });
  summary.provider = summary.openedOn ?? summary.provider;
  summary.areSettingsForNextTurn = false;
  summary.isMidTurn = false;
}

export function takeTaskStart(summary: RolloutSummary, offset: number): void {
  // A review's first task is the reviewer's. A second one shows that the review was killed.
  const isReviewers = summary.reviewTasks === 0;
  summary.reviewTasks = isReviewers ? 1 : null;
  // Some versions write the prompt first. Its span then holds the start of the task too.
  const isAfterPrompt = summary.pending?.isInjected === false;
  if (!isAfterPrompt) dropPending(summary);
  summary.taskRolledBackAt = null;
  summary.task = {
    start: offset,
    firstSpan: summary.spans.length,
    hasPrompt: isReviewers || isAfterPrompt,
    isOpen: true,
  };
  if (!isAfterPrompt) summary.spans.push(spanAt(offset, lastLiveTurn(summary)));
}

export function takeReviewStart(summary: RolloutSummary, time: number | null, start: number): void {
  beginTurn(summary, { prompts: [REVIEW_PROMPT], time, start, isInModel: true, isDisplayed: true, isReview: true });
  summary.reviewTasks = 0;
}

/** A displayed prompt always begins a turn. Its twin for the model stands just before it, or just after. */
export function takeDisplayedPrompt(summary: RolloutSummary, text: string, time: number | null, offset: number): void {
  if (summary.reviewTasks !== null) return;
  noteOpening(summary, text);
  const prompts = promptImprints(text);
  const { pending } = summary;
  const isTwin = pending && (pending.prompts[0] === prompts[0] || !(pending.isInjected || pending.isSuspect));
  beginTurn(summary, { prompts, time, start: isTwin ? pending.start : offset, isInModel: !!isTwin, isDisplayed: true });
}

export function takeUserItem(
  summary: RolloutSummary,
  text: string,
  time: number | null,
  offset: number,
  isInjected: boolean,
): void {
  const turn = summary.turns.at(-1);
  const isReviewOutcome = turn?.isReview && text.trimStart().startsWith("<user_action>");
  if (isReviewOutcome || (isInjected && summary.pending?.isInjected === false)) return;
  if (!isInjected) summary.reviewTasks = null;
  const prompts = promptImprints(text);
  const isAwaited = turn !== undefined && !turn.isInModel && turn.replies.length === 0;
  if (isAwaited && turn.prompts[0] === prompts[0]) {
    turn.isInModel = true;
    return;
  }
  if (summary.pending?.isSuspect) settlePending(summary);
  dropPending(summary);
  if (!isInjected) noteOpening(summary, text);
  summary.pending = { prompts, time, start: offset, size: emptySize(), isInjected, isSuspect: false };
  if (summary.header.format === "bare" && !isInjected) settlePending(summary);
}

/**
 * The model has begun to answer a message that no event displayed. That is a turn whose event is gone, or never
 * existed, unless it came in the middle of a turn: there Codex injects text that no list of markers can keep up with.
 */
export function settlePending(summary: RolloutSummary): void {
  const { pending } = summary;
  if (!pending) return;
  const cameMidTurn = summary.isMidTurn && !pending.isSuspect && summary.header.format !== "bare";
  if (pending.isInjected || cameMidTurn) {
    dropPending(summary);
    return;
  }
  const { prompts, time, start } = pending;
  const before = currentSpan(summary);
  beginTurn(summary, { prompts, time, start, isInModel: true, isDisplayed: false });
  // The unreadable line came after the prompt, so it lies in the new turn.
  if (pending.isSuspect && before.unexplained > 0) {
    before.unexplained--;
    currentSpan(summary).unexplained++;
  }
  summary.fragment = null;
}
