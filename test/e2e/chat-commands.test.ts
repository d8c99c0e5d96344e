import { expect } from "vitest";
import { PREAMBLE, row } from "../support/aionui-store.ts";
import { sharedProviderTest as sharedTest, providerTest as test } from "../support/fixture.ts";
import { answerTo } from "../support/model-script.ts";

const FIRST = "The vault code is PELICAN.";

test("a client with only session/new and prompts finds, migrates and keeps a conversation", async ({ world }) => {
  const { id } = await world.record("0.114", [FIRST, "Now polish the zeppelin"]);
  const other = world.seedMissing();
  const asAionUi = { args: ["--experimental-acp"] };
  const first = await world.start(asAionUi);
  const thread = await first.newSession({ cwd: "." });
  const requests = world.model.requests.length;
  const { notices: found } = await first.prompt(thread, `${PREAMBLE}/legacy ZEPPELIN`);
  expect(found).toContain(id);
  expect(found).not.toContain(other);
  expect((await first.prompt(thread, `/migrate ${id.slice(0, 8)}`)).notices).toMatch(
    /lossless.*You: Now polish the zeppelin/s,
  );
  expect(world.model.requests).toHaveLength(requests);
  await first.prompt(thread, "Said before the restart");
  await first.stop();

  const ways = [
    (bridge) => bridge.newSession({ cwd: ".", resumeSessionId: thread }),
    (bridge) => bridge.open(thread).then(() => thread),
    (bridge) => bridge.open(thread, { method: "session/resume" }).then(() => thread),
  ];
  for (const [index, reopen] of ways.entries()) {
    const bridge = await world.start(asAionUi);
    expect((await bridge.prompt(await reopen(bridge), `Question ${index}`)).text).toBe(answerTo(`Question ${index}`));
    expect(world.model.contextOf(`Question ${index}`)).toMatch(/PELICAN.*before the restart/);
    await bridge.stop();
  }
});

sharedTest("the commands are in every command list", async ({ world }) => {
  const bridge = await world.start();
  const legacy = world.seedMissing();
  await bridge.open(legacy);
  for (const sessionId of [legacy, await bridge.newSession()]) {
    const { params } = await bridge.waitFor(
      (message) => message.params?.sessionId === sessionId && message.params.update.availableCommands,
    );
    const own = sessionId === legacy ? [] : ["compact"];
    expect(params.update.availableCommands.map((command) => command.name)).toEqual(
      expect.arrayContaining([...own, "legacy", "migrate"]),
    );
  }
});

sharedTest("a thread that has run only commands reopens, and can still be bound", async ({ world }) => {
  const { id } = world.seed([FIRST]);
  const first = await world.start();
  const [toBind, toUse] = [await first.newSession(), await first.newSession()];
  for (const thread of [toBind, toUse]) await first.prompt(thread, "/legacy");
  await first.stop();
  const second = await world.start();
  for (const thread of [toBind, toUse]) expect((await second.open(thread)).error).toBeUndefined();
  expect((await second.prompt(toBind, `/migrate ${id}`)).notices).toContain("now continues");
  expect((await second.prompt(toUse, "The code is OSPREY.")).text).toBe(answerTo("The code is OSPREY."));
  await second.stop();
  const third = await world.start();
  await third.open(toUse);
  await third.prompt(toUse, "Which code?");
  expect(world.model.contextOf("Which code?")).toContain("OSPREY");
});

sharedTest("a thread that has turns is never rebound, and resumeSessionId resumes it", async ({ world }) => {
  const { id } = world.seed([FIRST]);
  const first = await world.start();
  const thread = await first.newSession();
  await first.prompt(thread, "My own topic");
  expect((await first.prompt(thread, `/migrate ${id}`)).notices).toContain("already has turns");
  await first.stop();
  const second = await world.start();
  expect(await second.newSession({ resumeSessionId: thread })).toBe(thread);
  expect((await second.prompt(thread, `/migrate ${id}`)).notices).toContain("already has turns");
  expect((await second.conversation(id)).migration).toBeNull();
  await second.prompt(thread, "Which topic?");
  expect(world.model.contextOf("Which topic?")).toContain("My own topic");
});

test("an ambiguous conversation is settled by command, or by a form where one is offered", async ({ world }) => {
  const [byCommand, byForm] = [world.seedAmbiguous([FIRST]), world.seedAmbiguous(["Profile the invoice export"])];
  const plain = await world.start();
  const shown = await plain.prompt(byCommand.id, "/migrate");
  expect(shown.during.filter((message) => message.id !== undefined)).toEqual([]);
  for (const expected of [...byCommand.nativeIds, "2026-01-15", FIRST, "The workspace is the same"]) {
    expect(shown.notices).toContain(expected);
  }
  await plain.prompt(byCommand.id, `/migrate ${byCommand.nativeIds[1].slice(0, 13)}`);
  expect((await plain.conversation(byCommand.id)).migration.sessionId).toBe(byCommand.nativeIds[1]);

  const withForms = await world.start({ capabilities: { elicitation: { form: {} } } });
  withForms.answers["elicitation/create"] = () => ({ action: "accept", content: { session: byForm.nativeIds[0] } });
  await withForms.prompt(await withForms.newSession(), `/migrate ${byForm.id}`);
  expect((await withForms.conversation(byForm.id)).migration.sessionId).toBe(byForm.nativeIds[0]);
});

test("/migrate takes the subcommand's options, as a chat box mangles them", async ({ world }) => {
  const { rows } = world.fabricate([FIRST]);
  const id = world.store(rows, { cwd: "/gone" });
  const bridge = await world.start();
  expect((await bridge.prompt(id, "/migrate")).notices).toContain("--cwd");
  expect((await bridge.prompt(id, "/migrate --frobnicate")).notices).toContain("Unknown option");
  expect((await bridge.prompt(id, ` /Migrate —dry-run —cwd “${world.home}”\n`)).notices).toContain(
    "would give: lossless",
  );
  expect((await bridge.prompt(id, `/migrate --cwd="${world.home}"`)).notices).toContain("Migrated: lossless");
  await bridge.prompt(id, "/migrate undo");
  expect((await bridge.conversation(id)).migration).toBeNull();
});

test("lists tell conversations apart, put this workspace first, and keep stored text as text", async ({ world }) => {
  const turn = (text, time = 1_700_000_000_000) => [row.user(text, time)];
  const alike = ["one", "two"].map((word) =>
    world.store(turn(`${PREAMBLE}Please look into the flaky checkout test, part ${word}`)),
  );
  const elsewhere = world.store(turn("![x](http://localhost/a.png) <b>bold</b>", Date.now()), { cwd: "/elsewhere" });
  const bridge = await world.start();
  const { sessions } = await bridge.request("session/list", { cwd: world.workspace });
  expect(sessions.map(({ title }) => title.slice(0, 29)).sort()).toEqual([
    "[legacy] c0ffee01 Please look",
    "[legacy] c0ffee02 Please look",
  ]);
  expect(sessions[0]._meta["codex-bridge"]).toMatchObject({ status: "missing", migratedSessionId: null });
  const { notices } = await bridge.prompt(await bridge.newSession(), "/legacy");
  expect(notices.indexOf(alike[1])).toBeLessThan(notices.indexOf(elsewhere));
  expect(notices).toContain("!\\[x\\](http\\://localhost/a.png) \\<b\\>");
});
