// Repairs a session of 100 MB, beside Codex resuming the same one.
import { randomUUID } from "node:crypto";
import { appendFileSync, readFileSync, statSync } from "node:fs";
import { emitting, noise } from "../test/support/broken-sessions.ts";
import { STOCK_ACP } from "../test/support/codex-versions.ts";
import { inWorld, limitRow, ratioRow, runCommand, sideBySide, timed } from "./measure.ts";

const SESSION_BYTES = 100e6;
const ROUNDS = 3;
const IDS = /(?<="(?:id|turn_id|call_id)":"[a-z_]*)[0-9a-f]{8}(?=-)/g;

/** What today's Codex writes for each is repeated until the file is large enough. */
const SHAPES = {
  "tool output": (codex) => codex.say("flood: 8"),
  "tool output, compacted": async (codex) => {
    for (let turn = 0; turn < 6; turn++) await codex.say("flood: 8");
    await codex.compact();
  },
  images: (codex) => codex.say("What is wrong in this screenshot?", { images: [noise(500)] }),
};

async function largeSession(world, grow) {
  const codex = await world.appServer("current");
  await codex.say("The vault code is PELICAN.");
  const path = world.rolloutOf(codex.threadId);
  const linesIn = () => readFileSync(path, "utf8").trimEnd().split("\n");
  const before = linesIn().length;
  await grow(codex);
  await codex.stop();
  const lines = linesIn();
  let ordinal = JSON.parse(lines.at(-1)).ordinal;
  const renumbered = (line) => line.replace(/"ordinal":\d+/, () => `"ordinal":${++ordinal}`);
  while (statSync(path).size < SESSION_BYTES) {
    const start = randomUUID().slice(0, 8);
    const stretch = lines.slice(before).map((line) => `${renumbered(line.replace(IDS, start))}\n`);
    appendFileSync(path, stretch.join(""));
  }
  return codex.threadId;
}

function measure(name, grow) {
  return inWorld(async (world) => {
    world.service.isStrict = false;
    world.useRemoteCompaction();
    const growBroken = async (codex) => {
      await grow(codex);
      await codex.say(emitting({ name: "", call_id: `call_${randomUUID()}` }));
    };
    const peaks = [];
    const viaBridge = async () => {
      const id = await largeSession(world, growBroken);
      const { ms, peakMib, result } = await runCommand(world, ["repair", id, "--json"]);
      if (result.sessionId === id) throw new Error("The session was not repaired.");
      peaks.push(peakMib);
      return ms;
    };
    const viaStock = async () => {
      const id = await largeSession(world, growBroken);
      const ms = await timed(async () => (await world.start({ script: STOCK_ACP, isChecked: false })).open(id));
      await world.agents.pop().stop();
      return ms;
    };
    const [bridge, stock] = await sideBySide(ROUNDS, [viaBridge, viaStock]);
    return [
      ratioRow(`repair, 100 MB of ${name}, against starting codex-acp and loading`, bridge, stock, 2),
      limitRow("Its peak memory", Math.max(...peaks), 300, " MiB"),
    ];
  });
}

export async function repair() {
  const rows = [];
  for (const [name, grow] of Object.entries(SHAPES)) rows.push(...(await measure(name, grow)));
  return rows;
}
