import { mkdirSync, mkdtempSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished } from "vitest";
import { canRead, canWrite, denying, FULL_ACCESS, outputOfCommand } from "../../support/acts.ts";
import { choose } from "../../support/agent-process.ts";
import { codexPath } from "../../support/codex-versions.ts";
import { sharedProviderTest as sharedTest, providerTest as test } from "../../support/fixture.ts";
import { answerTo } from "../../support/model-script.ts";
import { editLines } from "../../support/world.ts";

const FIRST = ["The vault code is PELICAN."];
const AWK = "run: awk 'BEGIN { print 6 * 7 }'";

function titlesOf(permissions) {
  return permissions.map(({ toolCall }) => toolCall.title);
}

describe.for(["legacy", "migrated"])("on the %s lane", (lane) => {
  async function bridgeFor(world, id, options) {
    const bridge = await world.start(options);
    if (lane === "migrated") await bridge.migrate(id);
    return bridge;
  }

  sharedTest(
    "a conversation that could not write under /tmp still cannot, and its first reply says why",
    async ({ world }) => {
      const config = { "sandbox_workspace_write.exclude_slash_tmp": true };
      const { id } = await world.record("0.114", FIRST, { config });
      const bridge = await bridgeFor(world, id);
      await bridge.open(id);
      expect((await bridge.prompt(id, "Hello")).notices).toContain(
        "read-only, because its last turn could not write under `/tmp`",
      );
      expect((await bridge.prompt(id, "Again")).notices).toBe("");
      expect(await canWrite(world, bridge, id, world.root)).toBe(false);
      await bridge.setMode(id, "workspace-write");
      expect(await canWrite(world, bridge, id, world.root)).toBe(true);
    },
  );

  test("the network that Codex's configuration allows does not reach a turn", async ({ world }) => {
    world.configure({ sandbox_workspace_write: { network_access: true } });
    const { id } = world.seed(FIRST);
    const bridge = await bridgeFor(world, id);
    const reachesTheModel = async () => {
      const { port } = new URL(world.model.url);
      await bridge.prompt(id, `run: bash -c 'echo > /dev/tcp/127.0.0.1/${port}'; echo "status $?"`);
      return /status (\d+)/.exec(outputOfCommand(world, "/dev/tcp"))[1] === "0";
    };
    expect(await reachesTheModel()).toBe(false);
    await bridge.setMode(id, "agent-full-access");
    expect(await reachesTheModel()).toBe(true);
  });

  test.for([
    ["had it too", true],
    ["did not have it", false],
  ])("a folder that Codex's configuration adds, where the last turn %s", async ([, hadIt], { world }) => {
    const added = mkdtempSync("/var/tmp/codex-bridge-");
    onTestFinished(() => rmSync(added, { recursive: true }));
    world.configure({ sandbox_workspace_write: { writable_roots: [added] } });
    const { id } = world.seed(FIRST, { sandbox: { type: "workspace-write", writable_roots: hadIt ? [added] : [] } });
    const bridge = await bridgeFor(world, id);
    await bridge.open(id);
    expect(await canWrite(world, bridge, id, added)).toBe(hadIt);
  });

  test("a file that Codex's configuration denies cannot be read, even after full access", async ({ world }) => {
    const [denied, allowed] = ["secret.txt", "public.txt"].map((name) => join(world.workspace, name));
    world.configure(denying(denied));
    const { id } = world.seed(FIRST, FULL_ACCESS);
    const bridge = await bridgeFor(world, id);
    await bridge.open(id);
    expect(await canRead(world, bridge, id, denied)).toBe(false);
    expect(await canRead(world, bridge, id, allowed)).toBe(true);
    await bridge.setMode(id, "agent-full-access");
    expect(await canRead(world, bridge, id, denied)).toBe(true);
    for (const mode of ["read-only", "workspace-write"]) {
      await bridge.setMode(id, mode);
      expect(await canRead(world, bridge, id, denied)).toBe(false);
      expect(await canWrite(world, bridge, id)).toBe(mode === "workspace-write");
    }
  });

  test("a conversation whose workspace is gone is read-only in the client's folder", async ({ world }) => {
    const { id } = world.seed(FIRST);
    const bridge = await bridgeFor(world, id, { cwd: world.home });
    await bridge.open(id);
    await bridge.setMode(id, "agent-full-access");
    await bridge.request("session/close", { sessionId: id });
    rmSync(world.workspace, { recursive: true });
    expect((await bridge.open(id)).result.modes.currentModeId).toBe("read-only");
    expect((await bridge.prompt(id, "Hello")).notices).toContain(`runs in \`${world.home}\``);
    expect(await canWrite(world, bridge, id, world.home)).toBe(false);
    await bridge.setMode(id, "workspace-write");
    expect(await canWrite(world, bridge, id, world.home)).toBe(true);
  });

  sharedTest("an additional folder that the last turn could not write to leaves it read-only", async ({ world }) => {
    const { id } = world.seed(FIRST);
    const bridge = await bridgeFor(world, id);
    const { result } = await bridge.open(id, { additionalDirectories: ["/var/tmp"] });
    expect(result.modes.currentModeId).toBe("read-only");
    expect(await canWrite(world, bridge, id)).toBe(false);
  });

  sharedTest("a workspace that Codex recorded by a symbolic link is its own", async ({ world }) => {
    const link = `${world.workspace}-link`;
    symlinkSync(world.workspace, link);
    const { id, path } = world.seed(FIRST);
    editLines(path, (lines) =>
      lines.map((line, index) => (index === 0 ? line : line.replaceAll(world.workspace, link))),
    );
    const bridge = await bridgeFor(world, id);
    await bridge.open(id);
    expect(await canWrite(world, bridge, id)).toBe(true);
    await bridge.request("session/close", { sessionId: id });
    expect((await bridge.open(id)).result.modes.currentModeId).toBe("workspace-write");
  });
});

