import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { expect } from "vitest";
import { isProcessRunning } from "../../src/process/process-table.ts";
import { choose } from "../support/agent-process.ts";
import { inProject } from "../support/codex-versions.ts";
import { providerTest as test } from "../support/fixture.ts";
import { answerTo } from "../support/model-script.ts";
import { childrenLike, descendantsOf, memoryMib, until } from "../support/processes.ts";

const ENDINGS = [
  ["closed stdin", (bridge) => bridge.stop()],
  ["SIGTERM", (bridge) => bridge.kill("SIGTERM")],
  ["SIGKILL", (bridge) => bridge.kill("SIGKILL")],
];

function puppet(world, env = {}) {
  const log = world.file("puppet.log", "");
  const options = {
    env: { CODEX_BRIDGE_ACP: inProject("test/support/programs/puppet-agent.js"), PUPPET_LOG: log, ...env },
  };
  return { options, logged: () => readFileSync(log, "utf8") };
}

test.for(ENDINGS)(
  "after %s, no child or grandchild is left, not even a running command",
  async ([, end], { world }) => {
    world.requireProc();
    const id = world.seedMissing();
    const bridge = await world.start();
    bridge.answers["session/request_permission"] = choose("allow_once");
    await bridge.open(id);
    const ordinary = await bridge.newSession();
    await bridge.request("session/set_mode", { sessionId: ordinary, modeId: "workspace-write" });
    for (const sessionId of [id, ordinary]) bridge.prompt(sessionId, "escalate: sleep 987; true").catch(() => {});
    await until(() => childrenLike(bridge.child.pid, /^sleep 987/).length === 2);
    const family = descendantsOf(bridge.child.pid);
    await end(bridge);
    await until(() => !family.some((pid) => isProcessRunning(pid)));
    expect(family.length).toBeGreaterThan(5);
  },
);

test.for(ENDINGS)("after %s, a stubborn child gets closed stdin, then TERM, then KILL", async ([, end], { world }) => {
  world.requireProc();
  const { options, logged } = puppet(world, { PUPPET: "stubborn" });
  const bridge = await world.start(options);
  const family = descendantsOf(bridge.child.pid);
  await end(bridge);
  await until(() => !family.some((pid) => isProcessRunning(pid)));
  expect(logged()).toMatch(/stdin closed\nTERM\n$/);
});

test.for(ENDINGS)("after %s, Codex's first start is left to finish", async ([, end], { world }) => {
  const gate = join(world.root, "gate");
  const { options, logged } = puppet(world, { PUPPET_GATE: gate });
  const bridge = world.spawn(options);
  bridge.send({ id: 1, method: "initialize", params: { protocolVersion: 1 } });
  await until(() => logged().includes("initialize"));
  const ending = end(bridge);
  // Nothing must happen, so there is no event to wait for. This is longer than all the grace periods together.
  await delay(3000);
  writeFileSync(gate, "");
  await ending;
  await until(() => logged().includes("stdin closed"));
  expect(logged()).toMatch(/backfill done\nstdin closed/);
});

test("commands that only read never start codex-acp", async ({ world }) => {
  const { id } = world.seed(["Profile the invoice export"]);
  const { options, logged } = puppet(world);
  for (const args of [["status"], ["explain", id], ["report"], ["setup", "zed"], ["migrate", id, "--dry-run"]]) {
    expect((await world.cli(args, options)).exitCode).toBe(0);
  }
  expect(logged()).toBe("");
});

test("when codex-acp dies, pending requests learn why, and every session carries on as it was", async ({ world }) => {
  world.requireProc();
  const [legacy, migrated] = [
    world.seedMissing(),
    world.seed(["The vault code is PELICAN."], { sandbox: "read-only" }),
  ];
  const bridge = await world.start();
  await bridge.migrate(migrated.id);
  for (const id of [legacy, migrated.id]) await bridge.open(id);
  const [used, unused] = [await bridge.newSession(), await bridge.newSession()];
  await bridge.request("session/set_mode", { sessionId: used, modeId: "read-only" });
  for (const id of [used, legacy]) await bridge.prompt(id, "The code is OSPREY.");
  const pending = bridge.prompt(used, "hang: until killed");
  await world.nextHang();
  process.kill(childrenLike(bridge.child.pid, /codex-acp/)[0], "SIGKILL");
  expect((await pending).error.message).toContain("codex-acp was ended by SIGKILL");

  for (const [id, memory] of [
    [legacy, "OSPREY"],
    [used, "OSPREY"],
    [migrated.id, "PELICAN"],
    [unused, "input_text"],
  ]) {
    expect((await bridge.prompt(id, `Back in ${id}?`)).text).toBe(answerTo(`Back in ${id}?`));
    expect(world.model.contextOf(`Back in ${id}?`)).toContain(memory);
  }
  for (const nativeId of [used, migrated.nativeId]) {
    expect(world.lastTurnContext(nativeId).sandbox_policy.type).toBe("read-only");
  }
});

