import { hash, randomUUID } from "node:crypto";
import { mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import Database from "better-sqlite3";
import { expect } from "vitest";
import { canWrite } from "../../support/acts.ts";
import { textOf } from "../../support/agent-process.ts";
import { AionUiDatabase, row } from "../../support/aionui-store.ts";
import { STOCK_ACP } from "../../support/codex-versions.ts";
import { providerTest as test } from "../../support/fixture.ts";

const MIGRATED = "c0ffee02-aionui";
const IMPORTED = "3a632b814015-import";
const HIDDEN = "2d8ede59bb8c-import";

/** Puts back the store, with the rollouts that it speaks of. `edit` changes its SQL first. */
async function restore(world, { edit = (sql) => sql, ...options } = {}) {
  const { nativeId: native } = world.seed(["The vault code is PELICAN."], options);
  const codexAcp = await world.start({ script: STOCK_ACP });
  const { sessionId: fork } = await codexAcp.request("session/fork", { sessionId: native, cwd: world.workspace });
  await codexAcp.stop();
  const values = { root: world.root, native, fork, bound: randomUUID() };
  world.file(
    "chats.json",
    JSON.stringify([{ id: "1", cwd: "/shop", messages: [{ role: "user", text: "From a file" }] }]),
  );
  const elsewhere = { id: "e15e0001", cwd: "/shop", rows: [row.user("From a folder", 1)] };
  new AionUiDatabase(join(world.root, "elsewhere", "aionui.db")).add(elsewhere).close();
  const dump = readFileSync(new URL("format-1.sql", import.meta.url), "utf8");
  mkdirSync(world.bridgeHome);
  const sql = edit(dump).replace(/{{(\w+)}}/g, (_, name) => values[name]);
  new Database(join(world.bridgeHome, "bridge.db")).exec(sql).close();
  return values;
}

test("a store of format 1 opens whole", async ({ world }) => {
  const { native, fork, bound } = await restore(world);
  const bridge = await world.start();
  expect(await bridge.conversation(MIGRATED)).toMatchObject({
    title: "Vault",
    migration: { sessionId: native, fidelity: "lossless" },
  });
  const listed = await bridge.listedIds();
  const fromFile = `${hash("sha256", JSON.stringify([join(world.root, "chats.json"), "1"])).slice(0, 12)}-import`;
  expect(listed).toEqual(
    expect.arrayContaining([MIGRATED, `${MIGRATED}-legacy`, IMPORTED, fromFile, "e15e0001-aionui"]),
  );
  expect(listed).not.toContain(HIDDEN);

  expect((await bridge.open(bound)).result.modes.currentModeId).toBe("agent");
  await bridge.prompt(bound, "What was it?");
  expect(world.model.contextOf("What was it?")).toContain("PELICAN");
  await bridge.open(fork);
  expect(await canWrite(world, bridge, fork)).toBe(false);

  const { updates, result } = await bridge.open(IMPORTED);
  expect(textOf(updates, "user_message_chunk")).toEqual(["Where is the kept template?", "A legacy turn"]);
  expect(result.configOptions.map(({ currentValue }) => currentValue)).not.toContain("default");
  expect(textOf((await bridge.open(HIDDEN)).updates, "user_message_chunk")).toEqual(["Where is the hidden template?"]);
});

test("a migration of format 1 gets the mode that its rollout allows, not the one stored with it", async ({ world }) => {
  const withoutChoice = (sql) => sql.replace(/^.*'mode', 'agent'.*$/m, "");
  await restore(world, { edit: withoutChoice, sandbox: { type: "workspace-write", exclude_slash_tmp: true } });
  const bridge = await world.start();
  await bridge.open(MIGRATED);
  expect(await canWrite(world, bridge, MIGRATED, world.root)).toBe(false);
});
