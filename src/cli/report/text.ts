import { answersIn } from "../../shared/conversation.ts";
import { count, withoutControls } from "../../shared/wording.ts";
import type { ToldTurn } from "../../sources/app.ts";
import { attachmentsOf, typedText } from "../../sources/prompts.ts";
import { type Html, html } from "./html.ts";

function turnOf({ text, items }: ToldTurn): Html {
  const answers = answersIn(items);
  const prompt = [typedText(text), ...attachmentsOf(text)].join("\n").trim();
  return html`<p class="you" dir="auto">${withoutControls(prompt)}</p>
${answers.map((answer) => html`<p class="codex" dir="auto">${withoutControls(answer)}</p>\n`)}`;
}

/** Prompts and answers. Tool output would make the page many times as large, and `show` has it. */
export function conversationText(turns: ToldTurn[]): Html {
  return html`<details class="text"><summary>Read its ${count(turns.length, "turn")}</summary>${turns.map(turnOf)}</details>`;
}
