import type { Say } from "../../language/translator.ts";
import { type Html, html } from "./html.ts";

/** A command, with the button that copies it. A narrow screen breaks it between its words, and not at a hyphen. */
export function commandLine(say: Say, command: string): Html {
  const words = command.split(" ").map((word, index) => html`${index > 0 && " "}<span>${word}</span>`);
  return html`<div class="command"><code>${words}</code><button type="button" aria-live="polite">${say("report.copy")}</button></div>`;
}