test("restarts have a limit, past which legacy conversations are still listed", async ({ world }) => {
  const id = world.seedMissing();
  const { options, logged } = puppet(world);
  const bridge = await world.start(options);
  for (let crash = 0; crash < 5; crash++) {
    expect((await bridge.exchange("_puppet/crash", {})).error.message).toBe(
      "codex-acp exited with code 7: out of memory",
    );
  }
  expect((await bridge.exchange("session/new", {})).error.message).toContain("not restarted");
  expect(logged().match(/^started/gm)).toHaveLength(5);
  expect(await bridge.listedIds()).toEqual([id]);
});

test("a late answer to a dead codex-acp's question never answers the new one's", async ({ world }) => {
  const { options, logged } = puppet(world);
  const bridge = await world.start(options);
  await bridge.request("_puppet/ask", { about: "old" });
  await bridge.exchange("_puppet/crash", {});
  await bridge.request("_puppet/ask", { about: "new" });
  const question = await bridge.waitFor((message) => message.params?.about === "new");
  bridge.send({ id: 0, result: "allow" });
  bridge.send({ id: question.id, result: "deny" });
  await until(() => logged().includes('"id":0,"result":"deny"'));
  expect(logged()).not.toContain("allow");
});

test("an agent that cannot be started is named in the answer to initialize", async ({ world }) => {
  const bridge = world.spawn({ env: { CODEX_BRIDGE_ACP: "/nowhere/agent" } });
  await expect(bridge.initialize()).rejects.toThrow(/could not be started.*\/nowhere\/agent/);
});

test("a client that does not read stops the stream, instead of filling the bridge", async ({ world }) => {
  world.requireProc();
  const { options, logged } = puppet(world);
  const bridge = await world.start(options);
  bridge.child.stdout.pause();
  const flood = bridge.request("_puppet/flood", { lines: 5000 });
  await until(() => logged().includes("sent 0"));
  // Unhindered, all 50 MB would have passed long before the indexer has started and lingered.
  await until(() => childrenLike(bridge.child.pid, /indexer/).length > 0);
  await until(() => childrenLike(bridge.child.pid, /indexer/).length === 0);
  expect(logged()).not.toContain("sent 300");
  bridge.child.stdout.resume();
  await flood;
  expect(bridge.messages.filter((message) => message.params?.sessionId === "flood")).toHaveLength(5000);
});

test("a line past the limit is refused without being held whole, in either direction", async ({ world }) => {
  world.requireProc();
  const bridge = await world.start(puppet(world).options);
  const write = (bytes) => new Promise((written) => bridge.child.stdin.write(bytes, written));
  await write('{"jsonrpc":"2.0","id":"big","method":"_big","params":{"text":"');
  const mebibyte = Buffer.alloc(2 ** 20, "x");
  for (let count = 0; count < 600; count++) await write(mebibyte);
  await write('"}}\n');
  expect((await bridge.waitFor((message) => message.id === "big")).error).toMatchObject({
    code: -32600,
    message: expect.stringContaining("128 MiB"),
  });
  expect(memoryMib(bridge.child.pid, "VmHWM")).toBeLessThan(600);
  expect((await bridge.exchange("_puppet/huge", { bytes: 129 * 2 ** 20 })).error.message).toContain("128 MiB");
  expect(await bridge.newSession()).toBe("s");
});

test("logs hold no prompt, and the trace no credential", async ({ world }) => {
  const id = world.seedMissing();
  const [log, trace] = ["bridge.log", "trace.jsonl"].map((name) => join(world.root, name));
  const bridge = await world.start({
    env: { CODEX_BRIDGE_LOG: "debug", CODEX_BRIDGE_LOG_FILE: log, CODEX_BRIDGE_TRACE: trace },
  });
  const vault = {
    name: "vault",
    command: process.execPath,
    args: [inProject("test/support/programs/mcp-server.js"), "--token=hunter1"],
    env: [{ name: "SECRET", value: "hunter2" }],
  };
  const hosted = { type: "http", name: "hosted", url: new URL("/mcp/hunter8/sse", world.model.url).href, headers: [] };
  await bridge.open(id, { mcpServers: [vault, hosted] });
  await bridge.prompt(id, "My private question, with sk-hunter3hunter3");
  await bridge.exchange("_other/login", {
    apiKey: "hunter4",
    url: "http://me:hunter5@localhost/?key=hunter6",
    headers: { "X-Auth": "hunter7" },
  });
  await bridge.conversation(id);
  expect(readFileSync(log, "utf8") + bridge.stderr).toMatch(/^(?!.*private question).*debug: Indexed/s);
  expect(readFileSync(trace, "utf8")).toMatch(/^(?!.*hunter).*"peer":"legacy".*_other\/login/s);
});

test("only at debug does a failure log its stack, which leads to the source and quotes nothing", async ({ world }) => {
  const id = world.seedMissing("Where is the PELICAN file?");
  const stderrAt = async (level) => {
    const bridge = await world.start({ env: { CODEX_BRIDGE_LOG: level } });
    for (const conversationId of [id, "beef"]) await bridge.exchange("_bridge/migrate", { conversationId });
    await bridge.stop();
    return bridge.stderr;
  };
  expect(await stderrAt("info")).not.toContain("src/");
  const logged = await stderrAt("debug");
  expect(logged).toMatch(/src\/operations\/migrate\.ts:\d+/);
  // This one is thrown in the indexer.
  expect(logged).toMatch(/src\/operations\/local-catalog\.ts:\d+/);
  expect(logged).not.toContain("PELICAN");
});
