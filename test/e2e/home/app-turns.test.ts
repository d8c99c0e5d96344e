// Turns that are said after a migration, in any program. The model's request decides whether they have survived.
import { rmSync } from "node:fs";
import { expect } from "vitest";
import { contentsOf, installAionUi } from "../../support/aionui-schemas.ts";
import { PREAMBLE, row } from "../../support/aionui-store.ts";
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
  sayInAionUi,
  sayInHost,
  seedInAionUi,
  statusOf,
  succeed,
} from "../../support/apps.ts";
import { ask, chainOf, reasonsOf } from "../../support/chains.ts";
import { ZED_ACP } from "../../support/codex-versions.ts";
import { test } from "../../support/fixture.ts";
import { answerTo } from "../../support/model-script.ts";

const [ONE, TWO, THREE, FOUR] = ["PELICAN", "WALRUS", "OCELOT", "HERON"].map((word) => `The code is ${word}.`);

function whole(total) {
  return { losses: [], turns: { total, inContext: total } };
}

test.for(["aionui", "codex"])("turns that the host gains after a migration go into %s too", async (app, { world }) => {
  const { id } = seedInAionUi(world, "2.1", [ONE, TWO]);
  await succeed(world, "migrate", id);
  sayInHost(world, [THREE, FOUR]);
  const { migration } = await statusOf(world, id);
  expect(migration).toMatchObject({ fidelity: "partial", turns: { total: 4, inContext: 2 } });
  expect(reasonsOf(migration)).toEqual(["turns_elsewhere"]);
  expect(await succeed(world, "migrate", id, "--into", app)).toMatchObject(whole(4));
  expect(await memoryIn(world, app)).toEqual([ONE, TWO, THREE, FOUR]);
});

test.for(["1.9", "2.1"])(
  "AionUi %s and Codex share one session, in order also after an undo",
  async (era, { world }) => {
    const { id } = seedInAionUi(world, era, [ONE]);
    const { sessionId } = await succeed(world, "migrate", id, ...INTO_AIONUI);
    expect(await succeed(world, "migrate", id, ...INTO_CODEX)).toMatchObject({ sessionId });
    await sayIn(world, "aionui", TWO);
    await sayIn(world, "codex", THREE);
    await sayIn(world, "aionui", FOUR);
    expect((await statusOf(world, id)).apps).toMatchObject([
      { app: "aionui", state: "behind" },
      { app: "codex", state: "current" },
    ]);
    await succeed(world, "undo", id);
    expect(await succeed(world, "migrate", id, ...INTO_AIONUI)).toMatchObject(whole(4));
    expect(aionUiChats(world)).toMatchObject([{ prompts: [ONE, TWO, THREE, FOUR] }]);
    expect(await memoryIn(world, "aionui")).toEqual([ONE, TWO, THREE, FOUR]);
  },
);

test("a turn that was made in AionUi outlasts the state folder", async ({ world }) => {
  const { id } = seedInAionUi(world, "1.9", [ONE]);
  await succeed(world, "migrate", id, ...INTO_AIONUI);
  await succeed(world, "migrate", id, ...INTO_CODEX);
  await sayInAionUi(world, TWO);
  rmSync(world.bridgeHome, { recursive: true });
  expect((await world.cli(["show", id])).stdout).toMatch(/PELICAN.*WALRUS/s);
  expect(await succeed(world, "migrate", id)).toMatchObject(whole(2));
  expect((await ask(world, await opened(world, id), id)).context).toMatch(/PELICAN.*WALRUS/s);
});

async function opened(world, id) {
  const bridge = await world.start();
  await bridge.open(id);
  return bridge;
}

test("a turn whose session is lost is a loss, and the chat goes on showing it", async ({ world }) => {
  const { id } = seedInAionUi(world, "1.9", [ONE]);
  const { sessionId } = await succeed(world, "migrate", id, ...INTO_AIONUI);
  await sayInAionUi(world, TWO);
  rmSync(world.rolloutOf(sessionId));
  const again = await succeed(world, "migrate", id, ...INTO_AIONUI);
  expect(again).toMatchObject({ fidelity: "partial", turns: { total: 2, inContext: 1 } });
  expect(aionUiChats(world)).toMatchObject([{ prompts: [ONE, TWO], sessionId: again.sessionId }]);
  expect((await world.cli(["show", id])).stdout).toMatch(/PELICAN.*WALRUS/s);
  expect((await succeed(world, "status", "--search", "walrus")).conversations).toHaveLength(1);
  expect(await memoryIn(world, "aionui")).toEqual([ONE]);
});

