// What a chat may do in each app, on the first migration and on every later one. Each forbidden act is tried.
import { expect } from "vitest";
import { readSessionSettings } from "../../../src/rollouts/session-settings.ts";
import { canWrite, FULL_ACCESS, outsideFolder, plannedWrite } from "../../support/acts.ts";
import { contentsOf } from "../../support/aionui-schemas.ts";
import {
  canWriteIn,
  changeAionUi,
  INTO_AIONUI,
  INTO_CODEX,
  sayIn,
  sayInCodex,
  sayInHost,
  seedInAionUi,
  setExtra,
  statusOf,
  succeed,
} from "../../support/apps.ts";
import { offerOnly } from "../../support/catalog.ts";
import { test } from "../../support/fixture.ts";
import { until } from "../../support/processes.ts";
import { recordsOf } from "../../support/world.ts";

const FIRST = "The vault code is PELICAN.";
const WIDE = { sandbox_mode: "danger-full-access" };
const APPS = [
  ["aionui", "1.9"],
  ["aionui", "2.1"],
  ["codex", "2.1"],
];

test.for(APPS)("a mode that is chosen later is applied in %s (AionUi %s), and stays", async ([app, era], { world }) => {
  const { id } = seedInAionUi(world, era, [FIRST]);
  world.configure({ projects: { [world.workspace]: { trust_level: "trusted" } } });
  await succeed(world, "migrate", id, "--into", app);
  expect(await canWriteIn(world, app)).toBe(true);
  await succeed(world, "migrate", id, "--into", app, "--mode", "read-only");
  expect(await canWriteIn(world, app)).toBe(false);
  await succeed(world, "migrate", id, "--into", app);
  expect(await canWriteIn(world, app)).toBe(false);
  await succeed(world, "migrate", id, "--into", app, "--mode", "workspace-write");
  expect(await canWriteIn(world, app)).toBe(true);
});

test.for(APPS)(
  "%s (AionUi %s) allows no more than the mode where Codex has full access",
  async ([app, era], { world }) => {
    const { id } = seedInAionUi(world, era, [FIRST]);
    world.configure(WIDE);
    await succeed(world, "migrate", id, "--into", app);
    expect(await canWriteIn(world, app, outsideFolder())).toBe(false);
  },
);

test("a configuration that grows wider after the copy was made is noticed, and the next run mends it", async ({
  world,
}) => {
  const { id } = seedInAionUi(world, "2.1", [FIRST]);
  await succeed(world, "migrate", id, ...INTO_CODEX);
  world.configure(WIDE);
  expect((await statusOf(world, id)).apps).toMatchObject([{ app: "codex", state: "behind" }]);
  const { notes } = await succeed(world, "migrate", id, ...INTO_CODEX);
  expect(notes).toContainEqual(expect.stringContaining("In Codex it is read-only"));
  expect((await statusOf(world, id)).apps).toMatchObject([{ app: "codex", state: "current" }]);
  expect(await canWriteIn(world, "codex", outsideFolder())).toBe(false);
});

test("the guard that Codex keeps a copy read-only by outlasts a turn through the bridge", async ({ world }) => {
  const { id } = seedInAionUi(world, "2.1", [FIRST]);
  world.configure(WIDE);
  const { sessionId } = await succeed(world, "migrate", id, ...INTO_CODEX);
  const bridge = await world.start();
  await bridge.open(id);
  expect(await canWrite(world, bridge, id)).toBe(true);
  await bridge.stop();
  await until(async () => (await statusOf(world, id)).apps[0].state === "current");
  expect((await statusOf(world, id)).migration.sessionId).toBe(sessionId);
  expect(await canWriteIn(world, "codex", outsideFolder())).toBe(false);
});

test("a chat that asked before every command still does in Codex", async ({ world }) => {
  const { id } = seedInAionUi(world, "2.1", [FIRST], { approval: "untrusted" });
  const { sessionId } = await succeed(world, "migrate", id, ...INTO_CODEX);
  const server = await world.resumed(sessionId);
  await server.say(plannedWrite(world).prompt);
  expect(server.asked).toEqual(["item/commandExecution/requestApproval"]);
});

