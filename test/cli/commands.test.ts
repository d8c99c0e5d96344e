import { globSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import stringWidth from "string-width";
import { expect } from "vitest";
import { chainOf, seedIn, workedLink } from "../support/chains.ts";
import { asImported } from "../support/imported.ts";
import { test } from "../support/in-process.ts";
import { twins } from "../support/twins.ts";

const [FIRST, SECOND, LATER] = ["The vault code is PELICAN.", "The door code is WALRUS.", "The gate code is OCELOT."];

test("status is a table with totals, filters and the next step, cut by width on screen", async ({ world }) => {
  const { id } = world.seed(["修复登录页面的报错".repeat(12)]);
  world.seedMissing();
  const { stdout } = await world.cli(["status"]);
  expect(stdout).toMatch(/2 conversations: 1 ready, 1 missing\nNext: codex-bridge migrate --yes/);
  expect(stringWidth(stdout.split("\n").find((line) => line.startsWith(id)))).toBeLessThanOrEqual(160);
  for (const filter of [["--status", "ready"], ["--search", "登录"], [id.slice(0, 8)]]) {
    expect((await world.json("status", ...filter)).conversations).toMatchObject([{ conversationId: id }]);
  }
  expect((await world.json("status", "--cwd", world.home)).conversations).toEqual([]);
  expect(await world.cli(["status", "c0ffee"])).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining("fits 2 conversations"),
  });
});

test("an imported file is remembered and kept in step, and a bad record is named", async ({ world }) => {
  const [first, second] = ["Profile the invoice export", "Rename the billing module"].map((text, index) =>
    JSON.stringify(asImported(world.fabricate([text]), `chat-${index}`, world.workspace)),
  );
  const path = world.file("chats.jsonl", `${first}\n{"id":"bad","cwd":"/","messages":[{"role":"robot","text":""}]}\n`);
  expect(await world.cli(["import", path])).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining("line 2: field messages[0].role"),
  });
  writeFileSync(path, `${first}\n${second}\n`);
  expect((await world.json("status", "--status", "ready")).conversations).toHaveLength(2);
  expect((await world.json("migrate", "chat-0")).fidelity).toBe("lossless");
  rmSync(path);
  await world.cli(["import", "--forget", path]);
  expect(await world.json("status", "--source", "import")).toMatchObject({
    conversations: [{ sourceId: "chat-0", status: "migrated" }],
    problems: [],
  });
});

test("explain, confirm, migrate and undo work by the host's id, and a confirmation survives a rescan", async ({
  world,
}) => {
  const { id, nativeIds } = world.seedAmbiguous(["Profile the invoice export"]);
  const hostId = id.slice(0, 8);
  expect((await world.cli(["explain", hostId])).stdout).toContain(`${nativeIds[0]} also fits`);
  expect((await world.cli(["migrate", hostId])).exitCode).toBe(1);
  await world.cli(["confirm", hostId, nativeIds[1].slice(0, 13).toUpperCase()]);
  for (const file of globSync(join(world.bridgeHome, "index-*"))) rmSync(file);
  expect((await world.json("migrate", hostId)).sessionId).toBe(nativeIds[1]);
  expect((await world.json("undo", hostId, "--dry-run")).status).toBe("migrated");
  expect((await world.json("undo", hostId)).status).toBe("ready_for_migration");
});

test("wrong usage exits with 2, and every subcommand has help with an example", async ({ world }) => {
  for (const args of [
    ["frobnicate"],
    ["migrate"],
    ["migrate", "x", "--all"],
    ["status", "--status", "odd"],
    ["setup", "notepad"],
    ["confirm", "x"],
  ]) {
    expect((await world.cli(args)).exitCode, args.join(" ")).toBe(2);
  }
  for (const name of [
    "status",
    "import",
    "explain",
    "confirm",
    "migrate",
    "undo",
    "doctor",
    "setup",
    "report",
    "demo",
  ]) {
    expect((await world.cli([name, "--help"])).stdout).toContain(`Example:\n  codex-bridge ${name}`);
  }
});

