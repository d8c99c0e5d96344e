import { promptSketch, readingsOf } from "../sources/prompts.ts";
import { ideRequestIn } from "./injected-text.ts";
import { type RolloutSummary, type SummaryTurn, spanAt } from "./summary.ts";

const MAX_READINGS = 8;

export function promptSketches(text: string): string[] {
  const request = ideRequestIn(text);
  const readings = readingsOf(text).slice(0, MAX_READINGS);
  return (request === undefined ? readings : [...readings, request]).map(promptSketch);
}

type Opening = Pick<SummaryTurn, "prompts" | "time" | "start" | "isInModel" | "isDisplayed">;

function beginTurn(summary: RolloutSummary, opening: Opening): void {
  summary.spans.push(spanAt(opening.start, summary.turns.length));
  summary.turns.push({
    ...opening,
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
    hasOwnSettings: summary.areSettingsForNextTurn,
  });
  summary.areSettingsForNextTurn = false;
  summary.pending = null;
  summary.isMidTurn = false;
}

/** A displayed prompt always begins a turn. Its twin for the model stands just before it, or just after. */
export function takeDisplayedPrompt(summary: RolloutSummary, text: string, time: number | null, offset: number): void {
  const prompts = promptSketches(text);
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
  const isAwaited = turn !== undefined && !turn.isInModel && turn.replies.length === 0;
  if (isInjected && summary.pending?.isInjected === false) return;
  const prompts = promptSketches(text);
  if (isAwaited && turn.prompts[0] === prompts[0]) {
    turn.isInModel = true;
    return;
  }
  if (summary.pending?.isSuspect) settlePending(summary);
  summary.pending = { prompts, time, start: offset, isInjected, isSuspect: false };
  if (summary.header.format === "bare" && !isInjected) settlePending(summary);
}

/**
 * The model has begun to answer a message that no event displayed. That is a turn whose event is gone, or never
 * existed, unless it came in the middle of a turn: there Codex injects text that no list of markers can keep up with.
 */
export function settlePending(summary: RolloutSummary): void {
  const { pending } = summary;
  summary.pending = null;
  if (!pending || pending.isInjected) return;
  if (summary.isMidTurn && !pending.isSuspect && summary.header.format !== "bare") return;
  const { prompts, time, start } = pending;
  const before = summary.spans.at(-1);
  beginTurn(summary, { prompts, time, start, isInModel: true, isDisplayed: false });
  const span = summary.spans.at(-1);
  // The unreadable line came after the prompt, so it lies in the new turn.
  if (pending.isSuspect && before?.unexplained && span) {
    [before.unexplained, span.unexplained] = [before.unexplained - 1, 1];
  }
  summary.fragment = null;
}
