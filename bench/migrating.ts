// What each conversation of a batch costs, beside the start that a batch pays once.
import { cpSync, renameSync, rmSync } from "node:fs";
import { STOCK_ACP } from "../test/support/codex-versions.ts";
import { fillDatabase } from "./history.ts";
import { inWorld, ratioRow, runCommand, sideBySide, timed } from "./measure.ts";

const BATCH = 50;
const ROUNDS = 3;

/** Each batch is migrated, and then undone by putting the state back, so that every round has the same work. */
async function homeOf(world, conversations) {
  const { database, chats } = fillDatabase(world, conversations);
  database.close();
  const load = async () => {
    const { builder } = chats[0];
    const ms = await timed(async () => (await world.start({ script: STOCK_ACP, isChecked: false })).open(builder.id));
    await world.agents.pop().stop();
    return ms;
  };
  // Codex indexes its home at its first start, and so does the bridge.
  await load();
  await runCommand(world, ["status", "--json"]);
  const ids = chats.slice(-BATCH).map(({ id }) => id);
  const migrateEach =
    (...options) =>
    async () => {
      const restore = snapshot(world);
      const targets = conversations === BATCH ? ["--all"] : ids;
      const { ms, result } = await runCommand(world, ["migrate", ...targets, ...options, "--json"]);
      if (result.migrated.length !== BATCH) throw new Error(`Only ${result.migrated.length} were migrated.`);
      restore();
      return ms / BATCH;
    };
  return { load, takeover: migrateEach(), stitch: migrateEach("--strategy", "stitch") };
}

function snapshot(world) {
  const copy = `${world.bridgeHome}-copy`;
  cpSync(world.bridgeHome, copy, { recursive: true });
  const before = new Set(world.rollouts().map(({ path }) => path));
  return () => {
    for (const { path } of world.rollouts()) if (!before.has(path)) rmSync(path);
    rmSync(world.bridgeHome, { recursive: true });
    renameSync(copy, world.bridgeHome);
  };
}

export function manyMigrations() {
  return inWorld((largeWorld) =>
    inWorld(async (smallWorld) => {
      const [large, small] = [await homeOf(largeWorld, 10_000), await homeOf(smallWorld, BATCH)];
      const contenders = [small.load, small.takeover, small.stitch, large.takeover, large.stitch];
      const [load, takeover, stitch, largeTakeover, largeStitch] = await sideBySide(ROUNDS, contenders);
      return [
        ratioRow("Each takeover of migrate --all, against starting codex-acp and loading", takeover, load, 0.25),
        ratioRow("Each stitch, the same", stitch, load, 0.25),
        ratioRow("Each of 50 takeovers, among 10,000 conversations against 50", largeTakeover, takeover, 1.2),
        ratioRow("Each of 50 stitches, the same", largeStitch, stitch, 1.2),
      ];
    }),
  );
}