test("a session that an adapter with no lock has open takes no prompt through the bridge", async ({ world }) => {
  const { id } = seedInAionUi(world, "1.9", [ONE]);
  const { sessionId } = await succeed(world, "migrate", id, ...INTO_AIONUI);
  const bridge = await opened(world, id);
  await bridge.prompt(id, TWO);
  const adapter = await world.start({ script: ZED_ACP, isChecked: false });
  await adapter.open(sessionId);
  expect((await bridge.prompt(id, "Refused")).error.data.blockers).toMatchObject([{ reason: "in_use" }]);
  await adapter.prompt(sessionId, THREE);
  await adapter.stop();
  const { context } = await ask(world, bridge, id);
  expect(context).toMatch(/PELICAN.*WALRUS.*OCELOT/s);
  expect(context).not.toContain("Refused");
});

test("where AionUi has begun a new session for an added chat, that chat gets every turn", async ({ world }) => {
  const { id } = seedInAionUi(world, "1.9", [ONE]);
  const { hostConversationId } = await succeed(world, "migrate", id, ...INTO_AIONUI);
  await sayInAionUi(world, TWO);
  await sayInAionUi(world, THREE, { losesSession: true });
  const { conversations } = await succeed(world, "status");
  expect(conversations).toMatchObject([{ conversationId: id, apps: [{ app: "aionui", state: "behind" }] }]);
  const { migrated } = await succeed(world, "migrate", "--all", ...INTO_AIONUI);
  expect(migrated).toMatchObject([{ ...whole(3), hostConversationId }]);
  expect(aionUiChats(world)).toMatchObject([{ prompts: [ONE, TWO, THREE] }]);
  expect(await memoryIn(world, "aionui")).toEqual([ONE, TWO, THREE]);
});

test("after Codex has rewritten its files, a repeat adds nothing", async ({ world }) => {
  seedInAionUi(world, "2.1", [ONE]);
  const { id } = await world.record("0.114", [TWO]);
  await succeed(world, "migrate", "--all", ...INTO_AIONUI);
  await sayInAionUi(world, THREE, { chat: aionUiChats(world).find(({ prompts }) => prompts[0] === TWO) });
  const [before, backups] = [contentsOf(world.databasePath), backupsOf(world)];
  await listedByCodex(world);
  await world.codex("migrate-rollouts", "--apply").catch(() => {});
  const { migrated } = await succeed(world, "migrate", "--all", ...INTO_AIONUI);
  expect(migrated.find(({ conversationId }) => conversationId === id)).toMatchObject(whole(2));
  expect([contentsOf(world.databasePath), backupsOf(world)]).toEqual([before, backups]);
});

test("a prompt that the user repeats is a turn each time", async ({ world }) => {
  const { id } = seedInAionUi(world, "2.1", [ONE, "continue"]);
  await succeed(world, "migrate", id, ...INTO_AIONUI);
  await sayIn(world, "codex", "continue");
  await sayIn(world, "aionui", TWO);
  await sayIn(world, "aionui", "continue");
  expect(await succeed(world, "migrate", id, ...INTO_AIONUI)).toMatchObject(whole(5));
  expect(aionUiChats(world)[0].prompts).toEqual([ONE, "continue", "continue", TWO, "continue"]);
});

test.for([
  ["one link", 1],
  ["both links", 2],
])("a rewritten copy is kept when the state folder and %s are lost", async ([, lost], { world }) => {
  installAionUi(world, "2.1");
  const links = [await world.hold("0.153.4", [ONE]), await world.hold("0.153.4", [TWO])];
  const id = chainOf(world, links);
  await succeed(world, "migrate", id, ...INTO_AIONUI);
  await sayInAionUi(world, THREE);
  await listedByCodex(world);
  await world.codex("migrate-rollouts", "--apply");
  for (const { nativeId } of links.slice(0, lost)) rmSync(world.rolloutOf(nativeId));
  rmSync(world.bridgeHome, { recursive: true });
  const again = await succeed(world, "migrate", id, ...INTO_AIONUI);
  expect([again.turns, reasonsOf(again)]).toEqual([whole(3).turns, ["unrecorded"]]);
  expect([aionUiChats(world)[0].prompts, await listedByCodex(world)]).toMatchObject([[ONE, TWO, THREE], [{}]]);
  const memory = await memoryIn(world, "aionui");
  expect(memory.map((prompt) => prompt.replace(PREAMBLE, ""))).toEqual([ONE, TWO, THREE]);
});

