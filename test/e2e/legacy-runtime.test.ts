import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect } from "vitest";
import { choose, textOf } from "../support/agent-process.ts";
import { CURRENT_CODEX, codexPath, inProject } from "../support/codex-versions.ts";
import { sharedProviderTest, sharedTest, test } from "../support/fixture.ts";
import { answerTo, functionCall } from "../support/model-script.ts";
import { childrenLike } from "../support/processes.ts";
import { tokensOf } from "../support/service-rules.ts";

async function openOn(world, version, params) {
  // ChatGPT offers no model to the older ones.
  if (version && version !== "0.153.4") world.useCustomProvider();
  const id = world.seedMissing();
  const bridge = await world.start({ env: { CODEX_BRIDGE_LEGACY_CODEX: version && codexPath(version) } });
  await bridge.open(id, params);
  return { id, bridge };
}

/** Without the question that a first prompt asks. */
function approvalsIn({ permissions }) {
  return permissions.filter(({ toolCall }) => toolCall.kind !== "other");
}

function toolCallIn(updates) {
  return Object.assign({}, ...updates.filter((update) => update.toolCallId));
}

describe.for(["0.46", "0.114", "0.153.4"])("on Codex %s", (version) => {
  const test = version === "0.153.4" ? sharedTest : sharedProviderTest;

  test("text and reasoning stream exactly once", async ({ world }) => {
    const { id, bridge } = await openOn(world, version);
    expect(textOf((await bridge.prompt(id, "deltas: 3")).updates, "agent_message_chunk")).toEqual(["0 ", "1 ", "2 "]);
    const { updates, result, notices } = await bridge.prompt(id, "think: weighing it up");
    expect(textOf(updates, "agent_thought_chunk")).toEqual(["weighing it up"]);
    expect({ result, notices }).toEqual({ result: { stopReason: "end_turn" }, notices: "" });
  });

  test("a command runs only on an explicit allow", async ({ world }) => {
    const { id, bridge } = await openOn(world, version);
    const refusals = [
      choose("reject_once"),
      () => ({ outcome: { outcome: "cancelled" } }),
      () => ({ outcome: { outcome: "selected", optionId: "yes" } }),
    ];
    for (const refusal of refusals) {
      bridge.answers["session/request_permission"] = refusal;
      const denied = await bridge.prompt(id, "escalate: touch denied");
      expect(approvalsIn(denied)).toMatchObject([{ sessionId: id, toolCall: { title: "touch denied" } }]);
      expect(toolCallIn(denied.updates).status).toBe("failed");
    }
    bridge.answers["session/request_permission"] = choose("allow_once");
    const { updates } = await bridge.prompt(id, "escalate: touch allowed; sleep 0.3; echo größe; sleep 0.3");
    expect(updates.filter((update) => update.sessionUpdate === "tool_call")).toHaveLength(1);
    expect(updates.find((update) => JSON.stringify(update.content ?? "").includes("größe")).status).toBeUndefined();
    expect(toolCallIn(updates).status).toBe("completed");
    expect([existsSync(join(world.workspace, "denied")), existsSync(join(world.workspace, "allowed"))]).toEqual([
      false,
      true,
    ]);
  });

  test("a patch is shown as a diff, and applied once allowed", async ({ world }) => {
    const { id, bridge } = await openOn(world, version);
    bridge.answers["session/request_permission"] = choose("allow_once");
    const { updates, ...reply } = await bridge.prompt(id, "patch: notes.txt");
    const path = join(world.workspace, "notes.txt");
    expect(approvalsIn(reply)[0].toolCall.content).toEqual([
      { type: "diff", path, oldText: null, newText: "patched\n" },
    ]);
    expect(toolCallIn(updates)).toMatchObject({ kind: "edit", status: "completed" });
    expect(readFileSync(path, "utf8")).toBe("patched\n");
  });

  test("a cancelled turn ends, and the next ones have their context", async ({ world }) => {
    const { id, bridge } = await openOn(world, version);
    await bridge.prompt(id, "The code is OSPREY.");
    for (const round of ["first", "second"]) {
      const turn = bridge.prompt(id, "hang: forever");
      await world.nextHang();
      bridge.send({ method: "session/cancel", params: { sessionId: id } });
      expect((await turn).result).toEqual({ stopReason: "cancelled" });
      expect(await bridge.prompt(id, `After the ${round} cancel`)).toMatchObject({
        text: answerTo(`After the ${round} cancel`),
        permissions: [],
      });
      expect(world.model.contextOf(`After the ${round} cancel`)).toContain("OSPREY");
    }
  });

  test("a 401 fails the turn, and the next prompt gets its own answer", async ({ world }) => {
    const { id, bridge } = await openOn(world, version);
    await bridge.prompt(id, "The code is OSPREY.");
    expect((await bridge.prompt(id, "fail: 401 bad key")).error.message).toContain("401");
    bridge.answers["session/request_permission"] = choose("allow_once");
    expect((await bridge.prompt(id, "And now?")).text).toBe(answerTo("And now?"));
    expect(world.model.contextOf("And now?")).toContain("OSPREY");
  });

  test("a killed runtime fails its turn, and the next prompt starts a new one", async ({ world }) => {
    world.requireProc();
    const { id, bridge } = await openOn(world, version);
    const turn = bridge.prompt(id, "hang: forever");
    await world.nextHang();
    for (const pid of childrenLike(bridge.child.pid, /mcp-server/)) process.kill(pid, "SIGKILL");
    expect((await turn).error.message).toMatch(/legacy runtime (was ended by SIGKILL|exited)/);
    expect(await bridge.prompt(id, "Still there?")).toMatchObject({
      text: answerTo("Still there?"),
      notices: expect.stringContaining("does not have the earlier turns"),
    });
  });
});

