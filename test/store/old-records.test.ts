import { readFileSync } from "node:fs";
import { join } from "node:path";
import Database from "better-sqlite3";
import { expect, test } from "vitest";
import { readConversationMigrations } from "../../src/store/migrations.ts";
import { Store } from "../../src/store/store.ts";
import { readForkRecord } from "../../src/store/threads-and-choices.ts";
import { scratchFolder } from "../support/scratch.ts";

/** Restores a dump, after `edit` has changed its SQL. A word in double braces stands for itself. */
function restore(dump, edit = (sql) => sql) {
  const folder = scratchFolder();
  const sql = readFileSync(new URL(`../e2e/formats/${dump}`, import.meta.url), "utf8");
  const database = new Database(join(folder, "bridge.db")).exec(edit(sql).replace(/{{(\w+)}}/g, "$1"));
  const storedFacts = database.prepare("SELECT json FROM migrations ORDER BY id").pluck().all().map(JSON.parse);
  database.close();
  return { folder, storedFacts };
}

async function readUpgraded({ folder }, query) {
  const store = new Store(folder);
  try {
    return await store.read(query);
  } finally {
    store.close();
  }
}

function readMigrations(restored, conversationId) {
  return readUpgraded(restored, (sql) => readConversationMigrations(sql, conversationId));
}

test("a takeover of format 1 gains every field, and its policy is left to be read from the chain", async () => {
  const [migration] = await readMigrations(restore("format-1.sql"), "c0ffee02-aionui");
  expect(migration).toMatchObject({
    losses: [],
    gaps: [],
    leftOut: [],
    legacyTurns: 1,
    options: { acceptLoss: false },
  });
  expect([migration.lastRun, migration.description]).toEqual([{ isFolderNamed: false }, undefined]);
});

test("a folder of format 1 that is not the host's counts as named by the user", async () => {
  const move = (sql) => sql.replace('"cwd":"{{root}}/workspace","mode"', '"cwd":"/moved","mode"');
  const [migration] = await readMigrations(restore("format-1.sql", move), "c0ffee02-aionui");
  expect(migration).toMatchObject({ cwd: "/moved", lastRun: { isFolderNamed: true } });
});

test("a fork of format 1 inherits no policy", async () => {
  const fork = await readUpgraded(restore("format-1.sql"), (sql) => readForkRecord(sql, "fork"));
  expect(fork).toEqual({ cwd: "root/workspace", lastPolicies: [], standing: "own" });
});

test.for([
  { inContext: 2, sources: ["first", "second"] },
  { inContext: 1, sources: ["second"] },
])("a stitch of format 2 with $inContext of 2 turns is described as made from $sources", async (expected) => {
  const shorten = (sql) =>
    sql
      .replace('"inContext":2', `"inContext":${expected.inContext}`)
      .replace('"nativeTurns":2', `"nativeTurns":${expected.inContext}`);
  const [{ description, losses, options }] = await readMigrations(restore("format-2.sql", shorten), "c0ffee03-aionui");
  expect(description.sources.map(({ id }) => id)).toEqual(expected.sources);
  expect([losses.map(({ reason }) => reason), options]).toEqual([["unrecorded"], { acceptLoss: true }]);
  expect(description.losses).toEqual(losses);
});

test("a takeover that did not record the links that it left out has left out all but the last", async () => {
  const forget = (sql) => sql.replaceAll(/"leftOut":\[[^\]]*\],/g, "");
  const [takeover, stitch] = await readMigrations(restore("format-4.sql", forget), "c0ffee05-aionui");
  expect([takeover.leftOut, stitch.leftOut]).toEqual([[takeover.links[0].id], []]);
});

test("the records of format 4 stay as they are", async () => {
  const restored = restore("format-4.sql");
  const upgraded = await readUpgraded(restored, (sql) => sql.column("SELECT json FROM migrations ORDER BY id"));
  expect(upgraded).toHaveLength(3);
  expect(upgraded.map((json) => JSON.parse(json))).toEqual(restored.storedFacts);
});
