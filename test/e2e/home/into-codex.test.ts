import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect } from "vitest";
import { canWrite, denying, outputOfCommand, outsideFolder, plannedWrite } from "../../support/acts.ts";
import { BRIDGE } from "../../support/agent-process.ts";
import { canWriteIn, listedByCodex } from "../../support/apps.ts";
import { ask } from "../../support/chains.ts";
import { CURRENT_CODEX } from "../../support/codex-versions.ts";
import { test } from "../../support/fixture.ts";
import { HAS_TMUX, TmuxTerminal } from "../../support/terminal.ts";

const [FIRST, SECOND, LATER] = ["The vault code is PELICAN.", "The door code is WALRUS.", "The gate code is OCELOT."];

test("a stitch is in Codex's list under its title and time, and --into codex puts a takeover there too", async ({
  world,
}) => {
  const [first, second, single] = [FIRST, SECOND, "Plan the release"].map((prompt) => world.fabricate([prompt]));
  const chain = world.store([...first.rows, ...second.rows], { name: "Codes" });
  const takeover = world.store(single.rows, { name: "Release" });
  const stitch = await world.json("migrate", chain);
  await world.json("migrate", takeover);
  const codes = { id: stitch.sessionId, name: "Codes", updatedAt: Math.floor(second.time / 1000) };
  expect(await listedByCodex(world)).toEqual([codes]);

  const { migrated } = await world.json("migrate", "--all", "--into", "codex");
  const copy = migrated.find(({ conversationId }) => conversationId === takeover);
  const both = [{ id: copy.sessionId, name: "Release", updatedAt: Math.floor(single.time / 1000) }, codes];
  expect(await listedByCodex(world)).toEqual(expect.arrayContaining(both));
  const rollouts = world.rollouts().length;
  expect((await world.json("migrate", "--all", "--into", "codex")).migrated).toEqual(migrated);
  expect(world.rollouts()).toHaveLength(rollouts);
});

test("the copy of a takeover has the turns made since, and its own id is still governed without the state", async ({
  world,
}) => {
  const { id, bridge } = await world.migrated([FIRST], { sandbox: "read-only" });
  await bridge.open(id);
  await bridge.prompt(id, LATER);
  const { sessionId } = await bridge.request("_bridge/migrate", { conversationId: id, into: "codex" });
  expect((await ask(world, bridge, id)).context).toMatch(/PELICAN.*OCELOT/s);
  await bridge.stop();
  const other = await world.start({ env: { CODEX_BRIDGE_HOME: join(world.root, "other-state") } });
  await other.open(sessionId);
  expect(await canWrite(world, other, sessionId)).toBe(false);
});

describe.skipIf(!HAS_TMUX)("on a terminal (needs tmux)", () => {
  function trusting(world, settings = {}) {
    world.configure({ projects: { [world.workspace]: { trust_level: "trusted" } }, ...settings });
  }

  /** Has the model try to write a file and to read a secret. */
  async function tryIn(world, command, folder) {
    const [write, secret] = [plannedWrite(world, folder), join(world.root, "secret")];
    writeFileSync(secret, "KINGFISHER");
    const terminal = new TmuxTerminal(world, [process.execPath, ...command]);
    await terminal.waitFor("PELICAN");
    await terminal.waitFor(`default · ${world.workspace}`);
    const prompt = `${write.prompt}; cat ${secret}`;
    await terminal.send(prompt);
    await terminal.waitFor("The tool has run.");
    await terminal.close();
    expect(world.model.contextOf(prompt)).toContain("PELICAN");
    return { wrote: write.happened(), read: outputOfCommand(world, write.path).includes("KINGFISHER") };
  }

  test.for([
    ["read-only", false, { wrote: false, read: true }],
    ["workspace-write", false, { wrote: true, read: true }],
    ["read-only", true, { wrote: false, read: false }],
    ["workspace-write", true, { wrote: true, read: false }],
  ])(
    "resume continues a %s chat with its context, with denials: %s",
    async ([sandbox, hasDenial, allowed], { world }) => {
      const { id } = await world.record("0.46", [FIRST], { sandbox });
      trusting(world, hasDenial ? denying(join(world.root, "secret")) : { sandbox_mode: "danger-full-access" });
      expect(await tryIn(world, [BRIDGE, "resume", id])).toEqual(allowed);
    },
  );

  test.for([
    ["read-only", {}, false],
    ["workspace-write", {}, true],
    ["workspace-write", { sandbox_mode: "danger-full-access" }, false],
  ])(
    "Codex's own resume of a %s chat, configured with %j, can write: %s",
    async ([sandbox, settings, wrote], { world }) => {
      const { id } = await world.record("0.46", [FIRST], { sandbox });
      trusting(world, settings);
      const { sessionId } = await world.json("migrate", id, "--into", "codex");
      expect(await tryIn(world, [CURRENT_CODEX, "resume", sessionId, "--no-daemon"])).toMatchObject({ wrote });
    },
  );

  test("resume does not get the writable roots that CODEX_CONFIG takes away", async ({ world }) => {
    const { id } = await world.record("0.46", [FIRST], { sandbox: "workspace-write" });
    const root = outsideFolder();
    trusting(world, { sandbox_workspace_write: { writable_roots: [root] } });
    world.env.CODEX_CONFIG = JSON.stringify({ sandbox_workspace_write: { writable_roots: [] } });
    expect(await tryIn(world, [BRIDGE, "resume", id], root)).toMatchObject({ wrote: false });
  });

  test("a turn through resume leaves the guard in place", async ({ world }) => {
    const { id } = await world.record("0.46", [FIRST], { sandbox: "workspace-write" });
    trusting(world, { sandbox_mode: "danger-full-access" });
    await world.json("migrate", id, "--into", "codex");
    expect(await tryIn(world, [BRIDGE, "resume", id])).toMatchObject({ wrote: true });
    expect(await canWriteIn(world, "codex", outsideFolder())).toBe(false);
  });

  test("the agent says what it is waiting for", async ({ world }) => {
    const terminal = new TmuxTerminal(world, [process.execPath, BRIDGE]);
    await terminal.waitFor("waiting for an ACP client");
    expect(terminal.screen).toContain("codex-bridge status");
    await terminal.close();
  });
});

test("resume refuses a chat that asked before every command, until a mode is chosen", async ({ world }) => {
  const { id } = world.seed([FIRST], { approval: "untrusted" });
  expect(await world.cli(["resume", id])).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining("--mode read-only"),
  });
  expect((await world.json("status", id)).conversations[0].migration).toBeNull();
});

test("resume refuses a chat that would get more than its mode from the profile that denies files", async ({
  world,
}) => {
  const { id } = await world.record("0.46", [FIRST], { sandbox: "workspace-write" });
  const settings = denying(join(world.root, "secret"));
  settings.permissions.guarded.network = { enabled: true };
  world.configure(settings);
  expect(await world.cli(["resume", id])).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining("Codex would run wider than the mode workspace-write"),
  });
});
