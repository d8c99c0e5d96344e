import { randomUUID } from "node:crypto";
import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { AionUiDatabase, row } from "../test/support/aionui-store.ts";
import { answerTo } from "../test/support/model-script.ts";
import { RolloutBuilder } from "../test/support/rollout-builder.ts";

const ROLLOUT_BYTES = 40_000;
const ROLLOUTS_PER_CONVERSATION = 10;
const YEAR_MS = 365 * 86_400_000;
const PLACEHOLDERS = ["FIRST_PROMPT", "SECOND_PROMPT"];

function promptsOf(index) {
  // One in five opens as many people do, which makes thousands of sessions look alike at first.
  const opening = index % 50 < 10 ? "continue" : `Trace the failing ledger import, ticket ${index}`;
  return [opening, `Now cache the totals for warehouse ${index}`];
}

/** Fills a world with copies of one real rollout, each with its own id, time and text. A tenth have a conversation. */
export async function fillHistory(world, rollouts) {
  const { path, nativeId } = await world.hold("0.114", PLACEHOLDERS);
  const recorded = readFileSync(path, "utf8");
  rmSync(path);
  const padding = "More instructions. ".repeat(Math.max(0, (ROLLOUT_BYTES - Buffer.byteLength(recorded)) / 19));
  const template = recorded.replace('"role":"developer","content":[{"type":"input_text","text":"', `$&${padding}`);
  const database = new AionUiDatabase(world.databasePath);
  database.sqlite.pragma("synchronous = OFF");
  for (let index = 0; index < rollouts; index++) {
    const time = Date.UTC(2025, 9, 1) + Math.floor((index * YEAR_MS) / rollouts) + 137;
    const [id, prompts] = [randomUUID(), promptsOf(index)];
    let text = template.replaceAll(nativeId, id).replace(/\d{4}-\d\d-\d\dT[\d:.]+Z/g, new Date(time).toISOString());
    const replies = prompts.map((_, turn) => `Finished step ${turn} of the warehouse job numbered ${index}.`);
    for (const [turn, name] of PLACEHOLDERS.entries()) {
      text = text.replaceAll(name, prompts[turn]).replaceAll(answerTo(name), replies[turn]);
    }
    const target = new RolloutBuilder({ id, time }).pathIn(world.codexHome);
    mkdirSync(dirname(target), { recursive: true });
    writeFileSync(target, text);
    if (index % ROLLOUTS_PER_CONVERSATION !== 0) continue;
    const rows = prompts.flatMap((prompt, turn) => [row.user(prompt, time), row.assistant(replies[turn], time + 50)]);
    database.add({ id: index.toString(16).padStart(8, "0"), cwd: world.workspace, rows });
  }
  database.close();
  return rollouts / ROLLOUTS_PER_CONVERSATION;
}
