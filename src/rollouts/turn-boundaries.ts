// Decides where each turn of a rollout begins. A prompt is written twice, as a user-role item for the model and as a
// display event, and either can come first or be missing. Codex also injects user-role items that are no prompts. Such
// an item therefore stays in `summary.pending` until the lines after it show what it is.

import { clip } from "../shared/format-text.ts";
import { imprint, toInnerKeys } from "../shared/imprint.ts";
import { listPromptReadings, typedText } from "../sources/prompts.ts";
import { extractEditorRequest, extractUserWords } from "./editor-context.ts";
import { addSize, emptySize } from "./size.ts";
import { createSpan, currentSpan, lastLiveTurnIndex, type RolloutSummary, type SummaryTurn } from "./summary.ts";

const MAX_PROMPT_READINGS = 8;
const FIRST_PROMPT_CHARS = 200;
const REVIEW_PROMPT = "/review";

/** Gives each thing that the user may have typed to produce a prompt, likeliest first. */
export function promptReadings(text: string): string[] {
  const request = extractEditorRequest(text);
  const readings = listPromptReadings(text).slice(0, MAX_PROMPT_READINGS);
  return (request === undefined ? readings : [...readings, request]).map(typedText);
}

export function promptImprints(text: string): string[] {
  return promptReadings(text).map(imprint);
}

export function extractTypedRequest(text: string): string {
  return extractEditorRequest(text) ?? typedText(text);
}

type NewSummaryTurn = Pick<SummaryTurn, "prompts" | "time" | "start" | "isInModel" | "isDisplayed" | "isReview">;

/**
 * Keeps more of a session's first prompt than of the others, because hosts wrap it and it gives the session its title.
 */
function noteFirstPrompt(summary: RolloutSummary, text: string): void {
  if (summary.turns.length > 0) return;
  const words = clip(extractUserWords(text).trim(), FIRST_PROMPT_CHARS);
  summary.opening = { words, innerKeys: toInnerKeys(extractTypedRequest(text)) };
}

/** Decides that the pending message begins no turn, and adds its size to the current span. */
export function dropPending(summary: RolloutSummary): void {
  if (summary.pending) addSize(currentSpan(summary).size, summary.pending.size);
  summary.pending = null;
}

/**
 * Gives a new turn its span. If the open task has had no prompt yet, the turn takes the task's spans instead: what a
 * task wrote before its prompt, a compaction included, is rolled back with that prompt.
 */
function beginSpanOfTurn(summary: RolloutSummary, start: number): void {
  const { task, spans, turns } = summary;
  if (!task?.isOpen || task.hasPrompt) {
    spans.push(createSpan(start, turns.length));
    return;
  }
  task.hasPrompt = true;
  for (const span of spans.slice(task.firstSpan)) span.turn = turns.length;
}

function beginSummaryTurn(summary: RolloutSummary, turn: NewSummaryTurn): void {
  // A pending message that is this turn's prompt counts in the new span. Any other counts in the span before.
  if (summary.pending?.start !== turn.start) dropPending(summary);
  beginSpanOfTurn(summary, turn.start);
  dropPending(summary);
  summary.turns.push({
    ...turn,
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

export function applyTaskStart(summary: RolloutSummary, offset: number): void {
  // The first task in a review is the reviewer's. A second task shows that the review was killed before it ended.
  const isReviewersTask = summary.reviewTasks === 0;
  summary.reviewTasks = isReviewersTask ? 1 : null;
  // Some versions write the prompt before the start of its task. The prompt's span then holds that start too.
  const isAfterPrompt = summary.pending?.isInjected === false;
  if (!isAfterPrompt) dropPending(summary);
  summary.taskRolledBackAt = null;
  summary.task = {
    start: offset,
    firstSpan: summary.spans.length,
    hasPrompt: isReviewersTask || isAfterPrompt,
    isOpen: true,
  };
  if (!isAfterPrompt) summary.spans.push(createSpan(offset, lastLiveTurnIndex(summary)));
}

export function applyReviewStart(summary: RolloutSummary, time: number | null, start: number): void {
  beginSummaryTurn(summary, {
    prompts: [REVIEW_PROMPT],
    time,
    start,
    isInModel: true,
    isDisplayed: true,
    isReview: true,
  });
  summary.reviewTasks = 0;
}

/**
 * A displayed prompt begins a turn, except inside a review. The same prompt for the model is either the pending message
 * or still to come.
 */
export function applyDisplayedPrompt(summary: RolloutSummary, text: string, time: number | null, offset: number): void {
  if (summary.reviewTasks !== null) return;
  noteFirstPrompt(summary, text);
  const prompts = promptImprints(text);
  const { pending } = summary;
  const isInModel =
    pending !== null && (pending.prompts[0] === prompts[0] || !(pending.isInjected || pending.isSuspect));
  beginSummaryTurn(summary, { prompts, time, start: isInModel ? pending.start : offset, isInModel, isDisplayed: true });
}

/**
 * Applies a user-role item of the model's channel. It either completes the turn whose prompt was just displayed, or
 * becomes the pending message.
 */
export function applyUserItem(
  summary: RolloutSummary,
  text: string,
  time: number | null,
  offset: number,
  isInjected: boolean,
): void {
  const turn = summary.turns.at(-1);
  const isReviewOutcome = turn?.isReview && text.trimStart().startsWith("<user_action>");
  const isInjectedAfterPrompt = isInjected && summary.pending?.isInjected === false;
  if (isReviewOutcome || isInjectedAfterPrompt) return;
  if (!isInjected) summary.reviewTasks = null;
  const prompts = promptImprints(text);
  const awaitsModelPrompt = turn !== undefined && !turn.isInModel && turn.replies.length === 0;
  if (awaitsModelPrompt && turn.prompts[0] === prompts[0]) {
    turn.isInModel = true;
    return;
  }
  if (summary.pending?.isSuspect) settlePending(summary);
  dropPending(summary);
  if (!isInjected) noteFirstPrompt(summary, text);
  summary.pending = { prompts, time, start: offset, size: emptySize(), isInjected, isSuspect: false };
  // The bare format has no display events to wait for.
  if (summary.header.format === "bare" && !isInjected) settlePending(summary);
}

/**
 * Decides about a pending message that no event has displayed. It begins a turn whose event is lost or never existed,
 * unless it came in the middle of a turn: there Codex injects more kinds of text than `isInjected` can know.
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
  beginSummaryTurn(summary, { prompts, time, start, isInModel: true, isDisplayed: false });
  // The unreadable line came after the prompt, so it lies in the new turn.
  if (pending.isSuspect && before.unexplained > 0) {
    before.unexplained--;
    currentSpan(summary).unexplained++;
  }
  summary.fragment = null;
}
