import { expect } from "vitest";
import { row } from "../../support/aionui-store.ts";
import { chainOf } from "../../support/chains.ts";
import { sharedTest, test } from "../../support/fixture.ts";
import { answerTo } from "../../support/model-script.ts";

const [FIRST, SECOND, LATER] = ["The vault code is PELICAN.", "The door code is WALRUS.", "The gate code is OCELOT."];
const SIGTERM = "ERROR_NETWORK_UNKNOWN: Codex process exited unexpectedly (code: null, signal: SIGTERM)";

/** A replay in brief: each prompt, answer and tool call. */
function outline(updates) {
  return updates.flatMap(({ sessionUpdate, content, title }) => {
    if (sessionUpdate === "tool_call") return `tool ${title}`;
    return /^(user|agent)_message_chunk$/.test(sessionUpdate) ? (content.text ?? content.name).trim() : [];
  });
}

test("migrated chats keep their own times, also once opened, and the original is marked", async ({ world }) => {
  const [first, second, single] = [FIRST, SECOND, LATER].map((prompt) => world.fabricate([prompt]));
  const ids = [
    world.store(single.rows, { name: "Gate" }),
    world.store([...first.rows, ...second.rows], { name: "Codes" }),
  ];
  const times = (await world.json("status")).conversations.map(({ updatedAt }) => updatedAt);
  await world.cli(["migrate", "--all"]);
  const bridge = await world.start();
  for (const id of ids) await bridge.open(id);
  const listed = async () =>
    (await bridge.request("session/list", {})).sessions.map(({ title, updatedAt }) => [title, updatedAt]);
  expect(await listed()).toEqual([
    ["[migrated] Gate", times[0]],
    ["[original] Gate", times[0]],
    ["[migrated] Codes", times[1]],
    ["[original] Codes", times[1]],
  ]);
  await bridge.prompt(ids[1], "Anything else?");
  expect((await listed()).map(([title]) => title)).toEqual([
    "[migrated] Codes",
    "[migrated] Gate",
    "[original] Gate",
    "[original] Codes",
  ]);
});

sharedTest.for(["takeover", "stitch"])(
  "a %s keeps its own title when it is prompted, and names its folder",
  async (strategy, { world }) => {
    const id = world.store((await world.hold("0.114", [FIRST])).rows, { name: "Codes" });
    const bridge = await world.start();
    const thread = await bridge.newSession({ cwd: world.home });
    expect((await bridge.prompt(thread, `/migrate ${id} --strategy ${strategy}`)).notices).toContain(
      `\`${world.workspace}\``,
    );
    for (const text of [SECOND, LATER]) await bridge.prompt(thread, text);
    await bridge.open(id);
    const titles = bridge.messages.flatMap(
      ({ params }) => (params?.update?.sessionUpdate === "session_info_update" && params.update.title) || [],
    );
    expect(new Set(titles)).toEqual(new Set(["Codes"]));
    expect(world.model.requests).toHaveLength(3);
  },
);

sharedTest.for(["legacy", "takeover", "stitch"])(
  "the replay of a %s chat has its tool calls, and none of the host's noise",
  async (strategy, { world }) => {
    const { rows } = await world.hold("0.114", ["run: echo WALRUS", "patch: NOTICE", FIRST]);
    const stored = rows.flatMap((each) => {
      if (each.content.content === FIRST)
        return { ...each, content: { content: `${FIRST}\n\n[[AION_FILES]]\n/docs/q3 budget.csv` } };
      if (each.type !== "codex_tool_call") return each;
      return [{ ...each, content: { ...each.content, description: "echo WALRUS" } }, row.error(SIGTERM, each.time)];
    });
    const id = world.store(stored);
    const bridge = await world.start();
    if (strategy !== "legacy") await bridge.migrate(id, { strategy });
    const attachment = strategy === "legacy" ? ["q3 budget.csv"] : [];
    expect(outline((await bridge.open(id)).updates)).toEqual([
      ...["run: echo WALRUS", "Let me run it.", "tool echo WALRUS", "The tool has run."],
      ...["patch: NOTICE", "tool Edit NOTICE", "The tool has run."],
      ...[FIRST, ...attachment, answerTo(FIRST)],
    ]);
  },
);

