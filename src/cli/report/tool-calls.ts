// Tool calls, folded. Their output is most of a chat's bytes, so each chat has only so much room for it.
import { clamp } from "es-toolkit";
import type { Say } from "../../language/translator.ts";
import type { ToolItem } from "../../shared/conversation.ts";
import { clip, oneLine, withoutControls } from "../../shared/wording.ts";
import { type Html, html } from "./html.ts";

/** For the calls of all chats together. */
const PAGE_CHARS = 8_000_000;
const MOST_CHAT_CHARS = 400_000;
/** Of one call: its command, and then its output. The least still names the command. */
const CALL_CHARS = { least: 80, most: 2000 };
const SUMMARY_CHARS = 60;

/** How many characters each call of a chat may take. */
export function roomForEachCall(chats: number, calls: number): number {
  const ofChat = Math.min(PAGE_CHARS / chats, MOST_CHAT_CHARS);
  return clamp(Math.floor(ofChat / calls), CALL_CHARS.least, CALL_CHARS.most);
}

function outputOf({ patch, output }: ToolItem): string {
  return [patch, output.trimEnd()].filter(Boolean).join("\n");
}

export function isShortened(call: ToolItem, room: number): boolean {
  return call.title.length + outputOf(call).length > room;
}

/** An output's start says what it is, and its end holds the result. */
function keepEnds(text: string, length: number): string {
  if (text.length <= length) return text;
  const half = Math.floor(length / 2);
  return `${text.slice(0, half)} […] ${text.slice(text.length - half)}`.toWellFormed().trim();
}

function callBlock(say: Say, call: ToolItem, room: number): Html {
  const title = clip(call.title, room);
  const output = keepEnds(outputOf(call), room - title.length);
  const failure = call.status === "failed" && html` <em>${say("report.tools.failed")}</em>`;
  return html`<pre><b>${withoutControls(title)}</b>${failure}\n${withoutControls(output)}</pre>`;
}

/** Calls that follow one another share a fold. */
export function toolCalls(say: Say, calls: ToolItem[], room: number): Html {
  const first = oneLine(clip(calls[0]?.title ?? "", SUMMARY_CHARS));
  return html`<details class="tools"><summary>${say("report.tools", { count: calls.length })} · ${first}</summary>${calls.map((call) => callBlock(say, call, room))}</details>`;
}
