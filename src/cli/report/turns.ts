// Renders a conversation's turns for reading. The page's search looks only inside the elements of the class "own",
// which marks the conversation's own words.
import type { Say } from "../../language/translator.ts";
import type { ToolItem, TurnItem } from "../../shared/conversation.ts";
import { formatLocalTime, withoutControls } from "../../shared/format-text.ts";
import { listAttachedPaths, typedText } from "../../sources/prompts.ts";
import type { CardText } from "./card-contents.ts";
import { renderCopyableCommand } from "./copyable-command.ts";
import { type Html, html } from "./html.ts";
import { budgetCharsPerCall, isCallShortened, renderToolCallGroup } from "./tool-calls.ts";
import type { TurnWithFate } from "./turn-fates.ts";

/** A message, an error, or a run of tool calls that follow one another. */
type AnswerPart = Extract<TurnItem, { kind: "message" | "error" }> | ToolItem[];

function renderChatMessage(say: Say, speaker: "user" | "codex" | "error", text: string): Html {
  return html`<p class="own ${speaker}" dir="auto" data-speaker="${say(`report.speaker.${speaker}`)}">${withoutControls(text.trim())}</p>`;
}

function groupToolCalls(items: TurnItem[]): AnswerPart[] {
  const blocks: AnswerPart[] = [];
  for (const item of items) {
    if (item.kind === "reasoning") continue;
    const last = blocks.at(-1);
    if (item.kind !== "tool") blocks.push(item);
    else if (Array.isArray(last)) last.push(item);
    else blocks.push([item]);
  }
  return blocks;
}

function renderAnswer(say: Say, items: TurnItem[], charsPerCall: number): Html[] {
  return groupToolCalls(items).map((block) => {
    if (Array.isArray(block)) return renderToolCallGroup(say, block, charsPerCall);
    return renderChatMessage(say, block.kind === "error" ? "error" : "codex", block.text);
  });
}

function renderTurnSection(
  say: Say,
  { text, time, items, fate }: TurnWithFate,
  number: number,
  charsPerCall: number,
): Html {
  const prompt = [typedText(text), ...listAttachedPaths(text)].join("\n");
  const when = time !== null && ` · ${formatLocalTime(new Date(time).toISOString())}`;
  const fateMark = fate !== "remembered" && html` <b>${say(`report.fate.${fate}`)}</b>`;
  return html`<section class="${fate}"><h3>${say("report.turn", { number })}${when}${fateMark}</h3>
${renderChatMessage(say, "user", prompt)}${renderAnswer(say, items, charsPerCall)}</section>\n`;
}

/** `cardCount` is how many cards the page has, which decides how much of each tool call is shown. */
export function renderConversationTurns(
  say: Say,
  conversationId: string,
  { opening, turns }: CardText,
  cardCount: number,
): Html {
  const calls = [...opening, ...turns.flatMap(({ items }) => items)].filter((item) => item.kind === "tool");
  const charsPerCall = budgetCharsPerCall(cardCount, calls.length);
  const whereToReadAll =
    calls.some((call) => isCallShortened(call, charsPerCall)) &&
    html`<p class="faint">${say("report.tools.shortened")}</p>${renderCopyableCommand(say, `codex-bridge show ${conversationId}`)}`;
  return html`<details class="text"><summary>${say("report.read", { count: turns.length })}</summary>
${renderAnswer(say, opening, charsPerCall)}${turns.map((turn, index) => renderTurnSection(say, turn, index + 1, charsPerCall))}${whereToReadAll}</details>`;
}