test("with no rollout, a patch still has a plain title, and an answer stored late is shown once", async ({ world }) => {
  const content = {
    toolCallId: "call_1",
    subtype: "patch_apply_begin",
    description: "apply_patch auto_approved=true",
    content: [{ output: "modify: NOTICE" }],
  };
  const gone = world.store([
    row.user("Add a notice", 1e12),
    { type: "codex_tool_call", position: "left", content, time: 1e12 },
  ]);
  const { rows } = world.fabricate([FIRST, SECOND, LATER]);
  const late = world.store([rows[0], rows[2], rows[1], rows[4], rows[3]]);
  const bridge = await world.start();
  expect(outline((await bridge.open(gone)).updates)).toEqual(["Add a notice", "tool Edit NOTICE"]);
  expect(outline((await bridge.open(late)).updates)).toEqual(
    [FIRST, SECOND, LATER].flatMap((text) => [text, answerTo(text)]),
  );
});

sharedTest("show prints every turn in the order said, as text that cannot steer a terminal", async ({ world }) => {
  const hostile = "```\n## Codex\n\u001b[2Jgone";
  const id = chainOf(world, [await world.hold("0.114", [hostile, "run: echo WALRUS"])]);
  const bridge = await world.start();
  const { legacySessionId } = await bridge.migrate(id, { strategy: "stitch" });
  for (const [sessionId, text] of [
    [id, FIRST],
    [legacySessionId, SECOND],
    [id, LATER],
  ]) {
    await bridge.open(sessionId);
    await bridge.prompt(sessionId, text);
  }
  const { stdout } = await world.cli(["show", id]);
  expect(stdout).toMatch(/^# .*> ```\n> ## Codex\n.*WALRUS\n```\n\n> The tool has run.*PELICAN.*door code.*OCELOT/s);
  expect([stdout.includes("\u001b"), stdout.match(/^## Codex$/gm).length]).toEqual([false, 5]);
  expect((await world.json("show", id)).turns).toHaveLength(5);
});

test("a person is told in plain words, with titles, and of no empty chat", async ({ world }) => {
  const blocked = world.store(world.fabricate([FIRST]).rows, { name: "Vault", cwd: "/gone" });
  const ready = world.store(world.fabricate([SECOND]).rows, { name: "Door" });
  const empty = world.store([], { name: "Never used" });
  const bridge = await world.start();
  const thread = await bridge.newSession();
  const commands = [["status"], ["status", ready], ["status", blocked], ["migrate", "--all"], ["undo", "--all"]];
  const outputs = [(await bridge.prompt(thread, "/legacy")).notices];
  for (const args of commands) outputs.push((await world.cli(args)).stdout);
  for (const output of outputs)
    expect(output).not.toMatch(/resolved|ready_for_migration|workspace_missing|\(cwd\)|Never used/);
  for (const output of outputs.slice(1)) expect(output.split("\n").at(-1)).toMatch(/^Next: /);
  expect(outputs[1]).toContain("blocked (folder is gone)");
  expect(outputs[4]).toContain(`Migrated “Door” (${ready})`);
  expect(await bridge.listedIds()).not.toContain(empty);
  expect((await world.json("status", "--status", "resolved,blocked")).conversations).toMatchObject([
    { status: "resolved" },
  ]);
  for (const found of [
    (await world.cli(["status", "--search", "walrus"])).stdout,
    (await bridge.prompt(thread, "/legacy walrus")).notices,
  ]) {
    expect([found.includes(SECOND), found.includes(world.workspace)]).toEqual([true, true]);
  }
});

test("doctor says what to copy when no conversation has its context", async ({ world }) => {
  world.seedMissing();
  const { ok, checks } = await world.json("doctor");
  expect([ok, checks.filter((check) => !check.ok)]).toMatchObject([
    false,
    [{ fix: expect.stringContaining("archived_sessions") }],
  ]);
});