test("migrate and undo take several ids of any kind, and each conversation once", async ({ world }) => {
  const whole = world.seed(["Total the invoice lines for March"]).id;
  world.store(world.fabricate(["Rename the ledger exporter module"]).rows, { id: "feed0123" });
  const hostless = world.fabricate(["Trace the failing warehouse import"]).builder.id;
  const typed = [whole, "feed01", hostless, whole.replace("-aionui", ""), hostless.slice(0, 13)];
  const idsOf = (conversations) => conversations.map(({ conversationId }) => conversationId).toSorted();
  const expected = [whole, "feed0123-aionui", hostless].toSorted();
  expect(idsOf((await world.json("migrate", ...typed)).migrated)).toEqual(expected);
  expect(idsOf((await world.json("undo", ...typed)).undone)).toEqual(expected);
});

test("a wrong confirmation comes back after an undo, until it is rejected", async ({ world }) => {
  const {
    id,
    nativeIds: [right, wrong],
  } = twins(world);
  await world.cli(["confirm", id, wrong]);
  await world.cli(["migrate", id]);
  await world.cli(["undo", id]);
  expect(await world.json("reject", id, wrong)).toMatchObject({ rejected: [wrong], candidates: [{ id: right }] });
  expect(await world.json("migrate", "--all")).toMatchObject({ migrated: [{ sessionId: right }] });
  expect((await world.json("status", "--source", "codex")).conversations).toMatchObject([{ conversationId: wrong }]);

  expect(await world.json("reject", id, right)).toMatchObject({ status: "missing", migration: null });
  expect(await world.json("confirm", id, wrong)).toMatchObject({
    rejected: [right],
    sessions: [{ id: wrong }],
    confidence: 1,
  });
  expect((await world.cli(["reject", id, "feed"])).stderr).toContain("is not a candidate");
  expect((await world.cli(["reject", id, "7"])).stderr).toContain("none has the number 7");
});

test("migrate --all takes sessions with no host only by name, and no candidate is among them", async ({ world }) => {
  const { nativeId } = world.fabricate([FIRST]);
  const { id } = world.seed([SECOND]);
  world.seedAmbiguous([LATER]);
  expect(await world.json("migrate", "--all")).toMatchObject({
    migrated: [{ conversationId: id }],
    skipped: [{ status: "ambiguous" }],
  });
  expect(await world.json("migrate", "--all", "--source", "codex")).toMatchObject({
    migrated: [{ conversationId: nativeId, sessionId: nativeId, fidelity: "lossless" }],
    skipped: [],
  });
});

test("with several conversations, --cwd and --map move only those that they are for", async ({ world }) => {
  const folder = (...names) => mkdirSync(join(world.root, ...names), { recursive: true }) && join(world.root, ...names);
  const expected = {
    [seedIn(world, world.workspace, "Profile the invoice export")]: world.workspace,
    [seedIn(world, "/gone/elsewhere", "Cache the ledger totals")]: folder("spare"),
    [seedIn(world, "/Users/ann/code/Shop", "Rename the billing module")]: folder("code", "Shop"),
    [seedIn(world, "/Users/ann/code/blog/site", "Fix the feed's dates")]: folder("blog", "site"),
    [seedIn(world, "C:\\Work\\API", "Document the refund endpoint")]: folder("home", "work", "API"),
  };
  const maps = [`/Users/ann/code=${world.root}/code`, `/Users/ann/code/blog/=${world.root}/blog`, "c:/work=~/work"];
  await world.cli(["migrate", "--all", "--cwd", join(world.root, "spare"), ...maps.flatMap((map) => ["--map", map])]);
  const { conversations } = await world.json("status", "--status", "migrated");
  expect(Object.fromEntries(conversations.map(({ conversationId, cwd }) => [conversationId, cwd]))).toEqual(expected);
});

test("--use-current-provider copies nothing that is on that provider, and loses nothing that has no reasoning", async ({
  world,
}) => {
  const same = world.seed([FIRST]);
  const other = chainOf(world, [workedLink(world, "a", 1, () => {}, { model_provider: "gone" })]);
  const { migrated } = await world.json("migrate", "--all", "--use-current-provider");
  const fidelityOf = (id) => migrated.find(({ conversationId }) => conversationId === id).fidelity;
  expect([fidelityOf(same.id), fidelityOf(other)]).toEqual(["lossless", "stitched"]);
});
