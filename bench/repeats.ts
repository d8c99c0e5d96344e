// Text that occurs thousands of times, with no times to tell it apart by.
import { rmSync } from "node:fs";
import { RolloutBuilder } from "../test/support/rollout-builder.ts";
import { inWorld, limitRow, ratioRow, runCommand, sideBySide } from "./measure.ts";

const SIZE = 2000;

function stage(world, chats, turns) {
  const exchange = [
    { role: "user", text: "continue" },
    { role: "assistant", text: "Done." },
  ];
  const records = Array.from({ length: chats }, (_, id) => {
    const builder = new RolloutBuilder({ cwd: world.workspace, time: world.nextHour() });
    for (let turn = 0; turn < turns; turn++) builder.turn("continue", "Done.", { time: builder.time + 1000 });
    builder.write(world.codexHome);
    return JSON.stringify({ id, cwd: world.workspace, messages: Array(turns).fill(exchange).flat() });
  });
  return world.file("chats.jsonl", records.join("\n"));
}

function doubled(work, shapeOf) {
  return inWorld((largeWorld) =>
    inWorld(async (smallWorld) => {
      const peaks = [];
      const importing = (world, size, index) => {
        const path = stage(world, ...shapeOf(size));
        return async () => {
          rmSync(world.bridgeHome, { recursive: true, force: true });
          const { ms, peakMib } = await runCommand(world, ["import", path, "--json"]);
          peaks[index] = peakMib;
          return ms;
        };
      };
      const times = await sideBySide(5, [importing(largeWorld, 2 * SIZE, 0), importing(smallWorld, SIZE, 1)]);
      return [
        ratioRow(`${work}, 4,000 against 2,000`, ...times, 2.2),
        limitRow("Its peak memory, the same", peaks[0] / peaks[1], 2.2, "x", `${peaks[1].toFixed(0)} MiB`),
      ];
    }),
  );
}

export async function repeats() {
  return [
    ...(await doubled("Turns of one chat that all say the same", (size) => [1, size])),
    ...(await doubled("Identical chats", (size) => [size, 1])),
  ];
}