test("Codex 0.36 runs under its older subcommand", async ({ world }) => {
  const { id, bridge } = await openOn(world, "0.36");
  await bridge.prompt(id, "The code is OSPREY.");
  await bridge.prompt(id, "Again?");
  expect(world.model.contextOf("Again?")).toContain("OSPREY");
});

test.for([
  [CURRENT_CODEX, /0\.154 removed it/],
  ["/nowhere/codex", /\/nowhere\/codex, cannot be run/],
])("an unusable legacy runtime is explained, and the rest works: %s", async ([path, reason], { world }) => {
  const id = world.seedMissing();
  const bridge = await world.start({ env: { CODEX_BRIDGE_LEGACY_CODEX: path } });
  expect((await bridge.open(id)).error).toBeUndefined();
  expect((await bridge.prompt(id, "Hello")).error.message).toMatch(reason);
  expect((await bridge.prompt(await bridge.newSession(), "Hello")).text).toBe(answerTo("Hello"));
});

test("plans, web searches, usage and the client's MCP servers are translated", async ({ world }) => {
  const vault = {
    name: "vault",
    command: process.execPath,
    args: [inProject("test/support/programs/mcp-server.js")],
    env: [{ name: "SECRET", value: "KESTREL" }],
  };
  const { id, bridge } = await openOn(world, "0.114", { mcpServers: [vault] });
  const search = {
    item: { type: "web_search_call", id: "ws_1", status: "completed", action: { type: "search", query: "herons" } },
  };
  const outputs = [
    [search, functionCall("update_plan", { plan: [{ step: "Look", status: "in_progress" }] })],
    [functionCall("mcp__vault__peek", {})],
    ["Done."],
  ];
  world.model.script = () => outputs.shift();
  const { updates } = await bridge.prompt(id, "Go");
  expect(updates).toEqual(
    expect.arrayContaining([
      expect.objectContaining({ toolCallId: "ws_1", title: "Web search: herons", status: "completed" }),
      { sessionUpdate: "plan", entries: [{ content: "Look", status: "in_progress", priority: "medium" }] },
      expect.objectContaining({ sessionUpdate: "tool_call", title: "vault.peek" }),
      expect.objectContaining({
        status: "completed",
        content: [{ type: "content", content: { type: "text", text: "```\nKESTREL\n```" } }],
      }),
      expect.objectContaining({ sessionUpdate: "usage_update", used: tokensOf(world.model.requests.at(-1)) + 10 }),
    ]),
  );
});

sharedTest("links and embedded text reach the model, and an image is refused in words", async ({ world }) => {
  const { id, bridge } = await openOn(world);
  const send = (...prompt) => bridge.exchange("session/prompt", { sessionId: id, prompt });
  expect((await send({ type: "image", data: "", mimeType: "image/png" })).error.message).toContain(
    "an image cannot be sent",
  );
  await send(
    { type: "resource_link", uri: "file:///a.ts", name: "a.ts" },
    { type: "resource", resource: { uri: "file:///b.ts", text: "EMBEDDED" } },
  );
  expect(JSON.stringify(world.model.requests.at(-1).input)).toMatch(/file:\/\/\/a\.ts.*EMBEDDED/);
});