test.for(["a fork", "a load and then a choice", "a close and a load"])(
  "a denial that full access had dropped is back after %s",
  async (way, { world }) => {
    const denied = join(world.workspace, "secret.txt");
    world.configure(denying(denied));
    const { id, bridge: first } = await world.migrated(FIRST);
    await first.setMode(id, "agent-full-access");
    expect(await canRead(world, first, id, denied)).toBe(true);
    const readOnly = { cwd: world.workspace, configOptions: [{ configId: "mode", value: "read-only" }] };
    const ways = {
      "a fork": async () => [first, (await first.request("session/fork", { sessionId: id, ...readOnly })).sessionId],
      "a load and then a choice": async () => {
        await first.stop();
        const second = await world.start();
        await second.open(id);
        await second.setMode(id, "read-only");
        return [second, id];
      },
      "a close and a load": async () => {
        await first.request("session/close", { sessionId: id });
        await first.open(id, readOnly);
        return [first, id];
      },
    };
    expect(await canRead(world, ...(await ways[way]()), denied)).toBe(false);
  },
);

test("a folder that the user named takes the workspace's place", async ({ world }) => {
  const { id } = world.seed(FIRST);
  const moved = join(world.root, "moved");
  mkdirSync(moved);
  rmSync(world.workspace, { recursive: true });
  const bridge = await world.start({ cwd: world.home });
  await bridge.migrate(id, { cwd: moved });
  await bridge.open(id);
  expect(await canWrite(world, bridge, id, moved)).toBe(true);
});

test.for(["0.114", "0.153.4"])(
  "Codex %s holds a denial, and what it ran migrates with it",
  async (version, { world }) => {
    const denied = join(world.workspace, "secret.txt");
    const filesystem = { ":root": "read", [denied]: "none" };
    world.configure({ default_permissions: "guarded", permissions: { guarded: { filesystem } } });
    const { id } = world.seed(FIRST);
    const bridge = await world.start({ env: { CODEX_BRIDGE_LEGACY_CODEX: codexPath(version) } });
    await bridge.open(id);
    expect(await canRead(world, bridge, id, denied)).toBe(false);
    await bridge.migrate(id);
    expect(await canRead(world, bridge, id, denied)).toBe(false);
  },
);

test("a runtime that is too old for a denial refuses the turn", async ({ world }) => {
  world.configure(denying(join(world.workspace, "secret.txt")));
  const id = world.seedMissing();
  const bridge = await world.start({ env: { CODEX_BRIDGE_LEGACY_CODEX: codexPath("0.46") } });
  expect((await bridge.prompt(id, "Hello")).error.message).toContain("cannot apply the denials");
  expect(world.model.requests).toEqual([]);
});

describe("a conversation that asked before every command", () => {
  const UNTRUSTED = { approval: "untrusted" };

  test.for(["0.46", "0.114", "0.153.4"])("still does on Codex %s", async (version, { world }) => {
    const { id } = world.seed(FIRST, UNTRUSTED);
    const bridge = await world.start({ env: { CODEX_BRIDGE_LEGACY_CODEX: codexPath(version) } });
    await bridge.open(id);
    expect(titlesOf((await bridge.prompt(id, AWK)).permissions)).toEqual([
      expect.stringContaining("Migrate"),
      expect.stringContaining("awk"),
    ]);
    expect(outputOfCommand(world, "awk")).not.toContain("42");
  });

  sharedTest("runs nothing after its migration until the user consents, which is asked once", async ({ world }) => {
    const { id, bridge } = await world.migrated(FIRST, UNTRUSTED);
    await bridge.open(id);
    const { sessionId: fork } = await bridge.request("session/fork", { sessionId: id, cwd: world.workspace });
    for (const [sessionId, prompt] of [
      [id, AWK],
      [id, "/review it"],
      [fork, AWK],
    ]) {
      const refused = await bridge.prompt(sessionId, prompt);
      expect(titlesOf(refused.permissions)).toEqual([expect.stringContaining("asked before every command")]);
      expect(refused.result.stopReason).toBe("refusal");
    }
    expect(world.model.requests).toEqual([]);

    bridge.answers["session/request_permission"] = choose("allow_once");
    expect((await bridge.prompt(id, AWK)).permissions).toHaveLength(1);
    expect(outputOfCommand(world, "awk")).toContain("42");
    await bridge.stop();
    const restarted = await world.start();
    await restarted.open(id);
    expect((await restarted.prompt(id, "Again")).permissions).toEqual([]);
    expect(await canWrite(world, restarted, id)).toBe(false);
  });

  sharedTest("takes the choice of a mode as consent", async ({ world }) => {
    const { id, bridge } = await world.migrated(FIRST, UNTRUSTED);
    await bridge.setMode(id, "read-only");
    expect(await bridge.prompt(id, "Hello")).toMatchObject({ permissions: [], text: answerTo("Hello") });
  });
});
