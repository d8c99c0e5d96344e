import { appendFileSync, mkdirSync, rmSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, onTestFinished } from "vitest";
import { currentCodexPath } from "../../src/codex/locate.ts";
import { textOf } from "../support/agent-process.ts";
import { inProject } from "../support/codex-versions.ts";
import { providerTest as test } from "../support/fixture.ts";
import { checksumOf } from "../support/world.ts";

/** Neither platform's helper programs give an answer here, so the bridge cannot see who writes to a session. */
function as(platform, world) {
  const env = {
    AS_PLATFORM: platform,
    NODE_OPTIONS: `--require ${inProject("test/support/programs/as-platform.cjs")}`,
    CODEX_PATH: currentCodexPath({ env: {} }),
    AIONUI_DATA_DIR: dirname(world.databasePath),
  };
  return { env };
}

/** Windows refuses to read a locked file, as any platform refuses to read a folder. */
function lockAsOnWindows(world, nativeId) {
  const path = join(world.codexHome, "thread-writer-locks", `${nativeId}.lock`);
  rmSync(path, { force: true });
  mkdirSync(path, { recursive: true });
}

describe.runIf(process.platform === "linux")("where writers cannot be seen", () => {
  test.for(["win32", "darwin"])(
    "on %s, a session that an old runtime has open is copied",
    async (platform, { world }) => {
      const { id, nativeId, path } = await world.record("0.63", ["The vault code is PELICAN."], { keepAlive: true });
      const before = checksumOf(path);
      const bridge = await world.start(as(platform, world));
      const migration = await bridge.migrate(id, { strategy: "takeover" });
      expect(migration).toMatchObject({ fidelity: "stitched", turns: { total: 1, inContext: 1 } });
      expect(migration.sessionId).not.toBe(nativeId);
      await bridge.open(id);
      await bridge.prompt(id, "What was it?");
      expect(world.model.contextOf("What was it?")).toContain("PELICAN");
      expect(checksumOf(path)).toBe(before);
    },
  );

  test("on Windows, the lock of the bridge's own runtime does not stop /migrate", async ({ world }) => {
    const id = world.seedMissing();
    const bridge = await world.start(as("win32", world));
    await bridge.open(id);
    await bridge.prompt(id, "The vault code is PELICAN.");
    lockAsOnWindows(world, (await bridge.conversation(id)).nativeSessionId);
    expect((await bridge.prompt(id, "/migrate")).notices).toContain("Migrated");
    await bridge.prompt(id, "What was it?");
    expect(world.model.contextOf("What was it?")).toContain("PELICAN");
  });

  test("on Windows, a locked session that is in the middle of a turn is refused", async ({ world }) => {
    const { id, nativeId, path } = await world.record("0.114", ["The vault code is PELICAN."]);
    const started = { type: "task_started", turn_id: "later" };
    appendFileSync(path, `${JSON.stringify({ timestamp: new Date(), type: "event_msg", payload: started })}\n`);
    lockAsOnWindows(world, nativeId);
    const bridge = await world.start(as("win32", world));
    await expect(bridge.migrate(id)).rejects.toMatchObject({ data: { blockers: [{ reason: "in_use" }] } });
  });
});

describe("as AionUi's custom agent", () => {
  test.for([
    ["no space", "home", "state"],
    ["a space in the state folder", "home", "Application Support"],
    ["a space in the home", "my home", "my home/state"],
  ])("the command that setup prints works by itself, with %s", async ([, home, state], { world }) => {
    const { nativeId } = world.fabricate(["Profile the invoice export"]);
    const HOME = join(world.root, home);
    mkdirSync(HOME, { recursive: true });
    const env = { HOME, CODEX_BRIDGE_HOME: join(world.root, state) };
    const printed = JSON.parse((await world.cli(["setup", "aionui"], { env })).stdout);
    onTestFinished(() => rmSync(dirname(printed.command), { recursive: true, force: true }));
    expect(printed).toMatchObject({ command: expect.stringMatching(/^\S+$/), args: [], env: {} });
    expect(statSync(printed.command).mode & 0o777).toBe(0o700);

    const dropped = { HOME, CODEX_HOME: undefined, CODEX_BRIDGE_HOME: undefined, PATH: undefined };
    const bridge = await world.start({ command: [printed.command, "--experimental-acp"], env: dropped });
    expect((await bridge.request("_bridge/status", {})).conversations).toMatchObject([{ conversationId: nativeId }]);
  });

  test("no session is replayed, and each still has its context", async ({ world }) => {
    const { id, bridge: other } = await world.migrated(["The vault code is PELICAN."]);
    const ordinary = await other.newSession();
    await other.prompt(ordinary, "The vault code is PELICAN.");
    await other.stop();
    const bridge = world.spawn();
    await bridge.request("initialize", { protocolVersion: 1, clientInfo: { name: "AionUi", version: "2.0.0" } });
    for (const sessionId of [id, ordinary, world.seedMissing()]) {
      const { result, updates } = await bridge.open(sessionId);
      expect(result.modes.currentModeId).toBeTruthy();
      expect([textOf(updates, "user_message_chunk"), textOf(updates, "agent_message_chunk")]).toEqual([[], []]);
    }
    for (const sessionId of [id, ordinary]) {
      await bridge.prompt(sessionId, `What was it, ${sessionId}?`);
      expect(world.model.contextOf(`What was it, ${sessionId}?`)).toContain("PELICAN");
    }
  });
});
