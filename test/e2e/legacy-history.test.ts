import { rmSync } from "node:fs";
import { expect } from "vitest";
import { choose, isNotice, textOf } from "../support/agent-process.ts";
import { sharedTest, test } from "../support/fixture.ts";
import { answerTo } from "../support/model-script.ts";

test("a missing conversation continues, gains a captured id, and keeps its turns through a kill", async ({ world }) => {
  const id = world.seedMissing("Where is the template?");
  const first = await world.start();
  expect(await first.conversation(id)).toMatchObject({ status: "missing", nativeSessionId: null });
  await first.open(id);
  const { updates, permissions } = await first.prompt(id, "run: echo found-it");
  expect(permissions.map(({ toolCall }) => toolCall.title)).toEqual([expect.stringContaining("only the text is left")]);
  const opening = updates.find(({ sessionUpdate }) => sessionUpdate === "agent_message_chunk");
  expect(isNotice(opening) && opening.content.text).toContain("does not have the earlier turns");
  expect(JSON.stringify(world.model.requests)).not.toMatch(/template\?|earlier turns/);
  void first.prompt(id, "hang: until killed").catch(() => {});
  await world.nextHang();
  await first.kill();
  rmSync(world.databasePath);

  const second = await world.start();
  expect(await second.conversation(id)).toMatchObject({
    nativeSessionId: world.rollouts()[0].threadId,
    confidence: 1,
    expectedFidelity: "partial",
    turns: { total: 3 },
  });
  const replay = await second.open(id);
  expect(textOf(replay.updates, "user_message_chunk")).toEqual([
    "Where is the template?",
    "run: echo found-it",
    "hang: until killed",
  ]);
  expect(replay).toMatchObject({ text: "In the billing folder.Let me run it.The tool has run.", notices: "" });
  expect(replay.updates).toContainEqual(
    expect.objectContaining({ sessionUpdate: "tool_call", title: "echo found-it" }),
  );
});

sharedTest(
  "a load shows the final answers and reasoning that the host never stored, and a resume shows nothing",
  async ({ world }) => {
    const { id } = await world.record("0.114", ["think: pondering herons", "run: echo found-it"]);
    const bridge = await world.start();
    const { updates } = await bridge.open(id);
    expect(textOf(updates, "agent_thought_chunk")).toEqual(["pondering herons"]);
    expect(textOf(updates, "agent_message_chunk")).toEqual([
      answerTo("think: pondering herons"),
      "Let me run it.",
      "The tool has run.",
    ]);
    expect(updates.filter((update) => update.sessionUpdate === "tool_call")).toMatchObject([
      { status: "completed", content: [{ content: { text: expect.stringContaining("found-it") } }] },
    ]);
    expect((await bridge.open(id, { method: "session/resume" })).updates.map((update) => update.sessionUpdate)).toEqual(
      ["available_commands_update"],
    );
  },
);

sharedTest("accepting the first-prompt offer answers with the old context", async ({ world }) => {
  const { id } = await world.record("0.114", ["The vault code is PELICAN."]);
  const bridge = await world.start();
  bridge.answers["session/request_permission"] = choose("allow_once");
  await bridge.open(id);
  const { permissions, text } = await bridge.prompt(id, "What was it?");
  expect(permissions).toMatchObject([
    {
      toolCall: { title: expect.stringContaining("lossless") },
      options: [{ kind: "allow_once" }, { kind: "reject_once" }],
    },
  ]);
  expect(text).toBe(answerTo("What was it?"));
  expect(world.model.contextOf("What was it?")).toContain("PELICAN");
  expect((await bridge.conversation(id)).status).toBe("migrated");
});

sharedTest(
  "rejecting the offer answers from the legacy runtime, with the notice, and asks only once",
  async ({ world }) => {
    const { id } = await world.record("0.114", ["The vault code is PELICAN."]);
    const bridge = await world.start();
    await bridge.open(id);
    expect(await bridge.prompt(id, "What was it?")).toMatchObject({
      text: answerTo("What was it?"),
      notices: expect.stringContaining("does not have the earlier turns"),
    });
    expect(world.model.contextOf("What was it?")).not.toContain("PELICAN");
    expect((await bridge.prompt(id, "Never mind")).permissions).toEqual([]);
    expect(await bridge.migrate(id)).toMatchObject({ fidelity: "stitched", turns: { total: 3, inContext: 3 } });
    await bridge.prompt(id, "And now?");
    expect(world.model.contextOf("And now?")).toMatch(/PELICAN.*Never mind/);
  },
);

sharedTest("cancelling while the offer is open changes nothing", async ({ world }) => {
  const { id } = world.seed(["The vault code is PELICAN."]);
  const bridge = await world.start();
  bridge.answers = {};
  const turn = bridge.prompt(id, "What was it?");
  await bridge.waitFor((message) => message.method === "session/request_permission");
  bridge.send({ method: "session/cancel", params: { sessionId: id } });
  expect((await turn).result).toEqual({ stopReason: "cancelled" });
  expect(await bridge.conversation(id)).toMatchObject({ status: "ready_for_migration", turns: { total: 1 } });
});

test("deleting a legacy conversation, or its native session, only hides it until it is opened", async ({ world }) => {
  const { id, nativeId, path } = world.seed(["Rename the billing module"]);
  const bridge = await world.start();
  for (const sessionId of [id, nativeId]) {
    await bridge.request("session/delete", { sessionId });
    expect(await bridge.listedIds()).toEqual([]);
    expect((await bridge.conversation(id)).status).toBe("ready_for_migration");
    await bridge.open(id);
    expect(await bridge.listedIds()).toEqual([id]);
  }
  expect(world.rolloutOf(nativeId)).toBe(path);
});
