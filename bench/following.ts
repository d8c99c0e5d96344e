// What a change costs, and whom a scan holds up.
import { readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { lastPromptOf } from "../src/demo/scripted-model.ts";
import { OPTED_IN } from "../test/support/agent-process.ts";
import { row } from "../test/support/aionui-store.ts";
import { childrenLike, until } from "../test/support/processes.ts";
import { fillDatabase } from "./history.ts";
import { inWorld, limitRow, ratioRow, runCommand, sideBySide, timed } from "./measure.ts";

const SECOND_LOOK_MS = 600;
const SCAN_UNDERWAY_MS = 400;

function isIndexing(bridge) {
  return childrenLike(bridge.child.pid, /indexer/).length > 0;
}

async function atRest(bridge) {
  await delay(SECOND_LOOK_MS);
  await until(() => !isIndexing(bridge), 120_000);
}

async function homeOf(world, conversations) {
  const { database, chats } = fillDatabase(world, conversations);
  await runCommand(world, ["status", "--json"]);
  const migrate = async () => (await runCommand(world, ["migrate", chats.pop().id, "--json"])).ms;
  const follow = async () => {
    const bridge = await world.start({ capabilities: OPTED_IN, isChecked: false });
    await bridge.request("_bridge/status", {});
    const newTurn = (isCold) => async () => {
      await (isCold ? atRest(bridge) : delay(SECOND_LOOK_MS));
      const { id, builder } = chats.shift();
      const text = `One more thing about ${id}`;
      builder.turn(text, "Done.").write(world.codexHome);
      const isReported = ({ params }) =>
        params?.conversation?.sourceId === id && params.conversation.turns.inContext === 3;
      const reported = bridge.waitFor(isReported, bridge.messages.length);
      database.add({ id, rows: [row.user(text, builder.time)] });
      return timed(() => reported);
    };
    return { cold: newTurn(true), warm: newTurn(false) };
  };
  return { migrate, follow, database };
}

export function growth() {
  return inWorld((largeWorld) =>
    inWorld(async (smallWorld) => {
      const homes = [await homeOf(largeWorld, 10_000), await homeOf(smallWorld, 100)];
      const migrations = await sideBySide(
        9,
        homes.map(({ migrate }) => migrate),
      );
      const bridges = [await homes[0].follow(), await homes[1].follow()];
      const cold = await sideBySide(
        7,
        bridges.map((each) => each.cold),
      );
      const warm = await sideBySide(
        9,
        bridges.map((each) => each.warm),
      );
      for (const { database } of homes) database.close();
      return [
        ratioRow("A new host turn to its update, among 10,000 conversations against 100", ...cold, 2),
        ratioRow("The same while the indexer is still running", ...warm, 2),
        ratioRow("One migration, among 10,000 against 100", ...migrations, 1.2),
      ];
    }),
  );
}

function removeIndex({ bridgeHome }) {
  for (const name of readdirSync(bridgeHome).filter((each) => each.startsWith("index-")))
    rmSync(join(bridgeHome, name));
}

async function firstList(world, conversations) {
  removeIndex(world);
  const bridge = await world.start({ isChecked: false });
  const { sessions } = await bridge.request("session/list", {});
  await world.agents.pop().stop();
  const listed = sessions.filter(({ _meta }) => _meta?.["codex-bridge"]).length;
  return limitRow("Its rows missing from the first list", conversations - listed, 0, "");
}

async function promptRows(world, database, chats) {
  const bridge = await world.start({ isChecked: false });
  const { id } = world.seed(["The vault code is PELICAN."]);
  await bridge.migrate(id);
  await bridge.open(id);
  let count = 0;
  const toModel = async () => {
    const text = `Question ${++count}`;
    const startedAt = performance.now();
    const { promise: ms, resolve } = Promise.withResolvers();
    world.model.script = (request) => {
      if (lastPromptOf(request) === text) resolve(performance.now() - startedAt);
      return ["Noted."];
    };
    await bridge.prompt(id, text);
    return ms;
  };
  const addRow = () => database.add({ id: chats[count % chats.length].id, rows: [row.user("More", Date.now())] });
  const after = (disturb) => async () => {
    await atRest(bridge);
    await disturb();
    return toModel();
  };
  const startFirstIndex = () => {
    removeIndex(world);
    addRow();
    return delay(SCAN_UNDERWAY_MS);
  };
  const [idle, scanning, written] = await sideBySide(15, [() => {}, startFirstIndex, addRow].map(after));
  return [
    ratioRow("A migrated prompt to the model during a first index, against idle", scanning, idle, 1.2),
    ratioRow("The same just after a write to that database", written, idle, 1.2),
  ];
}

export function largeHost() {
  return inWorld(async (world) => {
    const { database, chats } = fillDatabase(world, 500, 900_000);
    const { peakMib } = await runCommand(world, ["status", "--json"]);
    const rows = [
      limitRow("Peak memory for a 500 MB host database", peakMib, 250, " MiB"),
      await firstList(world, chats.length),
      ...(await promptRows(world, database, chats)),
    ];
    database.close();
    return rows;
  });
}
