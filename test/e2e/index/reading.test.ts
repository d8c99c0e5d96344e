import { existsSync, mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import Database from "better-sqlite3";
import { expect } from "vitest";
import { row } from "../../support/aionui-store.ts";
import { providerTest as test } from "../../support/fixture.ts";

const [FIRST, SECOND] = ["The vault code is PELICAN.", "The door code is WALRUS."];
const KEY = "sk-live-4f9a0c7d21b84e6fa3c5";
const DECISIONS = ["conversations", "migrations", "merges", "choices", "turns", "threads"];

function decisionsIn(world) {
  const database = new Database(join(world.bridgeHome, "bridge.db"), { readonly: true });
  const rows = DECISIONS.map((table) => database.prepare(`SELECT * FROM ${table}`).all());
  database.close();
  return rows;
}

/** Options for a command that runs `script` first. */
function preloading(world, script) {
  return { env: { NODE_OPTIONS: `--require ${world.file("preload.cjs", script)}` } };
}

/** A look at any folder under `parent` goes through `slowly`, which is given the look as a function. */
function slowFolders(parent, slowly) {
  return `const files = require("node:fs/promises");
    const { stat } = files;
    const slowly = ${slowly};
    files.stat = (path) => (path.startsWith(${JSON.stringify(parent)}) ? slowly(() => stat(path)) : stat(path));`;
}

test("commands that only read show a merge, and leave it to one that changes something", async ({ world }) => {
  const [first, second] = [world.seed([FIRST]), world.fabricate([SECOND])];
  await world.cli(["migrate", first.id]);
  await world.cli(["migrate", second.nativeId]);
  world.store(second.rows, { id: first.id.replace("-aionui", "") });
  const before = decisionsIn(world);

  const { conversations } = await world.json("status");
  expect(conversations).toMatchObject([{ conversationId: first.id, migration: { sessionId: first.nativeId } }]);
  for (const args of [
    ["show", second.nativeId],
    ["explain", first.id],
    ["report"],
    ["migrate", "--all", "--dry-run"],
  ]) {
    expect(await world.cli(args)).toMatchObject({ exitCode: 0 });
  }
  const [, migrations, merges, ...others] = decisionsIn(world);
  expect([migrations, merges, ...others]).toEqual(before.slice(1));
  expect((await world.json("status")).conversations).toMatchObject([{ turns: conversations[0].turns }]);

  await world.cli(["migrate", first.id]);
  expect(decisionsIn(world)[2]).toEqual([{ native_id: second.nativeId, conversation_id: first.id }]);
  expect((await world.json("status")).conversations).toMatchObject([
    { migration: { turns: { total: 2, inContext: 2 } } },
  ]);
});

test("a later status starts no program, however much later, until the configuration changes", async ({ world }) => {
  world.seed([FIRST]);
  await world.cli(["status"]);
  const log = join(world.root, "started");
  const tomorrow = preloading(
    world,
    `const { now } = Date;
    Date.now = () => now() + 86_400_000;
    const { prototype } = require("node:child_process").ChildProcess;
    const { spawn } = prototype;
    prototype.spawn = function (options) {
      require("node:fs").appendFileSync(${JSON.stringify(log)}, options.file);
      return spawn.call(this, options);
    };`,
  );
  expect((await world.cli(["status"], tomorrow)).stdout).toContain("ready");
  expect(existsSync(log)).toBe(false);
  world.configure({ model_context_window: 100_000 });
  await world.cli(["status"], tomorrow);
  expect(readFileSync(log, "utf8")).toContain("codex");
});

test("workspaces that wait their turn for seconds are not gone", async ({ world }) => {
  const parent = join(world.root, "projects");
  for (let index = 0; index < 40; index++) {
    const cwd = join(parent, String(index));
    mkdirSync(cwd, { recursive: true });
    world.fabricate([`Look at project ${index}`], { cwd });
  }
  const oneAtATime = `((last) => (look) => (last = last.then(() => new Promise((go) => setTimeout(go, 100)))).then(look))(Promise.resolve())`;
  const { stdout } = await world.cli(["status", "--json"], preloading(world, slowFolders(parent, oneAtATime)));
  const { conversations, problems } = JSON.parse(stdout);
  expect(conversations.map(({ status }) => status)).toEqual(Array(40).fill("ready_for_migration"));
  expect(problems).toEqual([]);
});

test("a workspace that never answers is named, and gets no stand-in", async ({ world }) => {
  const { id } = world.seed([FIRST]);
  const dead = preloading(world, slowFolders(world.workspace, "() => new Promise(() => {})"));
  expect(JSON.parse((await world.cli(["status", "--json"], dead)).stdout)).toMatchObject({
    conversations: [{ blockers: [] }],
    problems: [{ path: world.workspace, message: expect.stringContaining("does not answer") }],
  });
  expect(await world.cli(["migrate", "--yes"], dead)).toMatchObject({ exitCode: 1 });
  expect(existsSync(join(world.bridgeHome, "stand-in-folders"))).toBe(false);
  expect(await world.json("status")).toMatchObject({ conversations: [{ migration: null }], problems: [] });
  expect(await world.json("migrate", id)).toMatchObject({ fidelity: "lossless" });
});

test.for([false, true])(
  "a key that is blanked in a long message is gone at once (migrated: %s)",
  async (isMigrated, { world }) => {
    const { id } = world.seed([`${"Read the whole of this log. ".repeat(60)}The key is ${KEY} for now.`]);
    const output = row.command("call_7", "cat .env", `${"# a comment\n".repeat(200)}KEY=${KEY}`, Date.UTC(2025, 10, 1));
    const other = world.store([row.user("Print the settings", Date.UTC(2025, 10, 1)), output]);
    if (isMigrated) await world.cli(["migrate", id]);
    expect((await world.cli(["show", id])).stdout).toContain(KEY);
    const database = new Database(world.databasePath);
    database.prepare("UPDATE messages SET content = replace(content, ?, ?)").run(KEY, "*".repeat(KEY.length));
    database.close();

    expect((await world.json("show", id)).turns[0].text).toContain("The key is ****");
    expect((await world.cli(["show", other])).stdout).toMatch(/KEY=\*{20}/);
    expect((await world.json("status")).conversations).toHaveLength(2);
    expect(await world.json("status", id)).toMatchObject({ conversations: [{ turns: { total: 1, inContext: 1 } }] });
    const report = join(world.root, "report.html");
    await world.cli(["report", report]);
    expect(readFileSync(report, "utf8")).toContain("The key is ****");
  },
);

test.for(["*".repeat(KEY.length), "[REDACTED]"])(
  "a migrated import stays one chat, and shows no key, once that is %s in its prompt and its answer",
  async (blank, { world }) => {
    const [prompt, answer] = [`Deploy the shop with the key ${KEY} today`, `The shop is deployed, and ${KEY} works.`];
    world.fabricate([]).builder.turn(prompt, answer).write(world.codexHome);
    const messages = [
      { role: "user", text: prompt },
      { role: "assistant", text: answer },
    ];
    const json = JSON.stringify([{ id: "7", title: "Deploy", cwd: world.workspace, messages }]);
    await world.cli(["import", world.file("chats.json", json)]);
    const { conversationId } = await world.json("migrate", "Deploy");
    world.file("chats.json", json.replaceAll(KEY, blank));

    expect((await world.json("status")).conversations).toMatchObject([
      { conversationId, migration: { fidelity: "lossless" } },
    ]);
    const report = join(world.root, "report.html");
    await world.cli(["report", report]);
    for (const text of [(await world.cli(["show", "Deploy"])).stdout, readFileSync(report, "utf8")]) {
      expect(text).toContain(`and ${blank} works`);
      expect(text).not.toContain(KEY);
    }
  },
);