sharedTest("a conversation starts no wider than it last ran, and a chosen mode takes effect", async ({ world }) => {
  const untrusted = world.seed(["Audit the payment ledger"], { approval: "untrusted" });
  const full = world.seed(["Upgrade the database driver"], { sandbox: "danger-full-access", approval: "never" });
  const bridge = await world.start();
  expect((await bridge.open(untrusted.id)).result.modes.currentModeId).toBe("read-only");
  expect((await bridge.open(full.id)).result.modes.currentModeId).toBe("agent-full-access");
  const sandboxOfNextTurn = async () => {
    await bridge.prompt(full.id, "Go on");
    return world.lastTurnContext((await bridge.conversation(full.id)).nativeSessionId).sandbox_policy.type;
  };
  expect(await sandboxOfNextTurn()).toBe("danger-full-access");
  const { configOptions } = await bridge.request("session/set_config_option", {
    sessionId: full.id,
    configId: "mode",
    value: "read-only",
  });
  expect(configOptions[0]).toMatchObject({ id: "mode", currentValue: "read-only" });
  expect(await sandboxOfNextTurn()).toBe("read-only");
  expect((await bridge.exchange("session/set_mode", { sessionId: full.id, modeId: "yolo" })).error.code).toBe(-32602);
});

test("no session method reaches codex-acp with a legacy id", async ({ world }) => {
  const id = world.seedMissing();
  const log = world.file("puppet.log", "");
  const bridge = await world.start({
    env: { CODEX_BRIDGE_ACP: inProject("test/support/programs/puppet-agent.js"), PUPPET_LOG: log },
  });
  for (const method of ["session/fork", "_session/steering", "_session/rewind", "future/method"]) {
    expect((await bridge.exchange(method, { sessionId: id })).error).toMatchObject({
      code: -32010,
      data: { reason: "unsupported" },
    });
  }
  for (const method of [
    "session/options",
    "session/resume",
    "session/set_title",
    "_session/read",
    "session/close",
    "session/archive",
    "session/delete",
  ]) {
    expect((await bridge.exchange(method, { sessionId: id, title: "Renamed" })).error).toBeUndefined();
  }
  bridge.send({ method: "session/cancel", params: { sessionId: id } });
  await bridge.request("_session/batch_get", { sessionIds: [id, "other"] });
  expect(readFileSync(log, "utf8")).not.toContain(id);
  expect((await bridge.conversation(id)).title).toBe("Renamed");
});

sharedTest("several legacy conversations run at once, beside an ordinary session", async ({ world }) => {
  const legacy = [world.seedMissing("First of two"), world.seedMissing("Second of two")];
  const bridge = await world.start();
  const ids = [...legacy, await bridge.newSession()];
  await Promise.all(legacy.map((id) => bridge.open(id)));
  const turns = await Promise.all(ids.map((id, index) => bridge.prompt(id, `I am number ${index}`)));
  expect(turns.map((turn) => turn.text)).toEqual(ids.map((_, index) => answerTo(`I am number ${index}`)));
});

test("a conversation whose workspace is gone runs in the client's, and says so", async ({ world }) => {
  const id = world.seedMissing();
  rmSync(world.workspace, { recursive: true });
  const bridge = await world.start({ cwd: world.home });
  await bridge.open(id);
  expect(await bridge.prompt(id, "Hello")).toMatchObject({
    text: answerTo("Hello"),
    notices: expect.stringContaining(`runs in \`${world.home}\``),
  });
});

sharedTest.for([
  ["is cancelled", (bridge, sessionId) => bridge.send({ method: "session/cancel", params: { sessionId } })],
  ["loses its runtime", (bridge) => process.kill(childrenLike(bridge.child.pid, /mcp-server/)[0], "SIGKILL")],
])("a turn that %s withdraws its open approval, and a late allow runs nothing", async ([, interrupt], { world }) => {
  world.requireProc();
  const { id, bridge } = await openOn(world);
  await bridge.prompt(id, "Hello");
  bridge.answers = {};
  const turn = bridge.prompt(id, "escalate: touch late");
  const question = await bridge.nextQuestion();
  interrupt(bridge, id);
  const { during, updates } = await turn;
  expect(during).toContainEqual(
    expect.objectContaining({ method: "$/cancel_request", params: { requestId: question.id } }),
  );
  expect(toolCallIn(updates).status).toBe("failed");
  bridge.send({ id: question.id, result: choose("allow_once")(question.params) });
  bridge.answers["session/request_permission"] = choose("reject_once");
  expect((await bridge.prompt(id, "Next")).text).toBe(answerTo("Next"));
  expect(existsSync(join(world.workspace, "late"))).toBe(false);
});