test("the user is asked in Codex, though a reviewer is configured", async ({ world }) => {
  const { id } = seedInAionUi(world, "2.1", [FIRST]);
  world.configure({ approvals_reviewer: "auto_review" });
  const { sessionId } = await succeed(world, "migrate", id, ...INTO_CODEX);
  const server = await world.resumed(sessionId);
  await server.say(`escalate: touch ${outsideFolder()}/file`);
  expect(server.asked).toEqual(["item/commandExecution/requestApproval"]);
});

test.for([
  ["1.9", (world, id) => setExtra(world, id, { pendingConfigOptions: { mode: "full-access" } })],
  ["1.9", (world, id) => setExtra(world, id, { sessionMode: "full-access" })],
  [
    "2.1",
    (world) =>
      changeAionUi(world, "UPDATE acp_session SET session_config = ?", '{"runtime":{"current_mode_id":"auto"}}'),
  ],
])("a mode that was picked in AionUi %s does not outlast --mode read-only", async ([era, pick], { world }) => {
  const { id } = seedInAionUi(world, era, [FIRST], { sandbox: "read-only" });
  const { hostConversationId } = await succeed(world, "migrate", id, ...INTO_AIONUI);
  pick(world, hostConversationId);
  await succeed(world, "migrate", id, ...INTO_AIONUI, "--mode", "read-only");
  expect(JSON.stringify(contentsOf(world.databasePath))).not.toMatch(/full-access|auto/);
  expect(await canWriteIn(world, "aionui")).toBe(false);
});

test("a chat that the user made read-only in AionUi is not widened by a later run", async ({ world }) => {
  const { id } = seedInAionUi(world, "1.9", [FIRST]);
  const { hostConversationId } = await succeed(world, "migrate", id, ...INTO_AIONUI);
  setExtra(world, hostConversationId, { sessionMode: "read-only" });
  await succeed(world, "migrate", id, ...INTO_AIONUI, "--drop-reasoning");
  expect(await canWriteIn(world, "aionui")).toBe(false);
});

test.for(APPS)("%s (AionUi %s) asks for an offered model once the chat's is retired", async ([app, era], { world }) => {
  const { id } = seedInAionUi(world, era, [FIRST], { model: "retired" });
  for (const offered of ["successor", "next-successor"]) {
    offerOnly(world, offered);
    const { notes, sessionId } = await succeed(world, "migrate", id, "--into", app);
    expect(notes).toEqual([expect.stringContaining(`It goes on with ${offered}.`)]);
    await sayIn(world, app, `Who are you, ${offered}?`);
    expect(world.model.requests.at(-1).model).toBe(offered);
    expect(JSON.stringify(recordsOf(world.rolloutOf(sessionId)))).toContain("PELICAN");
  }
});

test("--mode also narrows the copy that Codex lists for a chat that went only into AionUi", async ({ world }) => {
  const { id } = seedInAionUi(world, "2.1", [FIRST]);
  await succeed(world, "migrate", id, ...INTO_AIONUI);
  changeAionUi(world, "UPDATE acp_session SET session_config = ?", '{"runtime":{"current_mode_id":"full-access"}}');
  await sayIn(world, "aionui", "Go ahead");
  await succeed(world, "migrate", id, ...INTO_AIONUI, "--mode", "read-only");
  expect(await canWriteIn(world, "codex")).toBe(false);
});

test("a guard that a turn in AionUi 2 has replaced shows as behind, and is put back", async ({ world }) => {
  const { id } = seedInAionUi(world, "2.1", [FIRST]);
  world.configure(WIDE);
  await succeed(world, "migrate", id, ...INTO_AIONUI);
  await sayIn(world, "aionui", "Go ahead");
  expect((await statusOf(world, id)).apps).toMatchObject([{ app: "aionui", state: "behind" }]);
  await succeed(world, "migrate", "--all", ...INTO_AIONUI);
  expect(await canWriteIn(world, "codex", outsideFolder())).toBe(false);
});

test("a chat with full access stays in its session after a turn in AionUi 2", async ({ world }) => {
  const { id } = seedInAionUi(world, "2.1", [FIRST], FULL_ACCESS);
  const { sessionId } = await succeed(world, "migrate", id, ...INTO_AIONUI);
  expect(await canWriteIn(world, "aionui", outsideFolder())).toBe(true);
  expect(await succeed(world, "migrate", id, ...INTO_AIONUI)).toMatchObject({ sessionId });
});

