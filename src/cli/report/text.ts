// Renders a conversation's turns for reading. The page's search looks only inside the elements of the class "own",
// which marks the conversation's own words.
import type { Say } from "../../language/translator.ts";
import type { ToolItem, TurnItem } from "../../shared/conversation.ts";
import { localTime, withoutControls } from "../../shared/wording.ts";
import { attachmentsOf, typedText } from "../../sources/prompts.ts";
import type { ChatText } from "./chat.ts";
import { commandLine } from "./command-line.ts";
import type { FatedTurn } from "./fates.ts";
import { type Html, html } from "./html.ts";
import { isShortened, roomForEachCall, toolCalls } from "./tool-calls.ts";

/** A message, an error, or a run of tool calls that follow one another. */
type Block = Extract<TurnItem, { kind: "message" | "error" }> | ToolItem[];

function message(say: Say, speaker: "user" | "codex" | "error", text: string): Html {
  return html`<p class="own ${speaker}" dir="auto" data-speaker="${say(`report.speaker.${speaker}`)}">${withoutControls(text.trim())}</p>`;
}

function groupCalls(items: TurnItem[]): Block[] {
  const blocks: Block[] = [];
  for (const item of items) {
    if (item.kind === "reasoning") continue;
    const last = blocks.at(-1);
    if (item.kind !== "tool") blocks.push(item);
    else if (Array.isArray(last)) last.push(item);
    else blocks.push([item]);
  }
  return blocks;
}

function answerBlocks(say: Say, items: TurnItem[], charsPerCall: number): Html[] {
  return groupCalls(items).map((block) => {
    if (Array.isArray(block)) return toolCalls(say, block, charsPerCall);
    return message(say, block.kind === "error" ? "error" : "codex", block.text);
  });
}

function turnSection(say: Say, { text, time, items, fate }: FatedTurn, number: number, charsPerCall: number): Html {
  const prompt = [typedText(text), ...attachmentsOf(text)].join("\n");
  const when = time !== null && ` · ${localTime(new Date(time).toISOString())}`;
  const fateMark = fate !== "remembered" && html` <b>${say(`report.fate.${fate}`)}</b>`;
  return html`<section class="${fate}"><h3>${say("report.turn", { number })}${when}${fateMark}</h3>
${message(say, "user", prompt)}${answerBlocks(say, items, charsPerCall)}</section>\n`;
}

/** `cardCount` is how many cards the page has, which decides how much of each tool call is shown. */
export function conversationText(
  say: Say,
  conversationId: string,
  { opening, turns }: ChatText,
  cardCount: number,
): Html {
  const calls = [...opening, ...turns.flatMap(({ items }) => items)].filter((item) => item.kind === "tool");
  const charsPerCall = roomForEachCall(cardCount, calls.length);
  const whereToReadAll =
    calls.some((call) => isShortened(call, charsPerCall)) &&
    html`<p class="faint">${say("report.tools.shortened")}</p>${commandLine(say, `codex-bridge show ${conversationId}`)}`;
  return html`<details class="text"><summary>${say("report.read", { count: turns.length })}</summary>
${answerBlocks(say, opening, charsPerCall)}${turns.map((turn, index) => turnSection(say, turn, index + 1, charsPerCall))}${whereToReadAll}</details>`;
}
