import { setTimeout as delay } from "node:timers/promises";
import { OPTED_IN } from "../test/support/agent-process.ts";
import { AionUiDatabase } from "../test/support/aionui-store.ts";
import { STOCK_ACP } from "../test/support/codex-versions.ts";
import { childrenLike, until } from "../test/support/processes.ts";
import { inWorld, limitRow, median, ratioRow, runCommand, sideBySide, timed } from "./measure.ts";

const SETTLE_MS = 1200;

function prompts(topic) {
  return [`Profile the ${topic} export`, `Now cache the ${topic} totals`];
}

export function migration() {
  return inWorld(async (world) => {
    let round = 0;
    const viaBridge = async () => {
      const { id } = await world.record("0.114", prompts(`invoice${++round}`));
      return (await runCommand(world, ["migrate", id, "--json"])).ms;
    };
    const viaStock = async () => {
      const { nativeId } = await world.hold("0.114", prompts(`ledger${round}`));
      const ms = await timed(async () => (await world.start({ script: STOCK_ACP, isChecked: false })).open(nativeId));
      await world.agents.pop().stop();
      return ms;
    };
    // As for a user who has had the bridge open before: only a longer run fills Node's compile cache.
    await world.start();
    await delay(SETTLE_MS);
    await world.agents.pop().stop();
    return [
      ratioRow("migrate, against starting codex-acp and loading", ...(await sideBySide(9, [viaBridge, viaStock])), 2),
    ];
  });
}

/** From the host's last write to the notification. The indexer has exited each time, which is the slow case. */
export function liveCapture() {
  return inWorld(async (world) => {
    const database = new AionUiDatabase(world.databasePath);
    const bridge = await world.start({ capabilities: OPTED_IN, isChecked: false });
    const samples = [];
    for (let round = 0; round < 9; round++) {
      const { rows, nativeId } = await world.hold("0.114", prompts(`invoice${round}`));
      await delay(SETTLE_MS);
      await until(() => childrenLike(bridge.child.pid, /indexer/).length === 0);
      database.add({ id: `round${round}`, cwd: world.workspace, rows });
      samples.push(
        await timed(() => bridge.waitFor((message) => message.params?.conversation?.nativeSessionId === nativeId)),
      );
    }
    database.close();
    return [limitRow("Live capture, from the last write", median(samples), 250, " ms")];
  });
}
