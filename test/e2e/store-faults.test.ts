import { readdirSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import Database from "better-sqlite3";
import { expect } from "vitest";
import { BRIDGE } from "../support/agent-process.ts";
import { inProject } from "../support/codex-versions.ts";
import { providerTest as test } from "../support/fixture.ts";
import { answerTo } from "../support/model-script.ts";
import { checksumOf } from "../support/world.ts";

function imported(id, text = "Hello") {
  return { id, cwd: "/projects/shop", messages: [{ role: "user", text }] };
}

function lock(path) {
  const database = new Database(path);
  database.pragma("locking_mode = EXCLUSIVE");
  database.exec("BEGIN EXCLUSIVE");
  return database;
}

function setVersion(path) {
  const database = new Database(path);
  database.pragma("user_version = 99");
  database.close();
}

test.for([
  ["corrupt", (path) => writeFileSync(path, "This is not a database. ".repeat(500)), /corrupt/],
  ["newer", setVersion, /newer codex-bridge/],
  ["locked", lock, /locked/],
])("a %s store is named and kept, and stops no ordinary session", async ([kind, spoil, reason], { world }) => {
  const { id, nativeId } = world.seed(["Profile the invoice export"]);
  await world.cli(["migrate", id]);
  const path = join(world.bridgeHome, "bridge.db");
  const holder = spoil(path);
  // Reading the file here would drop this process's own lock on it.
  const state = () => (kind === "locked" ? statSync(path).mtimeMs : checksumOf(path));
  const before = state();
  const bridge = await world.start();
  const sessionId = await bridge.newSession();
  expect((await bridge.prompt(sessionId, "Hello")).text).toBe(answerTo("Hello"));
  expect((await bridge.open(sessionId)).error).toBeUndefined();
  expect(await bridge.listedIds()).toContain(sessionId);
  const { error } = await bridge.exchange("_bridge/status", {});
  expect(error.message).toContain(path);
  expect(error.message).toMatch(reason);
  for (const method of ["session/load", "session/delete"]) {
    expect((await bridge.open(nativeId, { method })).error.data.reason).toBe("unavailable");
  }
  expect(await world.cli(["status"])).toMatchObject({ exitCode: 1, stderr: expect.stringMatching(reason) });
  expect(state()).toBe(before);
  holder?.close();
});

test("a store that cannot grow refuses the write, keeps what it has, and stops no new session", async ({ world }) => {
  const limited = world.file(
    "limited.js",
    `process.execve("/bin/sh", ["sh", "-c", 'ulimit -S -f 4000; exec "$0" "$1"', process.execPath, ${JSON.stringify(BRIDGE)}], process.env);`,
  );
  const bridge = await world.start({
    script: limited,
    env: { CODEX_BRIDGE_ACP: inProject("test/support/programs/puppet-agent.js") },
  });
  await bridge.request("_bridge/import", { conversations: [imported("small")] });
  await expect(
    bridge.request("_bridge/import", { conversations: [imported("large", "x".repeat(8e6))] }),
  ).rejects.toThrow(/cannot be written.*disk is full/);
  expect(await bridge.newSession()).toBe("s");
  expect((await world.json("status")).conversations).toMatchObject([{ sourceId: "small" }]);
});

test("a corrupt index is named and kept, and costs nothing but time", async ({ world }) => {
  world.seed(["Profile the invoice export"]);
  await world.cli(["status"]);
  const path = join(
    world.bridgeHome,
    readdirSync(world.bridgeHome).find((name) => /^index.*db$/.test(name)),
  );
  writeFileSync(path, "This is not a database. ".repeat(500));
  const before = checksumOf(path);
  expect(await world.json("status")).toMatchObject({
    conversations: [{ status: "ready_for_migration" }],
    problems: [{ path }],
  });
  expect(checksumOf(path)).toBe(before);
});

test("eight bridges and the command line lose no write, in a folder only its owner can read", async ({ world }) => {
  const env = { CODEX_BRIDGE_ACP: inProject("test/support/programs/puppet-agent.js") };
  const writeFive = async (_, index) => {
    const bridge = await world.start({ env });
    for (let count = 0; count < 5; count++) {
      await bridge.request("_bridge/import", { conversations: [imported(`${index}-${count}`)] });
    }
  };
  const fromFile = (name) => world.cli(["import", world.file(`${name}.json`, JSON.stringify([imported(name)]))]);
  await Promise.all([...Array.from({ length: 8 }, writeFive), fromFile("a"), fromFile("b")]);
  const { conversations, problems } = await world.json("status");
  expect([conversations.length, problems]).toEqual([42, []]);
  await Promise.all(world.agents.map((bridge) => bridge.stop()));
  const modes = [".", ...readdirSync(world.bridgeHome)].map(
    (name) => statSync(join(world.bridgeHome, name)).mode & 0o077,
  );
  expect(new Set(modes)).toEqual(new Set([0]));
});
