import { promptSketch, readingsOf } from "../model/text-sketch.ts";
import { type Digest, type DigestTurn, spanAt } from "./digest.ts";
import { ideRequestIn } from "./injected-text.ts";

const MAX_READINGS = 8;

export function promptSketches(text: string): string[] {
  const request = ideRequestIn(text);
  const readings = readingsOf(text).slice(0, MAX_READINGS);
  return (request === undefined ? readings : [...readings, request]).map(promptSketch);
}

type Opening = Pick<DigestTurn, "prompts" | "time" | "start" | "isInModel" | "isDisplayed">;

function beginTurn(digest: Digest, opening: Opening): void {
  digest.spans.push(spanAt(opening.start, digest.turns.length));
  digest.turns.push({
    ...opening,
    replies: [],
    callIds: [],
    isCutShort: false,
    rolledBackAt: null,
    modelReplies: 0,
    displayReplies: 0,
    wasCompleted: false,
    wasAborted: false,
    model: digest.settings?.model ?? null,
    policy: digest.settings?.policy ?? null,
    hasOwnSettings: digest.areSettingsForNextTurn,
  });
  digest.areSettingsForNextTurn = false;
  digest.pending = null;
  digest.isMidTurn = false;
}

/** A displayed prompt always begins a turn. Its twin for the model stands just before it, or just after. */
export function takeDisplayedPrompt(digest: Digest, text: string, time: number | null, offset: number): void {
  const prompts = promptSketches(text);
  const { pending } = digest;
  const isTwin = pending && (pending.prompts[0] === prompts[0] || !(pending.isInjected || pending.isSuspect));
  beginTurn(digest, { prompts, time, start: isTwin ? pending.start : offset, isInModel: !!isTwin, isDisplayed: true });
}

export function takeUserItem(
  digest: Digest,
  text: string,
  time: number | null,
  offset: number,
  isInjected: boolean,
): void {
  const turn = digest.turns.at(-1);
  const isAwaited = turn !== undefined && !turn.isInModel && turn.replies.length === 0;
  if (isInjected && digest.pending?.isInjected === false) return;
  const prompts = promptSketches(text);
  if (isAwaited && turn.prompts[0] === prompts[0]) {
    turn.isInModel = true;
    return;
  }
  if (digest.pending?.isSuspect) settlePending(digest);
  digest.pending = { prompts, time, start: offset, isInjected, isSuspect: false };
  if (digest.header.format === "bare" && !isInjected) settlePending(digest);
}

/**
 * The model has begun to answer a message that no event displayed. That is a turn whose event is gone, or never
 * existed, unless it came in the middle of a turn: there Codex injects text that no list of markers can keep up with.
 */
export function settlePending(digest: Digest): void {
  const { pending } = digest;
  digest.pending = null;
  if (!pending || pending.isInjected) return;
  if (digest.isMidTurn && !pending.isSuspect && digest.header.format !== "bare") return;
  const { prompts, time, start } = pending;
  const before = digest.spans.at(-1);
  beginTurn(digest, { prompts, time, start, isInModel: true, isDisplayed: false });
  const span = digest.spans.at(-1);
  // The unreadable line came after the prompt, so it lies in the new turn.
  if (pending.isSuspect && before?.unexplained && span) {
    [before.unexplained, span.unexplained] = [before.unexplained - 1, 1];
  }
  digest.fragment = null;
}
