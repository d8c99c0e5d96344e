import type { Conversation } from "../../protocol/schemas.ts";
import { count, percent } from "../../shared/wording.ts";
import { type Html, html } from "./html.ts";

/** With more turns than this, neighbours are drawn as one bar. */
const MOST_SEPARATE_TURNS = 60;

function bars(turns: number[], total: number, kind: string): Html[] {
  const runs: { first: number; last: number }[] = [];
  for (const turn of turns) {
    const run = runs.at(-1);
    if (run?.last === turn - 1 && total > MOST_SEPARATE_TURNS) run.last = turn;
    else runs.push({ first: turn, last: turn });
  }
  const share = (amount: number): string => `${((100 * amount) / total).toFixed(2)}%`;
  return runs.map(({ first, last }) => {
    const title = first === last ? `Turn ${first}` : `Turns ${first} to ${last}`;
    return html`<i class="${kind}" style="left:${share(first - 1)};width:calc(${share(last - first + 1)} - 3px)" title="${title}"></i>`;
  });
}

/** How much of the conversation the model has, if that is not all of it. */
function contextLane({ inContext, total }: Conversation["turns"]): Html | false {
  if (inContext >= total) return false;
  return html`<span class="name lost">${inContext} of ${total} in context</span><progress value="${inContext}" max="${total}"></progress>`;
}

/** A lane for the conversation's `total` legacy turns, and under it one for each native session, where that session holds them. */
export function timeline({ sessions, candidates, migration }: Conversation, total: number): Html {
  const links = sessions.flatMap(({ id }) => candidates.find((candidate) => candidate.id === id) ?? []);
  const held = new Set(links.flatMap((link) => link.holdsTurns));
  const all = Array.from({ length: total }, (_, index) => index + 1);
  const [found, gaps] = [all.filter((turn) => held.has(turn)), all.filter((turn) => !held.has(turn))];
  const lanes = [...links, ...candidates.filter((candidate) => !links.includes(candidate))].map(
    (
      session,
    ) => html`<span class="name" title="${session.id}">${session.id.slice(0, 8)}…${session.id.slice(-6)} ${percent(session.confidence)}</span>
<span class="lane">${bars(session.holdsTurns, total, links.includes(session) ? "link" : "candidate")}</span>`,
  );
  return html`<div class="lanes" role="img" aria-label="${found.length} of ${count(total, "turn")} lie in a native session">
<span class="name">${count(total, "turn")}${gaps.length > 0 && `, ${gaps.length} not found`}</span>
<span class="lane">${bars(found, total, "held")}${bars(gaps, total, "gap")}</span>${lanes}${migration && contextLane(migration.turns)}</div>`;
}
