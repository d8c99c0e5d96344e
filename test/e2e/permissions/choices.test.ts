import { existsSync } from "node:fs";
import { describe, expect, onTestFinished } from "vitest";
import { canWrite, FULL_ACCESS, failWrites, plannedWrite } from "../../support/acts.ts";
import { choose, modesIn } from "../../support/agent-process.ts";
import { sharedProviderTest as sharedTest, providerTest as test } from "../../support/fixture.ts";
import { childrenLike } from "../../support/processes.ts";

const FIRST = ["The vault code is PELICAN."];
const READ_ONLY = [{ configId: "mode", value: "read-only" }];

describe.for(["legacy", "migrated"])("on the %s lane", (lane) => {
  async function opened(world, options, params) {
    const { id } = world.seed(FIRST, options);
    const bridge = await world.start();
    if (lane === "migrated") await bridge.migrate(id);
    return { id, bridge, result: (await bridge.open(id, params)).result };
  }

  test("a permission profile can be chosen, and holds through a restart", async ({ world }) => {
    world.configure({ default_permissions: ":workspace", permissions: { audit: { extends: ":read-only" } } });
    const { id, bridge } = await opened(world);
    expect(await canWrite(world, bridge, id)).toBe(true);
    await bridge.setMode(id, "permission-profile:audit");
    expect(await canWrite(world, bridge, id)).toBe(false);
    await bridge.stop();
    const restarted = await world.start();
    expect((await restarted.open(id)).result.modes.currentModeId).toBe("permission-profile:audit");
    expect(await canWrite(world, restarted, id)).toBe(false);
  });

  sharedTest.for(["session/load", "session/resume"])(
    "the mode in the options of %s is a choice",
    async (method, { world }) => {
      const { id, bridge, result } = await opened(world, FULL_ACCESS, { method, configOptions: READ_ONLY });
      expect(result.modes.currentModeId).toBe("read-only");
      expect(await canWrite(world, bridge, id)).toBe(false);
      expect((await bridge.open(id)).result.modes.currentModeId).toBe("read-only");
    },
  );

  sharedTest("another window's choice narrows this one, which is told, and never widens it", async ({ world }) => {
    const { id, bridge } = await opened(world, { sandbox: "read-only" });
    const other = await world.start();
    await other.setMode(id, "agent-full-access");
    expect(await canWrite(world, bridge, id)).toBe(false);
    await bridge.setMode(id, "workspace-write");
    expect(await canWrite(world, bridge, id)).toBe(true);
    await other.setMode(id, "read-only");
    const write = plannedWrite(world);
    const { updates } = await bridge.prompt(id, write.prompt);
    expect(write.happened()).toBe(false);
    const beforeTheTurn = updates.slice(
      0,
      updates.findIndex((update) => update.sessionUpdate === "tool_call"),
    );
    expect(modesIn(beforeTheTurn).at(-1)).toBe("read-only");
  });

  sharedTest("a narrower mode that cannot be stored refuses turns until it can be", async ({ world }) => {
    const { id, bridge } = await opened(world, FULL_ACCESS);
    expect(await canWrite(world, bridge, id)).toBe(true);
    const freeTheDisk = failWrites(world, "choices");
    // The later tests use this store too.
    onTestFinished(freeTheDisk);
    await expect(bridge.setMode(id, "read-only")).rejects.toThrow(/disk is full/);
    const write = plannedWrite(world);
    expect((await bridge.prompt(id, write.prompt)).error.data.reason).toBe("mode_not_applied");
    expect(existsSync(write.path)).toBe(false);
    freeTheDisk();
    expect(await canWrite(world, bridge, id)).toBe(false);
  });

  sharedTest("modes and prompts that are sent together take effect in their order", async ({ world }) => {
    const { id, bridge } = await opened(world);
    // A legacy prompt waits for the answer to its offer, and a narrower mode reaches a turn that has not started.
    const modes = ["read-only", "workspace-write", lane === "legacy" ? "agent-full-access" : "read-only"];
    const writes = modes.map(() => plannedWrite(world));
    await Promise.all(
      modes.flatMap((mode, index) => [bridge.setMode(id, mode), bridge.prompt(id, writes[index].prompt)]),
    );
    expect(writes.map((write) => write.happened())).toEqual([false, true, lane === "legacy"]);
  });

  sharedTest("a mode that does not exist is refused, and changes nothing", async ({ world }) => {
    const { id, bridge } = await opened(world);
    for (const modeId of ["yolo", "permission-profile:none", "", 7]) {
      await expect(bridge.setMode(id, modeId)).rejects.toMatchObject({ code: -32602 });
    }
    expect(await canWrite(world, bridge, id)).toBe(true);
  });
});

