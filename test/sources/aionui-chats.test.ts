// What a migration writes to AionUi's database, and what it leaves alone.

import { copyFileSync, mkdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { FULL_ACCESS } from "../support/acts.ts";
import { extraOfAdded, FIRST, seeded } from "../support/added-rows.ts";
import { addedRows, contentsOf, inDatabase, installAionUi, SCHEMAS } from "../support/aionui-schemas.ts";
import { AionUiDatabase, row, standardDatabasePath } from "../support/aionui-store.ts";
import {
  aionUiChats,
  backupsOf,
  changeAionUi,
  deleteInAionUi,
  INTO_AIONUI,
  OLD_CHAT,
  sayInHost,
  seedInAionUi,
  setExtra,
  statusOf,
  succeed,
} from "../support/apps.ts";
import { test } from "../support/in-process.ts";
import { answerTo } from "../support/model-script.ts";
import { model } from "../support/situations.ts";
import { checksumOf } from "../support/world.ts";

const [SECOND, LATER] = ["run: echo WALRUS", "The gate code is OCELOT."];

/** AionUi stored only the first message of a turn. */
function linkWithCommand(world) {
  const { builder, time } = world.fabricate([]);
  builder.prompt(SECOND).reply("Let me run it.").call("call_1", "echo WALRUS", "WALRUS\n").reply("The tool has run.");
  builder.write(world.codexHome);
  return { rows: [row.runtime(time - 1), row.user(SECOND, time), row.assistant("Let me run it.", time + 900)] };
}

test.for(Object.keys(SCHEMAS))(
  "AionUi %s gains one chat with the whole history, and loses it again",
  async (era, { world }) => {
    installAionUi(world, era);
    const links = [world.fabricate([FIRST]), linkWithCommand(world)];
    const id = world.store(
      links.flatMap(({ rows }) => rows),
      { name: "Codes", extra: { sessionMode: "yolo", presetContext: "Be brief" } },
    );
    const before = contentsOf(world.databasePath);
    const checksum = checksumOf(world.databasePath);
    expect((await world.cli(["migrate", "--all", ...INTO_AIONUI, "--dry-run"])).stdout).toMatch(
      /Would add 1 chat.*\n.*“Codes”.*2 turns, workspace-write/,
    );
    expect([checksumOf(world.databasePath), backupsOf(world)]).toEqual([checksum, []]);

    const [{ sessionId, hostConversationId }] = (await world.json("migrate", "--all", ...INTO_AIONUI)).migrated;
    const after = contentsOf(world.databasePath);
    const { conversations, messages, acp_session = [] } = addedRows(before, after);
    const { user_id, created_at, updated_at } = before.conversations[0];
    expect(conversations).toMatchObject([
      { id: hostConversationId, name: "✓ Codes", type: "acp", status: "finished", user_id, created_at, updated_at },
    ]);
    const common = { workspace: world.workspace, backend: "codex" };
    if (era.startsWith("2")) {
      expect(JSON.parse(conversations[0].extra)).toEqual({
        ...common,
        custom_workspace: false,
        session_mode: "auto",
      });
      expect(acp_session).toMatchObject([
        { conversation_id: hostConversationId, agent_id: "c0dec000", session_id: sessionId },
      ]);
    } else {
      const ids = { acpSessionId: sessionId, acpSessionConversationId: hostConversationId };
      expect(JSON.parse(conversations[0].extra)).toMatchObject({
        ...common,
        ...ids,
        sessionMode: "auto",
        sandboxMode: "workspace-write",
      });
      expect(acp_session).toEqual([]);
    }
    expect(messages.map(({ type, position, content }) => [type, position, JSON.parse(content)])).toMatchObject([
      ["text", "right", { content: FIRST }],
      ["text", "left", { content: answerTo(FIRST) }],
      ["text", "right", { content: SECOND }],
      ["text", "left", { content: "Let me run it." }],
      ["acp_tool_call", "left", { update: { status: "completed", content: [{ content: { text: "WALRUS\n" } }] } }],
      ["text", "left", { content: "The tool has run." }],
    ]);
    expect(messages.every((message, index) => message.created_at > (messages[index - 1]?.created_at ?? 0))).toBe(true);
    const [backup] = backupsOf(world);
    expect([statSync(backup).mode & 0o777, contentsOf(backup)]).toEqual([0o600, before]);

    expect(await world.json("migrate", id, ...INTO_AIONUI)).toMatchObject({ hostConversationId });
    expect([contentsOf(world.databasePath), backupsOf(world)]).toEqual([after, [backup]]);
    expect((await world.json("status")).conversations).toMatchObject([
      { conversationId: id, migration: { hostConversationId } },
    ]);
    await world.cli(["undo", "--all"]);
    expect(contentsOf(world.databasePath)).toEqual(before);
  },
);

test("the refusal's advice works, and full access is kept by name", async ({ world }) => {
  const { id } = seeded(world, "2.1", { approval: "untrusted" });
  const full = world.seed([LATER], FULL_ACCESS);
  const before = contentsOf(world.databasePath);
  expect((await world.cli(["migrate", id, ...INTO_AIONUI])).stderr).toContain("--mode read-only");
  await world.cli(["migrate", id, ...INTO_AIONUI, "--mode", "read-only"]);
  await world.cli(["migrate", full.id, ...INTO_AIONUI]);
  expect(extraOfAdded(world, before).map((extra) => extra.session_mode)).toEqual(["read-only", "full-access"]);
});

test("the live database is written, and another host's conversation goes in too", async ({ world }) => {
  seeded(world, "2.1");
  const stale = standardDatabasePath(world.home);
  copyFileSync(world.databasePath, stale);
  const { nativeId } = world.fabricate([LATER]);
  const before = contentsOf(stale);
  await world.cli(["migrate", "--all", ...INTO_AIONUI]);
  await world.cli(["migrate", nativeId, ...INTO_AIONUI]);
  expect(contentsOf(stale)).toEqual(before);
  expect(addedRows(before, contentsOf(world.databasePath)).conversations).toMatchObject([
    { name: `✓ ${FIRST}` },
    { name: `✓ ${LATER}`, user_id: "mei" },
  ]);
});

test.for([
  [
    "a required column",
    "DROP TABLE acp_session; CREATE TABLE acp_session (conversation_id, agent_source, agent_id, session_id, tenant TEXT NOT NULL)",
    "acp_session.tenant",
  ],
  ["a trigger", "CREATE TRIGGER touch AFTER INSERT ON messages BEGIN UPDATE users SET id = id; END", "touch"],
  ["no Codex agent", "DELETE FROM agent_metadata", "Codex agent"],
])("a schema with %s is refused by name", async ([, change, cause], { world }) => {
  const { id } = seeded(world, "2.1");
  inDatabase(world.databasePath, (database) => database.exec(change));
  const checksum = checksumOf(world.databasePath);
  expect((await world.json("migrate", id, ...INTO_AIONUI)).error.message).toContain(cause);
  expect([checksumOf(world.databasePath), backupsOf(world)]).toEqual([checksum, []]);
});

test("undo keeps a chat that has gained a message, and waits for AionUi to remove any other", async ({ world }) => {
  const used = seeded(world);
  const unused = world.seed([LATER]);
  const [{ hostConversationId }] = [
    await world.json("migrate", used.id, ...INTO_AIONUI),
    await world.json("migrate", unused.id, ...INTO_AIONUI),
  ];
  const open = new AionUiDatabase(world.databasePath).add({
    id: hostConversationId,
    rows: [row.user("Thanks", Date.now())],
  });
  expect((await world.json("undo", used.id, unused.id)).error.data.reason).toBe("host_running");
  open.close();
  expect((await world.cli(["undo", used.id, unused.id])).stdout).toMatch(
    /Removed 1 added chat.*Kept 1 added chat.*2 migrations undone/s,
  );
  expect(contentsOf(world.databasePath).conversations.filter(({ type }) => type === "acp")).toMatchObject([
    { id: hostConversationId },
  ]);
  expect((await world.json("status")).conversations.map(({ status }) => status)).toEqual(
    Array(2).fill("ready_for_migration"),
  );
});

test("a chat that was deleted in AionUi 2 stays so, though the file of 1.x still has it", async ({ world }) => {
  seedInAionUi(world, "2.1", [FIRST]);
  const kept = world.seed([LATER]);
  inDatabase(world.databasePath, (database) => database.exec(`VACUUM INTO '${standardDatabasePath(world.home)}'`));
  deleteInAionUi(world, OLD_CHAT);
  const { migrated } = await succeed(world, "migrate", "--all", ...INTO_AIONUI);
  expect([migrated, aionUiChats(world)]).toMatchObject([[{ conversationId: kept.id }], [{ prompts: [LATER] }]]);
});

test("the added chat is marked, has the old one's pin and archive, and the output says which to use", async ({
  world,
}) => {
  const { id } = seedInAionUi(world, "2.1", [FIRST]);
  setExtra(world, OLD_CHAT, { pinned: true, pinned_at: 77 });
  changeAionUi(world, "UPDATE conversations SET archived_at = 88");
  const { stdout } = await world.cli(["migrate", id, ...INTO_AIONUI]);
  expect(stdout).toMatch(/the chat whose title begins with ✓.*old one.*may be deleted/);
  expect(aionUiChats(world)).toMatchObject([
    { name: "✓ Codes", archived_at: 88, extra: { pinned: true, pinned_at: 77 } },
  ]);
});

test("the user's own title, pin and archive of an added chat outlast an update", async ({ world }) => {
  const { id } = seedInAionUi(world, "2.1", [FIRST]);
  setExtra(world, OLD_CHAT, { pinned: true });
  const { hostConversationId } = await succeed(world, "migrate", id, ...INTO_AIONUI);
  setExtra(world, hostConversationId, { pinned: false });
  changeAionUi(world, "UPDATE conversations SET name = 'Mine', archived_at = 5 WHERE id = ?", hostConversationId);
  sayInHost(world, [LATER]);
  await succeed(world, "migrate", id, ...INTO_AIONUI);
  const expected = { name: "Mine", archived_at: 5, extra: { pinned: false }, prompts: [FIRST, LATER] };
  expect(aionUiChats(world)).toMatchObject([expected]);
});

test("the conversation follows a chat that the user has moved to another folder in AionUi", async ({ world }) => {
  const { id } = seedInAionUi(world, "1.9", [FIRST]);
  const { hostConversationId } = await succeed(world, "migrate", id, ...INTO_AIONUI);
  const project = join(world.root, "project");
  mkdirSync(project);
  setExtra(world, hostConversationId, { workspace: project });
  await succeed(world, "migrate", "--all", ...INTO_AIONUI);
  expect(await statusOf(world, id)).toMatchObject({ cwd: project, apps: [{ state: "current" }] });
  expect(aionUiChats(world)).toMatchObject([{ mode: "auto", extra: { workspace: project } }]);
});

test("a retired model that was picked in AionUi is dropped from the chat", async ({ world }) => {
  const { id } = seedInAionUi(world, "1.9", [FIRST]);
  world.codexSettings = { catalog: [model("scripted-model", null), model("other", null)] };
  const { hostConversationId } = await succeed(world, "migrate", id, ...INTO_AIONUI);
  setExtra(world, hostConversationId, { currentModelId: "other" });
  await succeed(world, "migrate", id, ...INTO_AIONUI);
  expect(aionUiChats(world)[0].extra.currentModelId).toBe("other");
  world.codexSettings = { catalog: [model("scripted-model", null)] };
  await succeed(world, "migrate", id, ...INTO_AIONUI);
  expect(aionUiChats(world)[0].extra.currentModelId).toBeUndefined();
});
