import { describeFidelity, lossesOf } from "../../migration/describe.ts";
import type { Conversation, StatusResult } from "../../protocol/schemas.ts";
import { count, localTime, oneLine } from "../../shared/wording.ts";
import { describeApps, nextCommand, STATUSES, totalsOf } from "../advice.ts";
import { type Html, html } from "./html.ts";
import { SEARCH_SCRIPT, SEARCH_SCRIPT_HASH } from "./search.ts";
import { STYLE } from "./style.ts";
import { timeline } from "./timeline.ts";

export const PAGE_START = '<!doctype html>\n<html lang="en" data-generator="codex-bridge">';

function evidence({ candidates }: Conversation): Html | false {
  const entries = candidates.map(
    ({
      id,
      startedAt,
      firstWords,
      evidence,
    }) => html`<p><code>${id}</code> ${startedAt && localTime(startedAt)} “${oneLine(firstWords)}”</p>
<ul>${evidence.map((sentence) => html`<li>${oneLine(sentence)}</li>`)}</ul>`,
  );
  return entries.length > 0 && html`<details><summary>Evidence</summary>${entries}</details>`;
}

export function card(conversation: Conversation, legacyTurns: number, text: Html | false): Html {
  const { title, status, conversationId, cwd, updatedAt, blockers, migration, expectedFidelity, apps } = conversation;
  const fidelity = migration ? describeFidelity(migration) : expectedFidelity;
  const command = nextCommand(conversation) ?? (migration && `codex-bridge resume ${conversationId}`);
  const losses = lossesOf(conversation).map(({ message }) => html`<li>${oneLine(message)}</li>`);
  return html`<article class="${status}${losses.length > 0 && " partial"}">
<header><h2>${oneLine(title)}</h2><span class="status">${STATUSES[status].label}${fidelity && ` · ${fidelity}`}</span></header>
<div class="faint"><code>${conversationId}</code> · ${localTime(updatedAt)} · <bdi>${oneLine(cwd)}</bdi>${apps.length > 0 && ` · ${describeApps(conversation)}`}</div>
<p class="match" data-line=""></p>
${timeline(conversation, legacyTurns)}
${losses.length > 0 && html`<ul class="blocker" aria-label="Left out">${losses}</ul>`}
${blockers.map(({ message }) => html`<p class="blocker">${oneLine(message)}</p>`)}
<p>${command ? html`Next: <code class="command">${command}</code>` : `${STATUSES[status].meaning}.`}</p>
${text}${evidence(conversation)}
</article>`;
}

function unreadable(problems: StatusResult["problems"]): Html | false {
  const items = problems.map(({ path, message }) => html`<li>${oneLine(`${path}: ${message}`)}</li>`);
  return (
    items.length > 0 &&
    html`<details class="blocker"><summary>${count(items.length, "problem")} in reading files</summary><ul>${items}</ul></details>`
  );
}

/** `leftOut` is how many conversations have no card. */
export function reportPage(
  { conversations, problems }: StatusResult,
  cards: Html[],
  leftOut: number,
  now: Date,
): string {
  const totals = totalsOf(conversations).map(
    ([status, total]) => html`<label class="${status}" title="${STATUSES[status].meaning}">
<input type="radio" name="show" id="show-${status}"><b>${total}</b>${STATUSES[status].label}</label>`,
  );
  const page = html`
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; script-src '${SEARCH_SCRIPT_HASH}'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Legacy Codex conversations</title>
<style>${STYLE}</style>
</head>
<body>
<h1>Legacy Codex conversations</h1>
<p class="faint">${count(conversations.length, "conversation")} as of ${localTime(now.toISOString())}. Choose a total to see only those.
${leftOut > 0 && html`Another ${count(leftOut, "older session")} with no host can be found with <code>codex-bridge status --search WORDS</code>.`}</p>
<nav><label><input type="radio" name="show" checked><b>${conversations.length}</b>all</label>${totals}</nav>
<search><input id="search" type="search" placeholder="Search titles, folders and every message" aria-label="Search"><output id="result" class="faint"></output></search>
<p class="faint">Key:<i class="key held"></i>turn that was found<i class="key gap"></i>turn in no certain session<i class="key link"></i>Codex session<i class="key candidate"></i>candidate</p>
${unreadable(problems)}
<main>${cards}</main>
<script>${SEARCH_SCRIPT}</script>
</body>
</html>
`;
  return PAGE_START + page.markup;
}
