import { appendFileSync, rmSync, statSync } from "node:fs";
import { execa } from "execa";
import { row } from "../test/support/aionui-store.ts";
import { message } from "../test/support/rollout-builder.ts";
import { fillHistory } from "./history.ts";
import { inWorld, limitRow, ratioRow, runCommand, sideBySide, timed } from "./measure.ts";

function catAll(world) {
  return timed(() => execa("sh", ["-c", "find sessions -type f -exec cat {} + > /dev/null"], { cwd: world.codexHome }));
}

async function status(world, conversations, isFirst) {
  if (isFirst) rmSync(world.bridgeHome, { recursive: true, force: true });
  const run = await runCommand(world, ["status", "--json"]);
  const ready = run.result.conversations.filter((conversation) => conversation.status === "ready_for_migration").length;
  if (ready !== conversations) throw new Error(`Only ${ready} of ${conversations} conversations were resolved.`);
  return run;
}

function atScale(rollouts, rounds) {
  return inWorld(async (world) => {
    const conversations = await fillHistory(world, rollouts);
    await execa("sync");
    let peakMib = 0;
    const measure = (isFirst) => async () => {
      const run = await status(world, conversations, isFirst);
      peakMib = Math.max(peakMib, run.peakMib);
      return run.ms;
    };
    const [cat, first, again] = await sideBySide(rounds, [() => catAll(world), measure(true), measure(false)]);
    return { cat, first, again, peakMib };
  });
}

export async function indexing() {
  const [base, tenfold] = [await atScale(10_000, 7), await atScale(100_000, 3)];
  return [
    ratioRow("First index and resolve, against cat", base.first, base.cat, 6),
    ratioRow("status --json again, against cat", base.again, base.cat, 1.5),
    ratioRow("First index of ten times as much", tenfold.first, base.first, 12),
    limitRow("Its peak memory", tenfold.peakMib, 400, " MiB", `${base.peakMib.toFixed(0)} MiB`),
  ];
}

export function hugeRollout() {
  return inWorld(async (world) => {
    const { id, builder, path, time } = world.seed(["Profile the invoice export"]);
    const append = (build) => {
      builder.lines = [];
      appendFileSync(path, build().text);
    };
    const image = {
      type: "message",
      role: "user",
      content: [{ type: "input_image", image_url: `data:image/png;base64,${"A".repeat(54e6)}` }],
    };
    for (let call = 0; statSync(path).size < 2e9; call++) {
      append(() => builder.call(`call_${call}`, "cat build.log", "a line of the log\n".repeat(5000)));
      if (call === 10_000) {
        append(() =>
          builder.add("compacted", { message: "", replacement_history: [image, message("user", "Summary")] }),
        );
      }
    }
    append(() => builder.turn("Now cache the totals", "The totals are cached now.", { time: time + 60_000 }));
    world.store([row.user("Now cache the totals", time + 60_000)], { id: id.slice(0, 8) });
    const { peakMib, result } = await runCommand(world, ["status", "--json"]);
    if (result.conversations[0].expectedFidelity !== "lossless") {
      throw new Error("The rollout was not read to its end.");
    }
    return [limitRow("A 2 GB rollout with a 54 MB line", peakMib, 300, " MiB")];
  });
}
