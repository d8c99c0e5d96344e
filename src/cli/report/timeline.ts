// Draws turns as bars on a horizontal track, in the order in which they were said.
import { uniq } from "es-toolkit";
import type { Say } from "../../language/translator.ts";
import type { Conversation } from "../../protocol/schemas.ts";
import { formatPercent } from "../../shared/format-text.ts";
import { type Html, html } from "./html.ts";
import type { TurnWithFate } from "./turn-fates.ts";

/** Draws the `turns`, which count from 1, out of `total`. Turns that follow one another share a bar. */
function renderTurnBars(say: Say, turns: number[], total: number, className: string): Html[] {
  const runs: { first: number; last: number }[] = [];
  for (const turn of turns) {
    const run = runs.at(-1);
    if (run?.last === turn - 1) run.last = turn;
    else runs.push({ first: turn, last: turn });
  }
  const toPercent = (amount: number): string => `${((100 * amount) / total).toFixed(2)}%`;
  return runs.map(({ first, last }) => {
    const title = first === last ? say("report.turn", { number: first }) : say("report.turns", { first, last });
    return html`<i class="${className}" style="left:${toPercent(first - 1)};width:calc(${toPercent(last - first + 1)} - 2px)" title="${title}"></i>`;
  });
}

/**
 * Draws which turns the model will have, with a key. It is hidden from screen readers, because the sentence beside it
 * and the marks on the turns say the same in words.
 */
export function renderFateTrack(say: Say, turns: TurnWithFate[]): Html {
  const fates = uniq(turns.map(({ fate }) => fate));
  const track = fates.map((fate) => {
    const numbers = turns.flatMap((turn, index) => (turn.fate === fate ? index + 1 : []));
    return renderTurnBars(say, numbers, turns.length, fate);
  });
  const key = fates.map((fate) => html`<span><i class="${fate}"></i>${say(`report.fate.${fate}`)}</span>`);
  return html`<div aria-hidden="true"><div class="lane">${track}</div><p class="key faint">${key}</p></div>`;
}

/** Draws a track for each session that holds, or may hold, some of the conversation's `total` legacy turns. */
export function renderSessionTracks(say: Say, { sessions, candidates }: Conversation, total: number): Html {
  const links = sessions.flatMap(({ id }) => candidates.find((candidate) => candidate.id === id) ?? []);
  const tracks = uniq([...links, ...candidates]).map((session) => {
    const className = links.includes(session) ? "remembered" : "doubtful";
    return html`<code title="${session.id}">${session.id.slice(0, 8)}…${session.id.slice(-6)} ${formatPercent(session.confidence)}</code>
<div class="lane" aria-hidden="true">${renderTurnBars(say, session.holdsTurns, total, className)}</div>`;
  });
  return html`<div class="lanes faint">${tracks}</div>`;
}
