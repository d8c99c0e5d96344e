// A chat's turns, to be read. The page's search looks only inside the elements of the class "own".
import type { Say } from "../../language/translator.ts";
import type { ToolItem, TurnItem } from "../../shared/conversation.ts";
import { localTime, withoutControls } from "../../shared/wording.ts";
import { attachmentsOf, typedText } from "../../sources/prompts.ts";
import type { ChatText } from "./chat.ts";
import { commandLine } from "./command-line.ts";
import type { FatedTurn } from "./fates.ts";
import { type Html, html } from "./html.ts";
import { isShortened, roomForEachCall, toolCalls } from "./tool-calls.ts";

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

function answerBlocks(say: Say, items: TurnItem[], room: number): Html[] {
  return groupCalls(items).map((block) => {
    if (Array.isArray(block)) return toolCalls(say, block, room);
    return message(say, block.kind === "error" ? "error" : "codex", block.text);
  });
}

function turnSection(say: Say, { text, time, items, fate }: FatedTurn, number: number, room: number): Html {
  const prompt = [typedText(text), ...attachmentsOf(text)].join("\n");
  const when = time !== null && ` · ${localTime(new Date(time).toISOString())}`;
  const fateMark = fate !== "remembered" && html` <b>${say(`report.fate.${fate}`)}</b>`;
  return html`<section class="${fate}"><h3>${say("report.turn", { number })}${when}${fateMark}</h3>
${message(say, "user", prompt)}${answerBlocks(say, items, room)}</section>\n`;
}

/** `chats` is how many share the page. */
export function conversationText(say: Say, conversationId: string, { opening, turns }: ChatText, chats: number): Html {
  const calls = [...opening, ...turns.flatMap(({ items }) => items)].filter((item) => item.kind === "tool");
  const room = roomForEachCall(chats, calls.length);
  const whereToReadAll =
    calls.some((call) => isShortened(call, room)) &&
    html`<p class="faint">${say("report.tools.shortened")}</p>${commandLine(say, `codex-bridge show ${conversationId}`)}`;
  return html`<details class="text"><summary>${say("report.read", { count: turns.length })}</summary>
${answerBlocks(say, opening, room)}${turns.map((turn, index) => turnSection(say, turn, index + 1, room))}${whereToReadAll}</details>`;
}
