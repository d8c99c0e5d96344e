import { appendFileSync, globSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { zstdCompressSync } from "node:zlib";
import { execa } from "execa";
import { row } from "../test/support/aionui-store.ts";
import { message } from "../test/support/rollout-builder.ts";
import { fillBusyHome, fillHistory, fillLongSessions } from "./history.ts";
import { inWorld, limitRow, ratioRow, runCommand, sideBySide, timed } from "./measure.ts";

const ROLLOUTS = 10_000;
const NEWEST_HOSTLESS = 20;
const WORDS = "numbered 4204";

function catAll(world) {
  return timed(() => execa("sh", ["-c", "find sessions -type f -exec cat {} + > /dev/null"], { cwd: world.codexHome }));
}

function removeIndex(world) {
  for (const path of globSync(join(world.bridgeHome, "index-*"))) rmSync(path);
}

/** `home` has the import file, if there is one, and the number of chats, which all have to be found. */
async function plainStatus(world, { chats }) {
  const run = await runCommand(world, ["status"]);
  const [, ready] = /(\d+) ready\n/.exec(run.stdout.replaceAll(",", "")) ?? [];
  if (Number(ready) !== chats + NEWEST_HOSTLESS) throw new Error(`Only ${ready} conversations are ready.`);
  return run;
}

async function importAndStatus(world, { importPath, conversations }) {
  rmSync(world.bridgeHome, { recursive: true, force: true });
  const imported = importPath ? (await runCommand(world, ["import", importPath])).ms : 0;
  const { ms, result } = await runCommand(world, ["status", "--json"]);
  const ready = result.conversations.filter(({ status }) => status === "ready_for_migration").length;
  if (ready !== conversations) throw new Error(`Only ${ready} of ${conversations} conversations are ready.`);
  return imported + ms;
}

async function firstStatus(world, home) {
  removeIndex(world);
  return plainStatus(world, home);
}

async function searchRows(world, name) {
  const grep = () => timed(() => execa("grep", ["-rl", WORDS, "sessions"], { cwd: world.codexHome }));
  const search = async () => {
    const { ms, stdout } = await runCommand(world, ["status", "--search", WORDS]);
    if (!stdout.includes("\n1 conversation:")) throw new Error("The search did not find the one conversation.");
    return ms;
  };
  const [grepped, searched] = await sideBySide(15, [grep, search]);
  const bridge = await world.start({ isChecked: false });
  const thread = await bridge.newSession();
  const [grepAgain, asked] = await sideBySide(9, [grep, () => timed(() => bridge.prompt(thread, `/legacy ${WORDS}`))]);
  return [
    ratioRow(`${name}: a later status --search, against grep -rl`, searched, grepped, 1),
    ratioRow(`${name}: /legacy WORDS, against grep -rl`, asked, grepAgain, 1),
  ];
}

/** The commands are run as a user types them. */
function homeRows(name, fill) {
  return inWorld(async (world) => {
    const home = await fill(world, ROLLOUTS);
    await execa("sync");
    const [cat, fromNothing, first, later, laterJson] = await sideBySide(7, [
      () => catAll(world),
      () => importAndStatus(world, home),
      async () => (await firstStatus(world, home)).ms,
      async () => (await plainStatus(world, home)).ms,
      async () => (await runCommand(world, ["status", "--source", home.source, "--json"])).ms,
    ]);
    return [
      ratioRow(`${name}: the first plain status, against cat`, first, cat, 4),
      ratioRow(
        `${name}: ${home.importPath ? "import and " : ""}status --json from nothing, against cat`,
        fromNothing,
        cat,
        5,
      ),
      ratioRow(`${name}: a later plain status, against cat`, later, cat, 0.7),
      ratioRow(`${name}: a later status --json of its chats, against cat`, laterJson, cat, 1.5),
      ...(await searchRows(world, name)),
    ];
  });
}

export const busyHome = () => homeRows("Busy home", fillBusyHome);
export const legacyHome = () => homeRows("Legacy home", fillHistory);
export const longSessions = () => homeRows("Long sessions", fillLongSessions);

function firstIndexOf(rollouts) {
  return inWorld(async (world) => {
    const home = fillBusyHome(world, rollouts);
    let { peakMib } = await runCommand(world, ["import", home.importPath]);
    await execa("sync");
    const measure = async () => {
      const run = await firstStatus(world, home);
      peakMib = Math.max(peakMib, run.peakMib);
      return run.ms;
    };
    const [ms] = await sideBySide(3, [measure]);
    return { ms, peakMib };
  });
}

export async function tenfold() {
  const [base, large] = [await firstIndexOf(ROLLOUTS), await firstIndexOf(10 * ROLLOUTS)];
  return [
    ratioRow("Ten times the busy home: the first plain status", large.ms, base.ms, 12),
    limitRow("Its peak memory, workers included", large.peakMib, 400, " MiB", `${base.peakMib.toFixed(0)} MiB`),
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
  const statusWith = (lines) => async () => {
    writeFileSync(`${path}.zst`, zstdCompressSync(builder.text + lines));
    rmSync(world.bridgeHome, { recursive: true, force: true });
    return (await runCommand(world, ["status", "--json"])).ms;
  };
  rmSync(path);
  const times = await sideBySide(5, [statusWith("x\n".repeat(1e6)), statusWith("")]);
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
