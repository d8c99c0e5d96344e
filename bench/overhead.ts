import { rmSync } from "node:fs";
import { setTimeout as delay } from "node:timers/promises";
import { BRIDGE } from "../test/support/agent-process.ts";
import { STOCK_ACP } from "../test/support/codex-versions.ts";
import { childrenLike, cpuTicks, memoryMib, until, watchCount } from "../test/support/processes.ts";
import { fillHistory } from "./history.ts";
import { extraRow, inWorld, limitRow, median, percentile, ratioRow, sideBySide, timed } from "./measure.ts";

const BOTH = [BRIDGE, STOCK_ACP];
const IDLE_MS = 10_000;
/** V8 collects garbage a few more times after a process has gone quiet. */
const SETTLE_MS = 20_000;

function start(world, script) {
  return world.start({ script, isChecked: false });
}

async function startUp(world, work) {
  let starts = 0;
  const measure = (script) => async () => {
    const ms = await timed(() => start(world, script));
    // Long enough for Node to write its compile cache, as any real session is.
    if (++starts <= 2) await delay(1200);
    await world.agents.pop().stop();
    return ms;
  };
  return ratioRow(work, ...(await sideBySide(21, BOTH.map(measure))), 0.9);
}

async function withSession(world, script) {
  const agent = await start(world, script);
  return { agent, sessionId: await agent.newSession() };
}

function roundTrip({ agent, sessionId }) {
  return timed(() => agent.request("session/set_mode", { sessionId, modeId: "read-only" }));
}

function isIndexing({ agent }) {
  return childrenLike(agent.child.pid, /indexer/).length > 0;
}

async function stream(world) {
  const agents = [await start(world, BRIDGE), await start(world, STOCK_ACP)];
  const measure = (agent) => async () => {
    const sessionId = await agent.newSession();
    agent.messages.length = 0;
    return timed(() => agent.prompt(sessionId, "deltas: 20000"));
  };
  return ratioRow("A turn of 20,000 deltas", ...(await sideBySide(15, agents.map(measure))), 1.05);
}

async function roundTrips(world) {
  rmSync(world.bridgeHome, { recursive: true, force: true });
  const stock = await withSession(world, STOCK_ACP);
  const bridge = await withSession(world, BRIDGE);
  const sample = async (isOver) => {
    const samples = [[], []];
    while (!isOver(samples[0].length)) {
      for (const [index, each] of [bridge, stock].entries()) samples[index].push(await roundTrip(each));
    }
    return samples;
  };
  let isIndexed = false;
  void bridge.agent.request("_bridge/status", { conversationId: "00000000-aionui" }).then(() => {
    isIndexed = true;
  });
  const busy = await sample(() => isIndexed);
  await until(() => !isIndexing(bridge));
  const quiet = await sample((count) => count >= 2000);
  return [
    extraRow("A small request's round trip", ...quiet.map(median), 0.2),
    extraRow("Its p99 while a first index runs", ...busy.map((samples) => percentile(samples, 0.99)), 5),
  ];
}

async function idle(world) {
  const [bridge, stock] = [await withSession(world, BRIDGE), await withSession(world, STOCK_ACP)];
  const { pid } = bridge.agent.child;
  await bridge.agent.request("session/list", {});
  await until(() => !isIndexing(bridge));
  await delay(SETTLE_MS);
  const ticks = cpuTicks(pid);
  await delay(IDLE_MS);
  return [
    limitRow("Idle: memory", memoryMib(pid), 80, " MiB", `${memoryMib(stock.agent.child.pid).toFixed(0)} MiB`),
    limitRow("Idle: CPU in 10 s", (cpuTicks(pid) - ticks) * 10, 0, " ms"),
    limitRow("Idle: watches", watchCount(pid), 64, ""),
  ];
}

/** What the bridge costs in front of ordinary sessions, against stock codex-acp. */
export async function overhead() {
  const empty = await inWorld(async (world) => [
    await startUp(world, "Spawn to initialize, no history"),
    await stream(world),
  ]);
  const full = await inWorld(async (world) => {
    await fillHistory(world, 10_000);
    return [
      await startUp(world, "Spawn to initialize, 10,000 rollouts"),
      ...(await roundTrips(world)),
      ...(await idle(world)),
    ];
  });
  return [...empty, ...full];
}
