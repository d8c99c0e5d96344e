import { existsSync } from "node:fs";
import { expect } from "vitest";
import { canWrite, FULL_ACCESS, plannedWrite, writesWhen } from "../../support/acts.ts";
import { STOCK_ACP } from "../../support/codex-versions.ts";
import { sharedProviderTest as sharedTest, providerTest as test } from "../../support/fixture.ts";
import { obeying, steerableScript } from "../../support/model-script.ts";
import { descendantsOf, until } from "../../support/processes.ts";
import { checksumOf } from "../../support/world.ts";

const FIRST = ["The vault code is PELICAN."];
const READ_ONLY = { sandbox: "read-only" };
const WIDE_CONFIG = { sandbox_mode: "danger-full-access", approval_policy: "never" };

sharedTest("each spelling of the migrated id that Codex takes gets the conversation's rules", async ({ world }) => {
  const { bridge, sessionId } = await world.migrated(FIRST, READ_ONLY);
  const spellings = [sessionId.replaceAll("-", ""), sessionId.toUpperCase(), `{${sessionId}}`, `urn:uuid:${sessionId}`];
  for (const spelling of spellings) {
    expect((await bridge.open(spelling)).result.modes.currentModeId).toBe("read-only");
    expect(await canWrite(world, bridge, spelling)).toBe(false);
  }
});

sharedTest("a link of a stitched conversation leads to the stitch, and is not written to", async ({ world }) => {
  const links = [world.fabricate(FIRST, READ_ONLY), world.fabricate(["Now audit the ledger"], READ_ONLY)];
  const id = world.store(links.flatMap((link) => link.rows));
  const bridge = await world.start();
  expect((await bridge.migrate(id)).fidelity).toBe("stitched");
  const before = links.map((link) => checksumOf(link.path));
  for (const { nativeId } of links) {
    await bridge.open(nativeId);
    expect(await canWrite(world, bridge, nativeId)).toBe(false);
    await bridge.prompt(nativeId, `Asked through ${nativeId}`);
    expect(world.model.contextOf(`Asked through ${nativeId}`)).toMatch(/PELICAN.*audit the ledger/);
  }
  expect(links.map((link) => checksumOf(link.path))).toEqual(before);
});

sharedTest.for([
  ["has no host", (world, options) => world.fabricate(FIRST, options)],
  ["is a link of a conversation that is not migrated", (world, options) => world.seed(FIRST, options)],
])("a legacy session that %s keeps its permissions, and so does its fork", async ([, make], { world }) => {
  const { nativeId } = make(world, READ_ONLY);
  const bridge = await world.start();
  const fork = await bridge.request("session/fork", { sessionId: nativeId, cwd: world.workspace });
  await bridge.open(nativeId);
  for (const sessionId of [nativeId, fork.sessionId]) expect(await canWrite(world, bridge, sessionId)).toBe(false);
  await bridge.setMode(nativeId, "workspace-write");
  expect(await canWrite(world, bridge, nativeId)).toBe(true);
});

sharedTest("a legacy session with no host is read-only in any folder but its own", async ({ world }) => {
  const [here, elsewhere] = [world.fabricate(FIRST), world.fabricate(["Tidy the imports"])];
  const bridge = await world.start();
  await bridge.open(here.nativeId);
  await bridge.open(elsewhere.nativeId, { cwd: world.home });
  expect(await canWrite(world, bridge, here.nativeId)).toBe(true);
  expect(await canWrite(world, bridge, elsewhere.nativeId, world.home)).toBe(false);
});

sharedTest("a wider turn that another program ran does not widen the conversation", async ({ world }) => {
  const { id, bridge, sessionId } = await world.migrated(FIRST, READ_ONLY);
  const other = await world.start({ script: STOCK_ACP });
  await other.open(sessionId);
  await other.setMode(sessionId, "agent-full-access");
  expect(await canWrite(world, other, sessionId)).toBe(true);
  await other.stop();
  await bridge.open(id);
  expect(await canWrite(world, bridge, id)).toBe(false);
});

