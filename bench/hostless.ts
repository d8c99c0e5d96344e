// A home with many rollouts that no host holds.
import { rmSync } from "node:fs";
import { STOCK_ACP } from "../test/support/codex-versions.ts";
import { inWorld, limitRow, ratioRow, runCommand, sideBySide, timed } from "./measure.ts";

const ROLLOUTS = 50_000;

function fill(world, rollouts) {
  for (let index = 0; index < rollouts; index++) {
    world.fabricate([
      `Trace the failing ledger import, ticket ${index}`,
      `Now cache the totals for warehouse ${index}`,
    ]);
  }
}

function firstPage(world, script) {
  return async () => {
    const ms = await timed(async () => (await world.start({ script, isChecked: false })).request("session/list", {}));
    await world.agents.pop().stop();
    return ms;
  };
}

function statusOf(world, rollouts, isFirst, onPeak = () => {}) {
  return async () => {
    if (isFirst) rmSync(world.bridgeHome, { recursive: true, force: true });
    const { ms, peakMib, result } = await runCommand(world, ["status", "--json"]);
    if (result.conversations.length !== rollouts) throw new Error(`Only ${result.conversations.length} were listed.`);
    onPeak(peakMib);
    return ms;
  };
}

export function hostless() {
  return inWorld((large) =>
    inWorld(async (small) => {
      fill(large, ROLLOUTS);
      fill(small, ROLLOUTS / 10);
      let peak = 0;
      const notePeak = (peakMib) => {
        peak = Math.max(peak, peakMib);
      };
      const [first, again, tenth] = await sideBySide(1, [
        statusOf(large, ROLLOUTS, true, notePeak),
        statusOf(large, ROLLOUTS, false, notePeak),
        statusOf(small, ROLLOUTS / 10, true),
      ]);
      const pages = await sideBySide(5, [firstPage(large), firstPage(large, STOCK_ACP)]);
      return [
        ratioRow("Spawn to the first page of 50,000 rollouts with no host, against codex-acp", ...pages, 1.2),
        ratioRow("Their first status --json, against that of a tenth as many", first, tenth, 12),
        ratioRow("Their status --json again, against the first", again, first, 0.35),
        limitRow("Its peak memory", peak, 1000, " MiB"),
      ];
    }),
  );
}
