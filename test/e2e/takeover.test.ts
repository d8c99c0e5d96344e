import { existsSync, mkdirSync, readFileSync, rmSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { zstdCompressSync } from "node:zlib";
import { expect } from "vitest";
import { CURRENT_VERSION, inProject, STOCK_ACP } from "../support/codex-versions.ts";
import { providerTest, sharedTest, test } from "../support/fixture.ts";
import { childrenLike } from "../support/processes.ts";
import { checksumOf, editLines } from "../support/world.ts";

const TURNS = ["The vault code is PELICAN.", "The alarm code is HERON."];

async function blockersOf(bridge, id, options) {
  const { error } = await bridge.exchange("_bridge/migrate", { conversationId: id, ...options });
  expect(error).toMatchObject({ code: -32010, data: { reason: "blocked" } });
  return error.data.blockers.map((blocker) => blocker.reason);
}

async function contextAfter(world, bridge, id) {
  await bridge.open(id);
  expect((await bridge.prompt(id, "What do you know?")).error).toBeUndefined();
  return world.model.contextOf("What do you know?");
}

function cutLines(path, test) {
  editLines(path, (lines) => lines.map((line) => (test(line) ? line.slice(0, 120) : line)));
}

sharedTest.for([
  ["CRLF line ends", (path) => editLines(path, (lines) => lines.map((line) => `${line}\r`))],
  ["zstd compression", (path) => writeFileSync(`${path}.zst`, zstdCompressSync(readFileSync(path))) ?? rmSync(path)],
  [
    "damage in display events only",
    (path) => cutLines(path, (line) => /"(agent_message|token_count)"/.test(line) && line.length > 130),
  ],
  [
    "a fragment before its retried record",
    (path) =>
      editLines(path, (lines) =>
        lines.flatMap((line) => (line.includes('"role":"assistant"') ? [line.slice(0, 130), line] : line)),
      ),
  ],
  [
    "a last record without a newline",
    (path) =>
      writeFileSync(
        path,
        readFileSync(path, "utf8").replace(/("role":"assistant".*)\n(?:(?!.*"role":"assistant").*\n)*$/, "$1"),
      ),
  ],
])("a rollout with %s migrates without loss", async ([, change], { world }) => {
  const { id, path, rows } = await world.record("0.114", TURNS);
  change(path);
  const bridge = await world.start();
  expect((await bridge.migrate(id)).fidelity).toBe("lossless");
  const context = await contextAfter(world, bridge, id);
  for (const row of rows.filter((each) => each.type === "text")) expect(context).toContain(row.content.content);
});

test("a bare-header rollout is matched, but refused", async ({ world }) => {
  const { id, nativeId } = await world.record("0.29", TURNS);
  const bridge = await world.start();
  expect(await bridge.conversation(id)).toMatchObject({ status: "resolved", nativeSessionId: nativeId });
  expect(await blockersOf(bridge, id)).toEqual(["unloadable_format"]);
});

sharedTest("a byte-order mark blocks a takeover, and a stitched copy gets round it", async ({ world }) => {
  const { id, path } = await world.record("0.114", TURNS);
  writeFileSync(path, `\ufeff${readFileSync(path, "utf8")}`);
  const bridge = await world.start();
  expect(await blockersOf(bridge, id)).toEqual(["unloadable_format"]);
  expect((await bridge.migrate(id, { strategy: "stitch" })).fidelity).toBe("stitched");
  expect(await contextAfter(world, bridge, id)).toMatch(/PELICAN.*HERON/);
});

test("a rollout with only its header is missing, and an ambiguous conversation needs a confirmation", async ({
  world,
}) => {
  const { id, path } = await world.record("0.114", TURNS);
  editLines(path, (lines) => lines.slice(0, 1));
  const twins = world.seedAmbiguous(["Rename the billing module"]);
  const bridge = await world.start();
  await expect(bridge.migrate(id)).rejects.toMatchObject({ data: { reason: "missing" } });
  await expect(bridge.migrate(twins.id)).rejects.toMatchObject({ data: { reason: "ambiguous" } });
  await expect(
    bridge.request("_bridge/confirm", { conversationId: twins.id, nativeSessionId: "ffffffff" }),
  ).rejects.toMatchObject({ code: -32602 });
  expect(
    await bridge.request("_bridge/confirm", { conversationId: twins.id, nativeSessionId: twins.nativeIds[1] }),
  ).toMatchObject({ confidence: 1 });
  expect((await bridge.migrate(twins.id)).sessionId).toBe(twins.nativeIds[1]);
});

test.for([
  ["cut off mid-line", (path) => truncateSync(path, readFileSync(path).indexOf("HERON"))],
  [
    "whose model record is cut while its event is whole",
    (path) => cutLines(path, (line) => line.includes("response_item") && line.includes("HERON")),
  ],
  [
    "whose model record has the wrong shape",
    (path) =>
      editLines(path, (lines) =>
        lines.map((line) => (line.includes("HERON") ? line.replace('"content"', '"c0ntent"') : line)),
      ),
  ],
])("a rollout %s is damaged, and partial once the loss is accepted", async ([, damage], { world }) => {
  const { id, path } = await world.record("0.114", TURNS);
  damage(path);
  const before = checksumOf(path);
  const bridge = await world.start();
  expect(await blockersOf(bridge, id)).toEqual(["damaged"]);
  expect(checksumOf(path)).toBe(before);
  expect(await bridge.migrate(id, { acceptLoss: true })).toMatchObject({
    fidelity: "partial",
    turns: { total: 2, inContext: 1 },
  });
  await bridge.open(id);
  expect((await bridge.prompt(id, "And now?")).notices).toContain("partial, 1 of 2 turns");
  expect(world.model.contextOf("And now?")).toMatch(/^(?!.*HERON).*PELICAN/);
});

test("a read-only conversation still runs read-only after migration and a restart", async ({ world }) => {
  const { id, nativeId } = await world.record("0.114", TURNS, { sandbox: "read-only" });
  await world.cli(["migrate", id]);
  const bridge = await world.start({ env: { INITIAL_AGENT_MODE: "agent-full-access" } });
  const { modes, configOptions } = (await bridge.open(id)).result;
  expect([modes.currentModeId, configOptions.find((option) => option.id === "mode").currentValue]).toEqual([
    "read-only",
    "read-only",
  ]);
  await bridge.prompt(id, "Go on");
  expect(world.lastTurnContext(nativeId)).toMatchObject({
    sandbox_policy: { type: "read-only" },
    approvals_reviewer: "user",
  });
});

sharedTest("the model is kept if it is still offered, and its replacement is named otherwise", async ({ world }) => {
  const bridge = await world.start();
  const { configOptions } = await bridge.request("session/new", { cwd: world.workspace, mcpServers: [] });
  const offered = configOptions.find((option) => option.id === "model").options.at(-1).value;
  const [usual] = world.chatGpt.models.offeredTo(CURRENT_VERSION);
  const kept = world.seed(["Rename the billing module"], { model: offered });
  const retired = world.seed(["Profile the invoice export"], { model: "gpt-retired" });
  const turnOf = async ({ id, nativeId }) => {
    await bridge.migrate(id);
    await bridge.open(id);
    return { notices: (await bridge.prompt(id, "Go on")).notices, model: world.lastTurnContext(nativeId).model };
  };
  expect(await turnOf(kept)).toEqual({ notices: "", model: offered });
  expect(await turnOf(retired)).toEqual({
    notices: expect.stringMatching(`gpt-retired.*${usual}`),
    model: usual,
  });
});

providerTest("a provider that is no longer configured blocks until it is back", async ({ world }) => {
  const { id } = await world.record("0.114", TURNS);
  world.offline.configure({}, "another");
  expect((await world.json("migrate", id)).error.data.blockers).toMatchObject([{ reason: "provider_not_configured" }]);
  world.configure();
  expect((await world.json("migrate", id)).fidelity).toBe("lossless");
});

sharedTest("an archived session is unarchived only on request", async ({ world }) => {
  const { id, nativeId } = await world.record("0.114", TURNS);
  await world.codex("archive", nativeId);
  const bridge = await world.start();
  expect(await blockersOf(bridge, id)).toEqual(["archived"]);
  await bridge.migrate(id, { unarchive: true, dryRun: true });
  expect(world.rollouts()).toMatchObject([{ isArchived: true }]);
  await bridge.migrate(id, { unarchive: true });
  expect(world.rollouts()).toMatchObject([{ isArchived: false }]);
  expect(await contextAfter(world, bridge, id)).toMatch(/PELICAN.*HERON/);
});

test("a workspace that is gone blocks until another is given", async ({ world }) => {
  const { id, nativeId } = await world.record("0.114", TURNS);
  const moved = join(world.root, "moved");
  rmSync(world.workspace, { recursive: true });
  const bridge = await world.start({ cwd: world.home });
  expect(await blockersOf(bridge, id)).toEqual(["workspace_missing"]);
  expect(await blockersOf(bridge, id, { cwd: moved })).toEqual(["workspace_missing"]);
  mkdirSync(moved);
  await bridge.migrate(id, { cwd: moved });
  await contextAfter(world, bridge, id);
  expect(world.lastTurnContext(nativeId).cwd).toBe(moved);
});

sharedTest.for(["0.114", "0.153.4"])("a live Codex %s blocks, and is left running", async (version, { world }) => {
  const { id, runtime } = await world.record(version, TURNS, { keepAlive: true });
  const bridge = await world.start();
  expect(await blockersOf(bridge, id)).toEqual(["in_use"]);
  await runtime.say("Still here");
  await runtime.stop();
  expect(await bridge.migrate(id)).toMatchObject({ losses: [], turns: { inContext: 2 + 1 } });
});

sharedTest("another codex-acp that holds the session blocks, and its lock stays", async ({ world }) => {
  const { id, nativeId } = await world.record("0.114", TURNS);
  await (await world.start({ script: STOCK_ACP })).open(nativeId);
  expect(await blockersOf(await world.start(), id)).toEqual(["in_use"]);
  expect(existsSync(join(world.codexHome, "thread-writer-locks", `${nativeId}.lock`))).toBe(true);
});

test.for([
  ["forgetful", /replayed only the first 0/],
  ["broken", /disk on fire/],
])("a %s load is refused with its cause, and leaves nothing behind", async ([puppet, cause], { world }) => {
  const { id } = world.seed(TURNS);
  const bridge = await world.start({
    env: { CODEX_BRIDGE_ACP: inProject("test/support/programs/puppet-agent.js"), PUPPET: puppet },
  });
  await expect(bridge.migrate(id, { strategy: "stitch" })).rejects.toMatchObject({
    data: { reason: "load_failed", cause: expect.stringMatching(cause) },
  });
  expect((await bridge.conversation(id)).status).toBe("ready_for_migration");
  expect(world.rollouts()).toHaveLength(1);
});

sharedTest("the bridge's own runtime is stopped only once every other check has passed", async ({ world }) => {
  world.requireProc();
  const id = world.seedMissing();
  const bridge = await world.start();
  await bridge.open(id);
  const turn = bridge.prompt(id, "hang: a while");
  await world.nextHang();
  await expect(bridge.migrate(id)).rejects.toMatchObject({ data: { reason: "busy" } });
  bridge.send({ method: "session/cancel", params: { sessionId: id } });
  await turn;
  await bridge.prompt(id, TURNS[0]);
  expect(await blockersOf(bridge, id, { cwd: "/nowhere" })).toEqual(["workspace_missing"]);
  await bridge.migrate(id, { dryRun: true });
  expect(childrenLike(bridge.child.pid, /mcp-server/)).toHaveLength(1);
  expect(await bridge.migrate(id)).toMatchObject({ fidelity: "partial", turns: { total: 3, inContext: 2 } });
  expect(childrenLike(bridge.child.pid, /mcp-server/)).toEqual([]);
  expect(await contextAfter(world, bridge, id)).toContain("PELICAN");
});

sharedTest("a model that the account no longer has is explained at the next turn", async ({ world }) => {
  const { id, bridge } = await world.migrated(TURNS);
  await bridge.open(id);
  const { notices } = await bridge.prompt(id, "fail: 400 The gpt-5.2 model is not supported with this account.");
  expect(notices).toContain("Choose another");
});