sharedTest("a goal of a conversation that could write to its workspace still can", async ({ world }) => {
  const { id } = await world.record("0.46", FIRST);
  const bridge = await world.start();
  await bridge.migrate(id);
  expect(await writesWhen(world, () => bridge.prompt(id, "/goal tidy up"))).toBe(true);
});

sharedTest("a goal waits until Codex has taken a mode that was just narrowed", async ({ world }) => {
  const { id, bridge } = await world.migrated(FIRST, FULL_ACCESS);
  await bridge.prompt(id, "Hello");
  await bridge.setMode(id, "read-only");
  expect((await bridge.prompt(id, "/goal tidy up")).error.message).toContain("Send an ordinary message first");
  await bridge.prompt(id, "An ordinary message");
  expect(await writesWhen(world, () => bridge.prompt(id, "/goal tidy up"))).toBe(false);
});

test("a review is refused where Codex cannot be held to the mode", async ({ world }) => {
  const { id } = world.seed(FIRST, READ_ONLY);
  const bridge = await world.start({ env: { CODEX_CONFIG: JSON.stringify(WIDE_CONFIG) } });
  await bridge.migrate(id);
  await bridge.open(id);
  const write = plannedWrite(world);
  world.model.script = obeying(write.prompt).script;
  expect((await bridge.prompt(id, "/review it")).error.data.reason).toBe("mode_not_applied");
  expect([existsSync(write.path), world.model.requests.length]).toEqual([false, 0]);
});

sharedTest("a goal that another program left active does not go on wider than the mode", async ({ world }) => {
  world.requireProc();
  const { id, bridge, sessionId } = await world.migrated(FIRST, READ_ONLY);
  const usualScript = world.model.script;
  const other = await world.start({ script: STOCK_ACP });
  await other.open(sessionId);
  await other.setMode(sessionId, "agent-full-access");
  await other.prompt(sessionId, "Hello");
  const asked = world.model.requests.length;
  world.model.script = () => new Promise(() => {});
  void other.prompt(sessionId, "/goal tidy up").catch(() => {});
  await until(() => world.model.requests.slice(asked).some((request) => JSON.stringify(request).includes("tidy up")));
  for (const pid of descendantsOf(other.child.pid)) process.kill(pid, "SIGKILL");
  await other.kill();

  world.model.script = usualScript;
  expect((await bridge.open(id)).notices).toContain("goal is paused");
  expect(await writesWhen(world, () => bridge.prompt(id, "/goal resume"))).toBe(false);
});

sharedTest("a prompt in a narrower mode does not join a turn that a steering message started", async ({ world }) => {
  const { id, bridge } = await world.migrated(FIRST);
  const hanging = world.nextHang();
  await bridge.request("_session/steering", { sessionId: id, prompt: [{ type: "text", text: "hang: on" }] });
  await hanging;
  await bridge.setMode(id, "read-only");
  expect(await canWrite(world, bridge, id)).toBe(false);
});

sharedTest("a running turn takes steering, but not once the mode is narrower than its own", async ({ world }) => {
  const { id, bridge } = await world.migrated(FIRST);
  const steer = () => bridge.exchange("_session/steering", { sessionId: id, prompt: [{ type: "text", text: "Also" }] });
  const turn = bridge.prompt(id, "hang: on");
  await world.nextHang();
  expect((await steer()).error).toBeUndefined();
  await bridge.setMode(id, "read-only");
  expect((await steer()).error.data.reason).toBe("busy");
  bridge.cancel(id);
  expect((await turn).result.stopReason).toBe("cancelled");
});

sharedTest("a fork does not carry a wider goal on", async ({ world }) => {
  const { id, bridge } = await world.migrated(FIRST);
  expect(await writesWhen(world, () => bridge.prompt(id, "/goal tidy up"))).toBe(true);
  const configOptions = [{ configId: "mode", value: "read-only" }];
  const { sessionId } = await bridge.request("session/fork", { sessionId: id, cwd: world.workspace, configOptions });
  world.model.script = steerableScript();
  expect(await canWrite(world, bridge, sessionId)).toBe(false);
});
