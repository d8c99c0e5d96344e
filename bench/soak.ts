// 500 mixed turns through one bridge, while its children are killed at random. Exits with 1 if anything is lost or left.
import { setTimeout as delay } from "node:timers/promises";
import { BRIDGE, textOf } from "../test/support/agent-process.ts";
import { Random } from "../test/support/corpus/random.ts";
import { childrenLike, memoryMib, processesOfHome, until } from "../test/support/processes.ts";
import { inWorld } from "./measure.ts";

const TURNS = 500;
const KILL_SHARE = 0.08;
/** Resident memory rises and falls with garbage, so growth is judged by the heap that a full collection leaves. */
const MOST_GROWTH_MIB = 2;
const REPORT_HEAP =
  'process.on("SIGUSR2", () => { require("v8").setFlagsFromString("--expose-gc"); require("vm").runInNewContext("gc")(); console.error("heap", process.memoryUsage().heapUsed); });';
/** The bridge stops restarting a codex-acp that dies five times in five minutes, and so does codex-acp with Codex. */
const RESTARTED_KILLS = 4;
const CHILDREN = { legacy: /mcp-server/, indexer: /indexer/, "codex-acp": /codex-acp/, codex: /app-server/ };

const random = new Random(1);

async function liveHeapMib(bridge) {
  bridge.stderr = "";
  bridge.child.kill("SIGUSR2");
  return Number((await until(() => /heap (\d+)\n/.exec(bridge.stderr)))[1]) / 2 ** 20;
}

async function soak(world) {
  const legacy = [world.seedMissing("The first lost chat"), world.seedMissing("The second lost chat")];
  const migrated = world.seed(["The vault code is PELICAN."]).id;
  const probe = world.file("probe.cjs", `${REPORT_HEAP} require(${JSON.stringify(BRIDGE)});`);
  const bridge = await world.start({ script: probe });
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
    if ((turn + 1) % 100 === 0) memory.push({ rss: memoryMib(pid), heap: await liveHeapMib(bridge) });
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
  const series = (name) => memory.map((sample) => sample[name].toFixed(1)).join(", ");
  const failed = shown.filter((turn) => turn.error).length;
  console.log(`${TURNS} turns, ${failed} of them failed by these kills: ${JSON.stringify(kills)}`);
  console.log(`Lost turn records: ${lost}. Orphans: ${orphans}.`);
  console.log(`MiB after each 100 turns. Live heap: ${series("heap")}. Resident: ${series("rss")}.`);
  const killed = Object.values(kills).reduce((sum, count) => sum + count);
  return lost === 0 && orphans === 0 && memory.at(-1).heap - memory[0].heap <= MOST_GROWTH_MIB && failed <= killed;
}

process.exitCode = (await inWorld(soak)) ? 0 : 1;
