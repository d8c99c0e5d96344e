// Renders tool calls, folded. Their output is most of a chat's bytes, so each chat gets a budget of characters for it.
import { clamp } from "es-toolkit";
import type { Say } from "../../language/translator.ts";
import type { ToolItem } from "../../shared/conversation.ts";
import { clip, oneLine, withoutControls } from "../../shared/format-text.ts";
import { type Html, html } from "./html.ts";

const TOOL_CHARS_PER_PAGE = 8_000_000;
const MOST_TOOL_CHARS_PER_CHAT = 400_000;
/** The bounds for one call's command and output together. Even the least is enough to recognise the command. */
const CHARS_PER_TOOL_CALL = { least: 80, most: 2000 };
const TOOL_SUMMARY_CHARS = 60;

/** Shares the page's budget evenly among its cards, and a card's share evenly among its tool calls. */
export function budgetCharsPerCall(cardCount: number, callCount: number): number {
  const charsPerChat = Math.min(TOOL_CHARS_PER_PAGE / cardCount, MOST_TOOL_CHARS_PER_CHAT);
  return clamp(Math.floor(charsPerChat / callCount), CHARS_PER_TOOL_CALL.least, CHARS_PER_TOOL_CALL.most);
}

function joinPatchAndOutput({ patch, output }: ToolItem): string {
  return [patch, output.trimEnd()].filter(Boolean).join("\n");
}

export function isCallShortened(call: ToolItem, charsPerCall: number): boolean {
  return call.title.length + joinPatchAndOutput(call).length > charsPerCall;
}

/** Shortens an output in the middle, because its start says what it is and its end holds the result. */
function shortenOutputForReport(text: string, length: number): string {
  if (text.length <= length) return text;
  const half = Math.floor(length / 2);
  return `${text.slice(0, half)} […] ${text.slice(text.length - half)}`.toWellFormed().trim();
}

function renderToolCall(say: Say, call: ToolItem, charsPerCall: number): Html {
  const title = clip(call.title, charsPerCall);
  const output = shortenOutputForReport(joinPatchAndOutput(call), charsPerCall - title.length);
  const failure = call.status === "failed" && html` <em>${say("report.tools.failed")}</em>`;
  return html`<pre><b>${withoutControls(title)}</b>${failure}\n${withoutControls(output)}</pre>`;
}

/** Renders calls that follow one another in one fold. */
export function renderToolCallGroup(say: Say, calls: ToolItem[], charsPerCall: number): Html {
  const first = oneLine(clip(calls[0]?.title ?? "", TOOL_SUMMARY_CHARS));
  return html`<details class="tools"><summary>${say("report.tools", { count: calls.length })} · ${first}</summary>${calls.map((call) => renderToolCall(say, call, charsPerCall))}</details>`;
}