test.for(["first", "second"])(
  "a copy of the %s link, made before its host was known, outlasts the state folder",
  async (which, { world }) => {
    installAionUi(world, "1.9");
    const links = { first: world.fabricate([ONE]), second: world.fabricate([TWO]) };
    await succeed(world, "migrate", links[which].nativeId, ...INTO_AIONUI);
    await sayInAionUi(world, THREE);
    const id = chainOf(world, Object.values(links));
    rmSync(world.bridgeHome, { recursive: true });
    expect(await succeed(world, "migrate", id, ...INTO_AIONUI)).toMatchObject(whole(3));
    expect([aionUiChats(world).length, await memoryIn(world, "aionui")]).toEqual([1, [ONE, TWO, THREE]]);
  },
);

test("a lost turn counts though it begins like a command", async ({ world }) => {
  const { id } = seedInAionUi(world, "1.9", [ONE]);
  await succeed(world, "migrate", id, ...INTO_AIONUI);
  await sayInAionUi(world, "/srv/launch.md has the date", { losesSession: true });
  rmSync(world.rolloutOf(aionUiChats(world)[0].sessionId));
  expect(reasonsOf(await succeed(world, "migrate", id, ...INTO_AIONUI))).toEqual(["later_turns_gone"]);
});

test("a turn that status has counted is still a loss once Codex has deleted its session", async ({ world }) => {
  const { id } = seedInAionUi(world, "2.1", [ONE]);
  const { sessionId } = await succeed(world, "migrate", id, ...INTO_CODEX);
  await sayIn(world, "codex", TWO);
  expect((await statusOf(world, id)).migration).toMatchObject(whole(2));
  await (await world.appServer("current")).peer.request("thread/delete", { threadId: sessionId });
  expect(reasonsOf(await succeed(world, "migrate", id, ...INTO_CODEX))).toEqual(["later_turns_gone"]);
});

test.for([
  ["a backup is put back", (world) => succeed(world, "undo", "--backup", backupsOf(world)[0])],
  ["the chat is deleted", (world) => deleteInAionUi(world, aionUiChats(world)[0].id)],
])("a session that AionUi began, and that status has seen, is kept after %s", async ([, removeChat], { world }) => {
  const { id } = seedInAionUi(world, "2.1", [ONE]);
  await succeed(world, "migrate", id, ...INTO_AIONUI);
  await sayInAionUi(world, TWO, { losesSession: true });
  await statusOf(world, id);
  await removeChat(world);
  await succeed(world, "migrate", id, ...INTO_CODEX);
  expect(await memoryIn(world, "codex")).toEqual([ONE, TWO]);
});

test.for([
  ["a command", [row.user("/compact"), row.assistant("Compacted")]],
  ["a failed try", [row.user(TWO), row.error("The agent failed")]],
])("%s in AionUi does not stand for the turn that follows in Codex", async ([, rows], { world }) => {
  const { id } = seedInAionUi(world, "2.1", [ONE]);
  const { hostConversationId } = await succeed(world, "migrate", id, ...INTO_AIONUI);
  world.store(
    rows.map((each, index) => ({ ...each, time: Date.now() + index })),
    { id: hostConversationId },
  );
  await sayIn(world, "codex", TWO);
  expect(await succeed(world, "migrate", id, ...INTO_AIONUI)).toMatchObject(whole(2));
  expect(aionUiChats(world)[0].messages.at(-1).content).toContain(answerTo(TWO));
});

test("with the old chat deleted and the state folder lost, the added chat stands for the conversation", async ({
  world,
}) => {
  const { id } = seedInAionUi(world, "1.9", [ONE, TWO]);
  const { hostConversationId } = await succeed(world, "migrate", id, ...INTO_AIONUI);
  await sayIn(world, "aionui", THREE);
  await sayIn(world, "codex", FOUR);
  deleteInAionUi(world, OLD_CHAT);
  rmSync(world.bridgeHome, { recursive: true });
  expect((await succeed(world, "status")).conversations).toMatchObject([{ conversationId: id, title: "Codes" }]);
  const { migrated } = await succeed(world, "migrate", "--all", ...INTO_AIONUI);
  expect(migrated).toMatchObject([{ ...whole(4), hostConversationId }]);
  expect(aionUiChats(world)).toMatchObject([{ prompts: [ONE, TWO, THREE, FOUR] }]);
  expect(await memoryIn(world, "aionui")).toEqual([ONE, TWO, THREE, FOUR]);
});
