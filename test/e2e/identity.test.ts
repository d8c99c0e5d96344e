import { readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { textOf } from "../support/agent-process.ts";
import { AionUiDatabase, row } from "../support/aionui-store.ts";
import { providerTest as test } from "../support/fixture.ts";
import { answerTo } from "../support/model-script.ts";

const VAULT = ["The vault code is PELICAN.", "Now polish the zeppelin"];

function record(world, id, prompts) {
  const messages = prompts.flatMap((text) => [
    { role: "user", text },
    { role: "assistant", text: answerTo(text) },
  ]);
  return { id, cwd: world.workspace, messages };
}

async function migratedImport(world) {
  world.fabricate(VAULT);
  const path = world.file(
    "chats.json",
    JSON.stringify([record(world, "1", VAULT), record(world, "2", ["Tidy the imports"])]),
  );
  const { conversations } = await world.json("import", path);
  const id = conversations.find(({ sourceId }) => sourceId === "1").conversationId;
  expect((await world.json("migrate", id)).fidelity).toBe("lossless");
  return { id, path };
}

async function statuses(world) {
  const { conversations } = await world.json("status");
  return Object.fromEntries(conversations.map(({ conversationId, status }) => [conversationId, status]));
}

async function promptsShown(world, id) {
  const bridge = await world.start();
  return textOf((await bridge.open(id)).updates, "user_message_chunk");
}

test("another chat that is exported under a migrated one's id is another conversation", async ({ world }) => {
  const { id, path } = await migratedImport(world);
  writeFileSync(path, JSON.stringify([record(world, "1", ["Plan the offsite", "Book the rooms", "Order lunch"])]));
  const after = await statuses(world);
  const [otherId] = Object.keys(after).filter((each) => each !== id);
  expect(after).toEqual({ [id]: "migrated", [otherId]: "missing" });
  expect(await promptsShown(world, `${id}-legacy`)).toEqual(VAULT);
  expect(await promptsShown(world, otherId)).toHaveLength(3);

  writeFileSync(path, JSON.stringify([record(world, "1", [...VAULT, "One more"])]));
  expect(await statuses(world)).toEqual({ [id]: "migrated" });
  rmSync(path);
  expect(await promptsShown(world, `${id}-legacy`)).toEqual([...VAULT, "One more"]);
});

test("an import over ACP replaces a conversation only until something rests on it", async ({ world }) => {
  const bridge = await world.start();
  const imported = async (prompts) =>
    (await bridge.request("_bridge/import", { conversations: [record(world, "1", prompts)] })).conversations[0]
      .conversationId;
  const id = await imported(["A first try"]);
  expect(await imported(VAULT)).toBe(id);
  await bridge.setMode(id, "agent-full-access");
  expect(await imported(VAULT.slice(0, 1))).toBe(id);
  const otherId = await imported(["Plan the offsite"]);
  expect((await bridge.open(otherId)).result.modes.currentModeId).toBe("read-only");
  expect(await promptsShown(world, id)).toEqual(VAULT);
});

test("a mode chosen for a chat does not pass to the next chat under its id", async ({ world }) => {
  const path = world.file("chats.json", JSON.stringify([record(world, "1", VAULT)]));
  const [{ conversationId: id }] = (await world.json("import", path)).conversations;
  const bridge = await world.start();
  await bridge.setMode(id, "agent-full-access");
  writeFileSync(path, JSON.stringify([record(world, "1", ["Plan the offsite"])]));
  const [{ conversationId: otherId }] = (await world.json("import", path)).conversations;
  expect((await bridge.open(otherId)).result.modes.currentModeId).toBe("read-only");
});

test("a migrated chat that its host clears and goes on with is kept, beside the new turns", async ({ world }) => {
  const { id, bridge } = await world.migrated(VAULT);
  const database = new AionUiDatabase(world.databasePath);
  database.sqlite.exec("DELETE FROM messages");
  const later = ["Plan the offsite", "Book the rooms", "Order lunch"];
  for (const [index, text] of later.entries()) {
    database.add({ id: id.slice(0, 8), rows: [row.user(text, Date.now())] });
    const { conversations } = await bridge.request("_bridge/status", {});
    expect(conversations.map(({ status, turns }) => [status, turns.total])).toEqual([
      ["missing", index + 1],
      ["migrated", 2],
    ]);
  }
  database.close();
  expect(await promptsShown(world, `${id}-legacy`)).toEqual(VAULT);
});

test.for(["imported from its new place", "forgotten first"])(
  "a moved file that is %s has the same conversations",
  async (way, { world }) => {
    const { path } = await migratedImport(world);
    const before = await statuses(world);
    const moved = join(world.home, "moved.json");
    renameSync(path, moved);
    expect((await world.json("status")).problems).toEqual([
      { path, message: expect.stringContaining("import it from its new place") },
    ]);
    if (way === "forgotten first") await world.cli(["import", "--forget", path]);
    await world.cli(["import", moved]);
    expect(await statuses(world)).toEqual(before);
    expect((await world.json("status")).problems).toEqual([]);

    writeFileSync(path, JSON.stringify([record(world, "2", ["Something else"])]));
    await world.cli(["import", path]);
    expect(Object.keys(await statuses(world))).toHaveLength(3);
  },
);

test("a state folder that is deleted under a running bridge refuses a migration, and stops no new session", async ({
  world,
}) => {
  const { id } = world.seed(VAULT.slice(0, 1));
  const bridge = await world.start();
  for (const text of ["A second turn", "A third turn"]) await bridge.prompt(id, text);
  rmSync(world.bridgeHome, { recursive: true, maxRetries: 3 });
  await expect(bridge.migrate(id)).rejects.toThrow(/deleted or replaced while the bridge was running/);
  expect((await bridge.prompt(await bridge.newSession(), "Hello")).text).toBe(answerTo("Hello"));
});

test("what is forgotten is gone from every file, also beside a running bridge", async ({ world }) => {
  const secret = "The passphrase is KINGFISHER";
  world.fabricate([secret]);
  world.seed(VAULT);
  const path = world.file("chats.json", JSON.stringify([record(world, "1", [secret])]));
  const filesWithSecret = () =>
    readdirSync(world.bridgeHome).filter((name) => readFileSync(join(world.bridgeHome, name)).includes("KINGFISHER"));
  await world.cli(["import", path]);
  await world.cli(["status"], { env: { CODEX_HOME: join(world.root, "another-home") } });
  await world.cli(["report"]);
  const bridge = await world.start();
  expect((await bridge.prompt(await bridge.newSession(), "/legacy kingfisher")).notices).toContain(secret);
  expect(filesWithSecret().length).toBeGreaterThanOrEqual(3);
  await world.cli(["import", "--forget", path]);
  expect((await bridge.request("_bridge/status", { source: "import" })).conversations).toEqual([]);
  await bridge.stop();
  expect(filesWithSecret()).toEqual([]);
});