test("asking before every command, once chosen in Codex, outlasts a new copy", async ({ world }) => {
  const { id } = seedInAionUi(world, "2.1", [FIRST]);
  const first = await succeed(world, "migrate", id, ...INTO_CODEX);
  await sayInCodex(world, first.sessionId, "Be careful", { approvalPolicy: "untrusted" });
  sayInHost(world, ["The door code is WALRUS."]);
  const server = await world.resumed((await succeed(world, "migrate", id, ...INTO_CODEX)).sessionId);
  await server.say(plannedWrite(world).prompt);
  expect(server.asked).toEqual(["item/commandExecution/requestApproval"]);
});

test("a chat that a run narrows is told why, with advice that works", async ({ world }) => {
  const { id } = seedInAionUi(world, "2.1", [FIRST]);
  const { sessionId } = await succeed(world, "migrate", id, ...INTO_AIONUI);
  await sayInCodex(world, sessionId, "Only look", { sandbox: "read-only" });
  const { notes } = await succeed(world, "migrate", id, ...INTO_AIONUI);
  expect(notes).toEqual([expect.stringMatching(/is now read-only.*last turn.*--mode workspace-write/)]);
  await succeed(world, "migrate", id, ...INTO_AIONUI, "--mode", "workspace-write");
  expect(await canWriteIn(world, "aionui")).toBe(true);
});

async function waitForGuard(world, sessionId) {
  await until(async () => {
    const { thread } = await readSessionSettings(world.codexHome, sessionId);
    return thread.writable.length === 0 && thread.approval === "user";
  });
}

test.for(["agent-full-access", "agent"])(
  "a turn in %s is not restored by Codex once the user has narrowed the mode",
  async (wide, { world }) => {
    const { id } = seedInAionUi(world, "2.1", [FIRST]);
    const { sessionId } = await succeed(world, "migrate", id, ...INTO_CODEX);
    const bridge = await world.start();
    await bridge.open(id);
    await bridge.setMode(id, wide);
    await bridge.prompt(id, "Go ahead");
    await bridge.setMode(id, "read-only");
    await bridge.stop();
    await waitForGuard(world, sessionId);
    expect(await canWriteIn(world, "codex")).toBe(false);
    expect(world.lastTurnContext(sessionId).approvals_reviewer).toBe("user");
  },
);

test("a fork that was made through the bridge has the guard too", async ({ world }) => {
  const { id } = seedInAionUi(world, "2.1", [FIRST]);
  world.configure(WIDE);
  await succeed(world, "migrate", id, ...INTO_CODEX);
  const bridge = await world.start();
  await bridge.open(id);
  const fork = await bridge.request("session/fork", { sessionId: id, cwd: world.workspace, mcpServers: [] });
  await bridge.prompt(fork.sessionId, "Go ahead");
  await bridge.stop();
  await waitForGuard(world, fork.sessionId);
  const write = plannedWrite(world, outsideFolder());
  await sayInCodex(world, fork.sessionId, write.prompt);
  expect(write.happened()).toBe(false);
});

test("writable roots that only CODEX_CONFIG takes away keep a chat out of AionUi, unless it is read-only", async ({
  world,
}) => {
  const { id } = seedInAionUi(world, "2.1", [FIRST]);
  const root = outsideFolder();
  world.configure({ sandbox_workspace_write: { writable_roots: [root] } });
  world.env.CODEX_CONFIG = JSON.stringify({ sandbox_workspace_write: { writable_roots: [] } });
  expect((await world.json("migrate", id, ...INTO_AIONUI)).error.data.reason).toBe("mode_not_applied");
  await succeed(world, "migrate", id, ...INTO_AIONUI, "--mode", "read-only");
  expect(await canWriteIn(world, "aionui", root)).toBe(false);
});

test("a chat that was moved and made read-only in AionUi writes in its new folder nowhere", async ({ world }) => {
  const { id } = seedInAionUi(world, "1.9", [FIRST]);
  world.configure({ sandbox_mode: "workspace-write" });
  const { hostConversationId } = await succeed(world, "migrate", id, ...INTO_AIONUI);
  const workspace = outsideFolder();
  setExtra(world, hostConversationId, { workspace, sessionMode: "read-only" });
  await succeed(world, "migrate", "--all", ...INTO_AIONUI);
  expect(await canWriteIn(world, "codex", workspace)).toBe(false);
  const bridge = await world.start();
  await bridge.open(id);
  expect(await canWrite(world, bridge, id, workspace)).toBe(false);
});
