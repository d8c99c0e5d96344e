// Turns as bars on a lane, in the order said.
import { uniq } from "es-toolkit";
import type { Say } from "../../language/translator.ts";
import type { Conversation } from "../../protocol/schemas.ts";
import { percent } from "../../shared/wording.ts";
import type { FatedTurn } from "./fates.ts";
import { type Html, html } from "./html.ts";

/** `turns` are counted from 1. Neighbours are drawn as one bar. */
function bars(say: Say, turns: number[], total: number, kind: string): Html[] {
  const runs: { first: number; last: number }[] = [];
  for (const turn of turns) {
    const run = runs.at(-1);
    if (run?.last === turn - 1) run.last = turn;
    else runs.push({ first: turn, last: turn });
  }
  const share = (amount: number): string => `${((100 * amount) / total).toFixed(2)}%`;
  return runs.map(({ first, last }) => {
    const title = first === last ? say("report.turn", { number: first }) : say("report.turns", { first, last });
    return html`<i class="${kind}" style="left:${share(first - 1)};width:calc(${share(last - first + 1)} - 2px)" title="${title}"></i>`;
  });
}

/** Which turns the model has, with a key. The sentence beside it and the marks in the text say the same in words. */
export function fateStrip(say: Say, turns: FatedTurn[]): Html {
  const fates = uniq(turns.map(({ fate }) => fate));
  const lane = fates.map((fate) => {
    const numbers = turns.flatMap((turn, index) => (turn.fate === fate ? index + 1 : []));
    return bars(say, numbers, turns.length, fate);
  });
  const key = fates.map((fate) => html`<span><i class="${fate}"></i>${say(`report.fate.${fate}`)}</span>`);
  return html`<div aria-hidden="true"><div class="lane">${lane}</div><p class="key faint">${key}</p></div>`;
}

/** A lane for each session that holds, or may hold, some of the conversation's `total` legacy turns. */
export function sessionLanes(say: Say, { sessions, candidates }: Conversation, total: number): Html {
  const links = sessions.flatMap(({ id }) => candidates.find((candidate) => candidate.id === id) ?? []);
  const lanes = uniq([...links, ...candidates]).map((session) => {
    const kind = links.includes(session) ? "remembered" : "doubtful";
    return html`<code title="${session.id}">${session.id.slice(0, 8)}…${session.id.slice(-6)} ${percent(session.confidence)}</code>
<div class="lane" aria-hidden="true">${bars(say, session.holdsTurns, total, kind)}</div>`;
  });
  return html`<div class="lanes faint">${lanes}</div>`;
}
