// 500 mixed turns through one bridge, while its children are killed at random. Exits with 1 if anything is lost or left.
import { setTimeout as delay } from "node:timers/promises";
import { textOf } from "../test/support/agent-process.ts";
import { Random } from "../test/support/corpus/random.ts";
import { childrenLike, memoryMib, processesOfHome, until } from "../test/support/processes.ts";
import { inWorld, median } from "./measure.ts";

const TURNS = 500;
const KILL_SHARE = 0.08;
const MOST_GROWTH_MIB = 10;
/** The bridge stops restarting a codex-acp that dies five times in five minutes, and so does codex-acp with Codex. */
const RESTARTED_KILLS = 4;
const CHILDREN = { legacy: /mcp-server/, indexer: /indexer/, "codex-acp": /codex-acp/, codex: /app-server/ };

const random = new Random(1);

async function soak(world) {
  const legacy = [world.seedMissing("The first lost chat"), world.seedMissing("The second lost chat")];
  const migrated = world.seed(["The vault code is PELICAN."]).id;
  const bridge = await world.start();
  const { pid } = bridge.child;
  await bridge.migrate(migrated);
  for (const id of [...legacy, migrated]) await bridge.open(id);
  const ids = [...legacy, migrated, await bridge.newSession()];
  const kills = Object.fromEntries(Object.keys(CHILDREN).map((name) => [name, 0]));
  const [shown, memory] = [[], []];

  const killOne = async () => {
    const name = random.pick(
      Object.keys(CHILDREN).filter((each) => !each.startsWith("codex") || kills[each] < RESTARTED_KILLS),
    );
    await delay(random.between(0, 120));
    const [victim] = childrenLike(pid, CHILDREN[name]);
    if (victim && process.kill(victim, "SIGKILL")) kills[name]++;
  };
  for (let turn = 0; turn < TURNS; turn++) {
    const [id, prompt] = [random.pick(ids), `${random.pick(["Question", "think: about", "run: echo"])} ${turn}`];
    bridge.messages.length = 0;
    const [{ text, error }] = await Promise.all([bridge.prompt(id, prompt), random.chance(KILL_SHARE) && killOne()]);
    shown.push({ id, prompt, text, error });
    memory.push(memoryMib(pid));
  }
  await bridge.kill();
  await until(() => processesOfHome(world.home).length === 0).catch(() => {});
  const orphans = processesOfHome(world.home).length;

  const reader = await world.start();
  let lost = 0;
  for (const id of ids) {
    const { updates, text } = await reader.open(id);
    const prompts = new Set(textOf(updates, "user_message_chunk"));
    // The bridge records a legacy turn as far as it was shown. Codex answers for the turns that it completed.
    const owed = shown.filter((turn) => turn.id === id && (!turn.error || (legacy.includes(id) && turn.text !== "")));
    lost += owed.filter(
      (turn) => !prompts.has(turn.prompt) || (legacy.includes(id) && !text.includes(turn.text)),
    ).length;
  }
  const [early, late] = [median(memory.slice(100, 200)), median(memory.slice(-100))];
  const failed = shown.filter((turn) => turn.error).length;
  console.log(`${TURNS} turns, ${failed} of them failed by these kills: ${JSON.stringify(kills)}`);
  console.log(`Lost turn records: ${lost}. Orphans: ${orphans}.`);
  console.log(`Memory: ${early.toFixed(0)} MiB in turns 100 to 200, ${late.toFixed(0)} MiB in the last 100.`);
  const killed = Object.values(kills).reduce((sum, count) => sum + count);
  return lost === 0 && orphans === 0 && late - early <= MOST_GROWTH_MIB && failed <= killed;
}

process.exitCode = (await inWorld(soak)) ? 0 : 1;
