// Each app has one chat for a conversation, and it follows what the user does: moving, deleting, pinning and undoing.
import { cpSync, existsSync, renameSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect } from "vitest";
import { outputOfCommand } from "../../support/acts.ts";
import { contentsOf } from "../../support/aionui-schemas.ts";
import {
  aionUiChats,
  backupsOf,
  deleteInAionUi,
  INTO_AIONUI,
  INTO_CODEX,
  listedByCodex,
  memoryIn,
  OLD_CHAT,
  sayIn,
  sayInHost,
  seedInAionUi,
  statusOf,
  succeed,
} from "../../support/apps.ts";
import { workedLink } from "../../support/chains.ts";
import { test } from "../../support/fixture.ts";

const [ONE, TWO] = ["The vault code is PELICAN.", "The door code is WALRUS."];

function toolTextsOf({ messages }) {
  const calls = messages.filter(({ type }) => type === "acp_tool_call").map(({ content }) => JSON.parse(content));
  return calls.flatMap(({ update }) => update.content.map(({ content }) => content.text));
}

test.for([
  ["--cwd", 1, (_, moved) => moved],
  ["--map", 1, (old, moved) => `${old}=${moved}`],
  ["--cwd", 2, (_, moved) => moved],
])("after its folder has moved, %s updates a chat of %i sessions", async ([option, links, argumentOf], { world }) => {
  const { id } = seedInAionUi(world, "1.9", [ONE]);
  if (links > 1) sayInHost(world, [TWO]);
  const { hostConversationId } = await succeed(world, "migrate", id, ...INTO_AIONUI);
  const moved = join(world.root, "moved");
  renameSync(world.workspace, moved);
  await succeed(world, "migrate", "--all", ...INTO_AIONUI, option, argumentOf(world.workspace, moved));
  expect(aionUiChats(world)).toMatchObject([{ id: hostConversationId, extra: { workspace: moved } }]);
  await sayIn(world, "aionui", "run: pwd # where");
  expect(outputOfCommand(world, "where")).toContain(moved);
});

test("a chat whose twins are both deleted comes back only when it is named", async ({ world }) => {
  const { id } = seedInAionUi(world, "2.1", [ONE]);
  const { hostConversationId } = await succeed(world, "migrate", id, ...INTO_AIONUI);
  for (const chatId of [OLD_CHAT, hostConversationId]) deleteInAionUi(world, chatId);
  const { skipped } = await succeed(world, "migrate", "--all", ...INTO_AIONUI);
  expect([skipped, aionUiChats(world)]).toMatchObject([[{ conversationId: id, removedFrom: "aionui" }], []]);
  await succeed(world, "migrate", id, ...INTO_AIONUI);
  expect(await memoryIn(world, "aionui")).toEqual([ONE]);
});

test("a copy that the user has archived in Codex stays out of its list", async ({ world }) => {
  const { id } = seedInAionUi(world, "2.1", [ONE]);
  const { sessionId } = await succeed(world, "migrate", id, ...INTO_CODEX);
  await world.codex("archive", sessionId);
  expect((await succeed(world, "migrate", "--all", ...INTO_CODEX)).skipped).toMatchObject([{ removedFrom: "codex" }]);
  await succeed(world, "migrate", "--all", ...INTO_AIONUI);
  expect(await memoryIn(world, "aionui")).toEqual([ONE]);
  expect(await listedByCodex(world)).toEqual([]);
});

test.for(["0.46", "0.114"])("a patch of Codex %s is shown with its lines", async (version, { world }) => {
  seedInAionUi(world, "1.9", [ONE]);
  const { id } = await world.record(version, ["patch: notes.txt"]);
  await succeed(world, "migrate", id, ...INTO_AIONUI);
  expect(toolTextsOf(aionUiChats(world)[0]).join("\n")).toMatch(/notes\.txt.*^\+patched$/ms);
});

test("a long output is shortened in the chat, with a mark, and the model has it whole", async ({ world }) => {
  seedInAionUi(world, "1.9", [ONE]);
  const output = `START ${"ログ ".repeat(500)} MIDDLE ${"ログ ".repeat(500)} END`;
  const link = workedLink(world, "a", 1, (builder, name) => builder.call(`call-${name}`, "cat log", output));
  await succeed(world, "migrate", world.store(link.rows), ...INTO_AIONUI);
  const [shown] = toolTextsOf(aionUiChats(world)[0]);
  expect(shown).toMatch(/^START [^\uFFFDM]+shortened by codex-bridge[^\uFFFDM]+ END$/);
  expect(Buffer.byteLength(shown)).toBeLessThan(1500);
  await sayIn(world, "aionui", TWO);
  expect(world.model.contextOf(TWO)).toContain(output);
});