test("a profile that has left the configuration refuses the turn", async ({ world }) => {
  world.configure({ default_permissions: ":workspace", permissions: { audit: { extends: ":read-only" } } });
  const { id, bridge } = await world.migrated(FIRST);
  await bridge.setMode(id, "permission-profile:audit");
  await bridge.stop();
  world.configure();
  const restarted = await world.start();
  await restarted.open(id);
  const write = plannedWrite(world);
  expect((await restarted.prompt(id, write.prompt)).error.data.reason).toBe("mode_not_applied");
  expect(existsSync(write.path)).toBe(false);
  await restarted.setMode(id, "workspace-write");
  expect(await canWrite(world, restarted, id)).toBe(true);
});

sharedTest(
  "a fork takes the mode in its options, or else its parent's, and keeps it through a restart",
  async ({ world }) => {
    const { id, bridge } = await world.migrated(FIRST);
    const fork = (params) => bridge.request("session/fork", { sessionId: id, cwd: world.workspace, ...params });
    const [chosen, inherited] = [await fork({ configOptions: READ_ONLY }), await fork()];
    expect([chosen, inherited].map(({ modes }) => modes.currentModeId)).toEqual(["read-only", "workspace-write"]);
    expect(await canWrite(world, bridge, chosen.sessionId)).toBe(false);
    await bridge.stop();
    const restarted = await world.start();
    for (const { sessionId } of [chosen, inherited]) await restarted.open(sessionId);
    expect(await canWrite(world, restarted, chosen.sessionId)).toBe(false);
    expect(await canWrite(world, restarted, inherited.sessionId)).toBe(true);
  },
);

sharedTest("after an undo the original stays read-only, whatever the migrated side was given", async ({ world }) => {
  const { id, bridge, legacySessionId } = await world.migrated(FIRST, { sandbox: "read-only" });
  await Promise.all([bridge.open(id), bridge.open(legacySessionId)]);
  await bridge.setMode(id, "agent-full-access");
  await bridge.prompt(id, "/migrate undo");
  expect(await canWrite(world, bridge, legacySessionId)).toBe(false);
  expect((await bridge.open(legacySessionId)).result.modes.currentModeId).toBe("read-only");
});

sharedTest.for(["reject_once", "allow_once"])(
  "a mode chosen while the offer is open holds after %s",
  async (kind, { world }) => {
    const { id } = world.seed(FIRST);
    const bridge = await world.start();
    await bridge.open(id);
    await bridge.setMode(id, "agent-full-access");
    bridge.answers["session/request_permission"] = async (question) => {
      await bridge.setMode(id, "read-only");
      bridge.answers["session/request_permission"] = choose("reject_once");
      return choose(kind)(question);
    };
    expect(await canWrite(world, bridge, id)).toBe(false);
    expect((await bridge.conversation(id)).status === "migrated").toBe(kind === "allow_once");
  },
);

sharedTest(
  "a thread that was set to read-only stays so when it is bound to a wider conversation",
  async ({ world }) => {
    const { id } = world.seed(FIRST, FULL_ACCESS);
    const bridge = await world.start();
    const thread = await bridge.newSession();
    await bridge.setMode(thread, "read-only");
    await bridge.prompt(thread, `/migrate ${id}`);
    expect(await canWrite(world, bridge, thread)).toBe(false);
  },
);

test("a migrated and an ordinary session keep their modes when codex-acp is killed", async ({ world }) => {
  world.requireProc();
  const { id, bridge } = await world.migrated(FIRST);
  const ordinary = await bridge.newSession();
  for (const sessionId of [id, ordinary]) {
    await bridge.prompt(sessionId, "Hello");
    await bridge.setMode(sessionId, "read-only");
  }
  const interrupted = bridge.prompt(ordinary, "hang: until killed");
  await world.nextHang();
  for (const pid of childrenLike(bridge.child.pid, /codex-acp/)) process.kill(pid, "SIGKILL");
  await interrupted;
  for (const sessionId of [id, ordinary]) expect(await canWrite(world, bridge, sessionId)).toBe(false);
});
