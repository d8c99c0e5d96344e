import { copyFileSync, mkdirSync, readdirSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { importPath } from "../../src/operations/import-path.ts";
import { lookAtAllConversations, lookAtConversation } from "../../src/operations/look-at-catalog.ts";
import { aionUiRowToChat } from "../../src/sources/aionui/conversation.ts";
import { AionUiTurnBuilder } from "../../src/sources/aionui/messages.ts";
import { toOutline } from "../../src/sources/outline.ts";
import { AionUiDatabase, row, writeFileStore } from "../support/aionui-store.ts";
import { FUZZ } from "../support/fuzzing.ts";
import { servicesFor } from "../support/local-catalog.ts";
import { scratchFolder } from "../support/scratch.ts";

const chat = (...texts) => ({
  id: "abcd1234",
  cwd: "/shop",
  rows: texts.map((text) => row.user(text, 1000 * text.charCodeAt(0))),
});

async function read(folder) {
  const services = servicesFor();
  const { conversationIds, problems } = await importPath(services, folder);
  const inspections = await Promise.all(
    conversationIds.map((id) => lookAtConversation(services.catalog, id, "current")),
  );
  return { texts: inspections.map(({ host }) => host.turns.map((turn) => turn.text)), problems };
}

test("a database behind a symbolic link is read with its log", async () => {
  const [real, linked] = [scratchFolder(), scratchFolder()];
  new AionUiDatabase(join(real, "moved.db")).add(chat("a")).close();
  const running = new AionUiDatabase(join(real, "moved.db")).add(chat("b"));
  onTestFinished(() => running.close());
  symlinkSync(running.path, join(linked, "aionui.db"));
  expect((await read(linked)).texts).toEqual([["a", "b"]]);
});

test("rows that are only in the log are read, while AionUi writes and after it has crashed", async () => {
  const [live, crashed] = [scratchFolder(), scratchFolder()];
  const database = new AionUiDatabase(join(live, "aionui.db")).add(chat("a"));
  database.sqlite.exec("BEGIN IMMEDIATE; DELETE FROM messages");
  expect((await read(live)).texts).toEqual([["a"]]);
  for (const name of ["aionui.db", "aionui.db-wal"]) copyFileSync(join(live, name), join(crashed, name));
  database.close();
  const before = statSync(crashed).mtimeMs;
  expect((await read(crashed)).texts).toEqual([["a"]]);
  // Nothing was created there even for a moment, so a read-only folder works too.
  expect([statSync(crashed).mtimeMs, readdirSync(crashed).length]).toEqual([before, 2]);
});

test("a message that is rewritten in place at the same length is read again", async () => {
  const [folder, services] = [scratchFolder(), servicesFor()];
  const database = new AionUiDatabase(join(folder, "aionui.db")).add(chat("the red one"));
  const { conversationIds } = await importPath(services, folder);
  const prompts = async () => {
    await lookAtAllConversations(services.catalog, {});
    return (await lookAtConversation(services.catalog, conversationIds[0], "current")).host.turns.map(
      ({ text }) => text,
    );
  };
  expect(await prompts()).toEqual(["the red one"]);
  database.sqlite.exec("UPDATE messages SET content = replace(content, 'red', 'tan')");
  expect(await prompts()).toEqual(["the tan one"]);
  database.close();
});

test("one conversation is joined from stores that each hold a part", async () => {
  const folder = scratchFolder();
  writeFileStore(join(folder, "config"), [chat("a", "b")]);
  new AionUiDatabase(join(folder, "aionui", "aionui.db.backup.5")).add(chat("b", "c")).close();
  new AionUiDatabase(join(folder, "aionui", "aionui-backend.db"))
    .add(chat("d"))
    .add({ ...chat("x"), id: "acp1", type: "acp" })
    .close();
  expect(await read(folder)).toEqual({ texts: [["a", "b", "c", "d"]], problems: [] });
});

test("a tool subtype named like a member of Object is just another tool", () => {
  const builder = new AionUiTurnBuilder();
  builder.add({ type: "codex_tool_call", position: "left", content: { subtype: "constructor_x" }, time: null });
  expect(builder.opening).toMatchObject([{ tool: "other" }]);
});

test("a broken file of the file store is named", async () => {
  const folder = scratchFolder();
  mkdirSync(join(folder, "config"));
  writeFileSync(join(folder, "config", "aionui-chat.txt"), "JTdCJTIy");
  expect((await read(folder)).problems).toMatchObject([{ path: join(folder, "config", "aionui-chat.txt") }]);
});

test("fuzzing: rows of any shape give a conversation with one turn for each user text", async () => {
  const field = fc.oneof(
    fc.string(),
    fc.jsonValue({ maxDepth: 2 }),
    fc.constantFrom("error", "constructor_x", "mcp_tool_call_end"),
  );
  const content = fc.oneof(
    fc.jsonValue({ maxDepth: 1 }),
    fc.record({ content: field, subtype: field, data: field, sessionId: field, type: field }, { requiredKeys: [] }),
  );
  const type = fc.constantFrom("text", "tips", "agent_status", "codex_tool_call", null);
  const rows = fc.array(
    fc.record({ type, position: fc.constantFrom("left", "right"), content, time: fc.constant(null) }),
  );
  const property = fc.property(rows, field, (messages, odd) => {
    const builder = new AionUiTurnBuilder();
    for (const message of messages) builder.add(message);
    const conversation = aionUiRowToChat({ id: "1", name: odd, extra: odd, createdAt: odd, updatedAt: odd }, builder);
    const typed = messages.filter(
      (each) => each.type === "text" && each.position === "right" && typeof each.content?.content === "string",
    );
    expect(toOutline({ ...conversation, source: "aionui" }).turns).toHaveLength(typed.length);
    expect(JSON.parse(JSON.stringify(conversation))).toEqual(conversation);
  });
  await fc.assert(property, FUZZ);
});
