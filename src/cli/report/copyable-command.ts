import type { Say } from "../../language/translator.ts";
import { type Html, html } from "./html.ts";

/**
 * Renders a command with a button that copies it. Each word is a span of its own, so that a narrow screen breaks the
 * command between words and not at a hyphen.
 */
export function renderCopyableCommand(say: Say, command: string): Html {
  const words = command.split(" ").map((word, index) => html`${index > 0 && " "}<span>${word}</span>`);
  return html`<div class="command"><code>${words}</code><button type="button" aria-live="polite">${say("report.copy")}</button></div>`;
}