test("undo keeps the added chat if the old one is deleted", async ({ world }) => {
  const { id } = seedInAionUi(world, "2.1", [ONE]);
  await succeed(world, "migrate", id, ...INTO_AIONUI);
  deleteInAionUi(world, OLD_CHAT);
  const [before, backups] = [contentsOf(world.databasePath), backupsOf(world)];
  expect((await world.cli(["undo", id])).stdout).toContain("Kept 1 added chat in AionUi, since nothing else is left");
  expect([contentsOf(world.databasePath), backupsOf(world)]).toEqual([before, backups]);
  expect(await memoryIn(world, "aionui")).toEqual([ONE]);
});

test.for(["undo", "reject"])(
  "%s takes an unused copy out of Codex's list, round after round",
  async (command, { world }) => {
    const { id, nativeId } = seedInAionUi(world, "2.1", [ONE]);
    for (let round = 0; round < 2; round++) {
      const { sessionId } = await succeed(world, "migrate", id, ...INTO_CODEX);
      expect(await listedByCodex(world)).toMatchObject([{ id: sessionId, name: "Codes" }]);
      await succeed(world, command, id, ...(command === "reject" ? [nativeId] : []));
      expect(await listedByCodex(world)).toEqual([]);
      await succeed(world, "confirm", id, nativeId);
    }
  },
);

test("a copy that has turns of its own stays listed after an undo, until the next one has them", async ({ world }) => {
  const { id } = seedInAionUi(world, "2.1", [ONE]);
  await succeed(world, "migrate", id, ...INTO_CODEX);
  await sayIn(world, "codex", TWO);
  await succeed(world, "undo", id);
  expect(await listedByCodex(world)).toHaveLength(1);
  await succeed(world, "migrate", id, ...INTO_CODEX, "--mode", "read-only");
  expect(await memoryIn(world, "codex")).toEqual([ONE, TWO]);
});

test.for([
  ["moved", renameSync],
  ["copied", (from, to) => cpSync(from, to, { recursive: true })],
])("Codex lists one chat after it has rewritten the copy and its home was %s", async ([, relocate], { world }) => {
  const { id } = seedInAionUi(world, "2.1", [ONE]);
  await succeed(world, "migrate", id, ...INTO_CODEX);
  await sayIn(world, "codex", TWO);
  await world.codex("migrate-rollouts", "--apply").catch(() => {});
  relocate(world.codexHome, `${world.codexHome}-new`);
  world.env.CODEX_HOME = `${world.codexHome}-new`;
  await succeed(world, "migrate", id, ...INTO_CODEX);
  expect(await memoryIn(world, "codex")).toEqual([ONE, TWO]);
});

test("undo in a copy of the home acts on that copy alone", async ({ world }) => {
  const { id } = seedInAionUi(world, "2.1", [ONE]);
  const { sessionId } = await succeed(world, "migrate", id, ...INTO_AIONUI);
  const [before, rollout] = [contentsOf(world.databasePath), world.rolloutOf(sessionId)];
  const inCopy = (path) => path.replace(world.home, `${world.home}-copy`).replace(world.bridgeHome, "$&-copy");
  for (const folder of [world.home, world.bridgeHome]) cpSync(folder, inCopy(folder), { recursive: true });
  const env = Object.fromEntries(Object.entries(world.env).map(([name, value]) => [name, inCopy(value)]));
  expect((await world.cli(["undo", id], { env })).exitCode).toBe(0);

  expect([contentsOf(world.databasePath), existsSync(rollout)]).toEqual([before, true]);
  expect((await statusOf(world, id)).apps[0]).toMatchObject({ app: "aionui", state: "current" });
  expect(aionUiChats({ databasePath: inCopy(world.databasePath) })).toEqual([]);
  expect([existsSync(dirname(inCopy(rollout))), existsSync(inCopy(rollout))]).toEqual([true, false]);
});

test("a name that the user gave in Codex goes to the next copy", async ({ world }) => {
  const { id } = seedInAionUi(world, "2.1", [ONE]);
  const { sessionId } = await succeed(world, "migrate", id, ...INTO_CODEX);
  await (await world.appServer("current")).peer.request("thread/name/set", { threadId: sessionId, name: "Mine" });
  sayInHost(world, [TWO]);
  const next = await succeed(world, "migrate", id, ...INTO_CODEX);
  expect(await listedByCodex(world)).toMatchObject([{ id: next.sessionId, name: "Mine" }]);
});
