import { appendFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { zstdCompressSync } from "node:zlib";
import { execa } from "execa";
import { row } from "../test/support/aionui-store.ts";
import { message } from "../test/support/rollout-builder.ts";
import { fillBusyHome, fillHistory } from "./history.ts";
import { inWorld, limitRow, ratioRow, runCommand, sideBySide, timed } from "./measure.ts";

function catAll(world) {
  return timed(() => execa("sh", ["-c", "find sessions -type f -exec cat {} + > /dev/null"], { cwd: world.codexHome }));
}

async function status(world, source, conversations, isFirst) {
  if (isFirst) rmSync(world.bridgeHome, { recursive: true, force: true });
  const run = await runCommand(world, ["status", "--source", source, "--json"]);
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
      const run = await status(world, "aionui", conversations, isFirst);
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
    if (result.conversations[0].turns.inContext !== 2) {
      throw new Error("The rollout was not read to its end.");
    }
    return [limitRow("A 2 GB rollout with a 54 MB line", peakMib, 300, " MiB")];
  });
}

export function busyHome() {
  return inWorld(async (world) => {
    const chats = fillBusyHome(world, 10_000);
    await execa("sync");
    const importAndStatus = async () => {
      rmSync(world.bridgeHome, { recursive: true, force: true });
      return (
        (await runCommand(world, ["import", chats, "--json"])).ms + (await status(world, "import", 1000, false)).ms
      );
    };
    const [cat, imported] = await sideBySide(7, [() => catAll(world), importAndStatus]);
    const grep = () => timed(() => execa("grep", ["-rl", "numbered 4204", "sessions"], { cwd: world.codexHome }));
    const search = async () => {
      const { ms, result } = await runCommand(world, ["status", "--search", "numbered 4204", "--json"]);
      if (result.conversations.length !== 1) throw new Error("The search did not find the one conversation.");
      return ms;
    };
    const bridge = await world.start({ isChecked: false });
    const thread = await bridge.newSession();
    const inChat = () => timed(() => bridge.prompt(thread, "/legacy numbered 4204"));
    const [grepped, searched, asked] = await sideBySide(9, [grep, search, inChat]);
    return [
      ratioRow("import and status --json in a busy home, against cat", imported, cat, 5),
      ratioRow("status --search there, against grep -rl", searched, grepped, 1),
      ratioRow("/legacy WORDS there, against grep -rl", asked, grepped, 1),
    ];
  });
}

async function compressedLoad(world) {
  const conversationOf = (topic) =>
    world.seed(Array.from({ length: 300 }, (_, turn) => `${topic} step ${turn} ${"and so on ".repeat(200)}`));
  const [compressed, plain] = [conversationOf("Invoices"), conversationOf("Ledgers")];
  writeFileSync(`${compressed.path}.zst`, zstdCompressSync(compressed.builder.text));
  rmSync(compressed.path);
  const bridge = await world.start({ isChecked: false });
  const loads = [compressed, plain].map(
    ({ id }) =>
      () =>
        timed(() => bridge.open(id)),
  );
  return ratioRow("Loading 300 compressed turns, against plain ones", ...(await sideBySide(7, loads)), 1.5);
}

async function hostileFiles(world) {
  const { builder, path } = world.seed(["Profile the invoice export"]);
  const firstStatus = (lines) => async () => {
    writeFileSync(`${path}.zst`, zstdCompressSync(builder.text + lines));
    rmSync(world.bridgeHome, { recursive: true, force: true });
    return (await runCommand(world, ["status", "--json"])).ms;
  };
  rmSync(path);
  const times = await sideBySide(5, [firstStatus("x\n".repeat(1e6)), firstStatus("")]);
  const blank = world.file("blank.json", `${"    \n".repeat(2e6)}[]`);
  const { peakMib } = await runCommand(world, ["import", blank, "--json"]);
  return [
    ratioRow("A rollout of a million bad lines, against a sound one", ...times, 3),
    limitRow("An import of 10 MB of blank lines", peakMib, 150, " MiB"),
  ];
}

export async function oddFiles() {
  return [await inWorld(compressedLoad), ...(await inWorld(hostileFiles))];
}
