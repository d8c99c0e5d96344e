// Three chats that e52dba6 put into AionUi, and two of them into Codex too. Each has turns that were said since.
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect } from "vitest";
import { addedRows, contentsOf, inDatabase } from "../../support/aionui-schemas.ts";
import {
  aionUiChats,
  backupsOf,
  INTO_AIONUI,
  listedByCodex,
  promptsBefore,
  sayInAionUi,
  succeed,
} from "../../support/apps.ts";
import { providerTest as test } from "../../support/fixture.ts";

const FOLDER = new URL("format-3/", import.meta.url);
const SAID = {
  Vault: ["PELICAN", "WALRUS"],
  Gate: ["HERON", "OSPREY", "OCELOT", "MAGPIE"],
  Shed: ["PLOVER", "BITTERN", "CURLEW", "DUNLIN"],
};

function codesIn(text) {
  return String(text).match(/(?<=is (?:now )?)[A-Z]{5,}/g);
}

function restore(world) {
  const filled = (name) => readFileSync(new URL(name, FOLDER), "utf8").replaceAll("{{root}}", world.root);
  const databases = { "bridge.sql": join(world.bridgeHome, "bridge.db"), "aionui.sql": world.databasePath };
  for (const name of readdirSync(FOLDER)) {
    const day = /\d{4}-\d\d-\d\d/.exec(name)?.[0].split("-");
    const path = databases[name] ?? join(world.codexHome, "sessions", ...day, name);
    mkdirSync(dirname(path), { recursive: true });
    if (day) writeFileSync(path, filled(name));
    else inDatabase(path, (database) => database.exec(filled(name)));
  }
}

function ownRowsOf({ databasePath }) {
  return contentsOf(databasePath).messages.filter(({ id }) => !id.includes("-added-"));
}

test("a store of format 3 opens whole, with each chat once and every turn in order", async ({ world }) => {
  restore(world);
  const before = contentsOf(world.databasePath);
  const { conversations } = await succeed(world, "status");
  expect(conversations.map(({ title }) => title).sort()).toEqual(["Gate", "Shed", "Vault"]);
  for (const { conversationId, title, status, apps } of conversations) {
    expect([status, apps[0]]).toMatchObject(["migrated", { app: "aionui", state: "behind" }]);
    expect(codesIn((await world.cli(["show", conversationId])).stdout)).toEqual(SAID[title]);
  }
  const shed = conversations.find(({ title }) => title === "Shed");
  expect(shed.migration).toMatchObject({ fidelity: "partial", turns: { total: 4, inContext: 3 } });
  expect(addedRows(before, contentsOf(world.databasePath)).messages).toEqual([]);
});

test.for(["kept", "lost"])(
  "the next run mends its chats in place, with the state folder %s",
  async (state, { world }) => {
    restore(world);
    if (state === "lost") rmSync(world.bridgeHome, { recursive: true });
    const [chatIds, ownRows] = [aionUiChats(world).map(({ id }) => id), ownRowsOf(world)];
    const { migrated } = await succeed(world, "migrate", "--all", ...INTO_AIONUI);
    expect(migrated.flatMap(({ losses }) => losses)).toEqual([]);
    expect([aionUiChats(world).map(({ id }) => id), ownRowsOf(world)]).toEqual([chatIds, ownRows]);
    const listedIds = (await listedByCodex(world)).map(({ id }) => id);
    expect(listedIds.sort()).toEqual(migrated.map(({ sessionId }) => sessionId).sort());
    await succeed(world, "migrate", "--all", ...INTO_AIONUI);
    expect(backupsOf(world)).toHaveLength(1);

    for (const [title, said] of Object.entries(SAID)) {
      const chat = aionUiChats(world).find(({ name }) => name === `✓ ${title}`);
      expect([codesIn(chat.prompts), chat.mode]).toEqual([said, title === "Shed" ? "read-only" : "auto"]);
      await sayInAionUi(world, `What of the ${title}?`, { chat });
      expect(codesIn(promptsBefore(world, `What of the ${title}?`))).toEqual(said);
    }
  },
);

test("its copies are still known once Codex has rewritten them, the store is lost and the chats are mended", async ({
  world,
}) => {
  restore(world);
  await listedByCodex(world);
  await world.codex("migrate-rollouts", "--apply").catch(() => {});
  rmSync(world.bridgeHome, { recursive: true });
  await succeed(world, "migrate", "--all", ...INTO_AIONUI);
  const gate = (await succeed(world, "status")).conversations.find(({ title }) => title === "Gate");
  expect(gate.migration).toMatchObject({ losses: [], turns: { total: 4, inContext: 4 } });
});
