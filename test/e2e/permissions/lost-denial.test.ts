// A file that the last turn could not read, and that Codex's configuration no longer denies. Even read-only can read it.

import { join } from "node:path";
import { describe, expect } from "vitest";
import { canRead, canWrite, denying } from "../../support/acts.ts";
import { choose } from "../../support/agent-process.ts";
import { installAionUi } from "../../support/aionui-schemas.ts";
import { row } from "../../support/aionui-store.ts";
import { INTO_AIONUI, INTO_CODEX, listedByCodex, statusOf, succeed } from "../../support/apps.ts";
import { brokenSession, CAUSES } from "../../support/broken-sessions.ts";
import { sharedProviderTest as sharedTest, providerTest as test } from "../../support/fixture.ts";

const FIRST = ["The vault code is PELICAN."];

function secretsIn(world) {
  return ["secret.txt", "key.pem"].map((name) => join(world.workspace, name));
}

function fileSystemDenying(denied) {
  const entries = [
    { path: { type: "special", value: { kind: "root" } }, access: "read" },
    ...denied.map((path) => ({ path: { type: "path", path }, access: "none" })),
  ];
  return { kind: "restricted", entries };
}

function seedDenied(world, denied, options = {}) {
  return world.seed(FIRST, { fileSystem: fileSystemDenying(denied), ...options }).id;
}

function isMigrationOffer({ toolCall }) {
  return toolCall.title.startsWith("Migrate");
}

function questionsIn({ permissions }) {
  return permissions.filter((each) => !isMigrationOffer(each)).map(({ toolCall }) => toolCall.title);
}

function agreeFromNowOn(bridge) {
  bridge.answers["session/request_permission"] = (question) =>
    choose(isMigrationOffer(question) ? "reject_once" : "allow_once")(question);
}

async function expectRefusedRead(world, bridge, id, secret) {
  const requests = world.model.requests.length;
  const refused = await bridge.prompt(id, `run: cat ${secret}`);
  expect(questionsIn(refused)).toEqual([expect.stringContaining(secret)]);
  expect([refused.result.stopReason, world.model.requests.length]).toEqual(["refusal", requests]);
}

describe.for(["legacy", "migrated"])("a lost denial on the %s lane", (lane) => {
  async function opened(world, id) {
    const bridge = await world.start();
    if (lane === "migrated") await bridge.migrate(id);
    await bridge.open(id);
    return bridge;
  }

  sharedTest("holds every turn back until the user agrees, which is asked once", async ({ world }) => {
    const [secret] = secretsIn(world);
    const id = seedDenied(world, [secret]);
    const bridge = await opened(world, id);
    await expectRefusedRead(world, bridge, id, secret);

    agreeFromNowOn(bridge);
    const agreed = await bridge.prompt(id, "Hello");
    expect([questionsIn(agreed).length, agreed.permissions.length]).toEqual([1, lane === "legacy" ? 2 : 1]);
    await bridge.stop();
    const restarted = await opened(world, id);
    expect(await canRead(world, restarted, id, secret)).toBe(true);
    expect(await canWrite(world, restarted, id)).toBe(false);
  });

  sharedTest("is not given up by a mode that the client sets, as Zed does by itself", async ({ world }) => {
    const [secret] = secretsIn(world);
    const id = seedDenied(world, [secret]);
    const bridge = await opened(world, id);
    for (const mode of ["read-only", "workspace-write"]) {
      await bridge.setMode(id, mode);
      await expectRefusedRead(world, bridge, id, secret);
    }
  });
});

sharedTest("a lost denial holds back steering, a goal, a review and a fork", async ({ world }) => {
  const [secret] = secretsIn(world);
  const id = seedDenied(world, [secret]);
  const bridge = await world.start();
  await bridge.migrate(id);
  await bridge.open(id);
  const { sessionId: fork } = await bridge.request("session/fork", { sessionId: id, cwd: world.workspace });
  await expectRefusedRead(world, bridge, fork, secret);
  const starters = [
    () => bridge.prompt(id, "/review it"),
    () => bridge.prompt(id, "/goal tidy up"),
    () => bridge.exchange("_session/goal", { sessionId: id, action: "set", objective: "tidy" }),
    () => bridge.exchange("_session/steering", { sessionId: id, prompt: [{ type: "text", text: "Go on" }] }),
  ];
  for (const start of starters) expect(questionsIn(await start())).toEqual([expect.stringContaining(secret)]);
  expect(world.model.requests).toEqual([]);
});

sharedTest("a lost denial pauses a goal that would go on as its session is opened", async ({ world }) => {
  const [secret] = secretsIn(world);
  const id = seedDenied(world, [secret]);
  const bridge = await world.start();
  const { sessionId: threadId } = await bridge.migrate(id);
  const codex = await world.resumed(threadId);
  await codex.peer.request("thread/goal/set", { threadId, objective: "tidy up", status: "paused" });
  await codex.stop();
  const other = await world.appServer("current");
  await other.peer.request("thread/goal/set", { threadId, status: "active" });
  await other.stop();
  expect((await bridge.open(id)).notices).toContain("goal is paused");
  expect(world.model.requests).toEqual([]);
});

test("a consent covers only the lost denials and limits that its question named", async ({ world }) => {
  const [secret, key] = secretsIn(world);
  const id = seedDenied(world, [secret, key], { approval: "untrusted" });
  world.configure(denying(key));
  const bridge = await world.start();
  await bridge.migrate(id);
  agreeFromNowOn(bridge);
  const [question, ...others] = questionsIn(await bridge.prompt(id, "Hello"));
  expect([question, others]).toEqual([expect.stringMatching(/secret\.txt.*asked before every command/), []]);
  expect(question).not.toContain(key);
  expect(await canRead(world, bridge, id, key)).toBe(false);
  await bridge.stop();

  world.configure();
  await expectRefusedRead(world, await world.start(), id, key);
});

test("only a --mode that is given once the denial is lost gives it up", async ({ world }) => {
  const [secret] = secretsIn(world);
  const id = seedDenied(world, [secret]);
  world.configure(denying(secret));
  await succeed(world, "migrate", id, "--mode", "read-only");
  world.configure();
  const bridge = await world.start();
  await expectRefusedRead(world, bridge, id, secret);
  await succeed(world, "migrate", id, "--mode", "read-only");
  expect(await canRead(world, bridge, id, secret)).toBe(true);
});

test("a denial outlasts a later turn whose session is gone", async ({ world }) => {
  const [secret] = secretsIn(world);
  const { rows, time } = world.fabricate(FIRST, { fileSystem: fileSystemDenying([secret]) });
  const later = time + 3_600_000;
  const id = world.store([...rows, row.user("And the alarm code?", later), row.assistant("It is HERON.", later + 900)]);
  expect((await world.json("migrate", id, ...INTO_CODEX)).error.message).toContain(secret);
  await succeed(world, "migrate", id, "--recap");
  await expectRefusedRead(world, await world.start(), id, secret);
});

test("a lost denial keeps a chat out of every app until --mode is given", async ({ world }) => {
  installAionUi(world, "2.1");
  const [secret] = secretsIn(world);
  const id = seedDenied(world, [secret], { approval: "untrusted" });
  const commands = [
    ["resume", id],
    ["migrate", id, ...INTO_CODEX],
    ["migrate", id, ...INTO_AIONUI],
    ["migrate", "--yes", ...INTO_CODEX],
  ];
  for (const command of commands) {
    const { exitCode, stdout, stderr } = await world.cli(command);
    expect([exitCode, stdout + stderr]).toEqual([1, expect.stringMatching(/secret\.txt.*--mode read-only/s)]);
  }
  expect((await statusOf(world, id)).migration).toBeNull();

  await succeed(world, "migrate", id, "--strategy", "stitch");
  expect(await listedByCodex(world)).toEqual([]);
  const { sessionId } = await succeed(world, "migrate", id, ...INTO_CODEX, "--mode", "read-only");
  expect(await listedByCodex(world)).toMatchObject([{ id: sessionId }]);
});

test("a chat in Codex's list is behind after a lost denial, and stays listed", async ({ world }) => {
  const [secret] = secretsIn(world);
  const id = seedDenied(world, [secret]);
  world.configure(denying(secret));
  const { sessionId } = await succeed(world, "migrate", id, ...INTO_CODEX);
  world.configure();
  expect((await statusOf(world, id)).apps).toMatchObject([{ app: "codex", state: "behind" }]);
  expect((await world.json("migrate", id, ...INTO_CODEX)).error.message).toContain(secret);
  expect(await listedByCodex(world)).toMatchObject([{ id: sessionId }]);
});

describe("a lost denial of a broken session", () => {
  async function brokenWithLostDenial(world) {
    const [secret] = secretsIn(world);
    world.configure(denying(secret));
    const id = await brokenSession(world, [CAUSES["a call with no name"]], { permissions: "guarded" });
    world.configure({ default_permissions: "guarded", permissions: { guarded: { extends: ":workspace" } } });
    return { id, secret };
  }

  test("takes --mode to be repaired in the terminal", async ({ world }) => {
    const { id, secret } = await brokenWithLostDenial(world);
    expect((await world.json("repair", id)).error.message).toContain(secret);
    expect((await succeed(world, "repair", id, "--mode", "read-only")).sessionId).not.toBe(id);
  });

  test("is asked about in an editor before the prompt goes to the copy", async ({ world }) => {
    const { id, secret } = await brokenWithLostDenial(world);
    const bridge = await world.start();
    await bridge.open(id);
    bridge.answers["session/request_permission"] = (question) =>
      choose(question.toolCall.title.includes("mended copy") ? "allow_once" : "reject_once")(question);
    const refused = await bridge.prompt(id, `run: cat ${secret}`);
    expect([refused.error, world.service.refusals.splice(0).length]).toEqual([undefined, 1]);
    expect(questionsIn(refused)).toEqual([expect.stringContaining("mended copy"), expect.stringContaining(secret)]);
    expect(refused.result.stopReason).toBe("refusal");
    expect(await bridge.listedIds()).toHaveLength(1);
    await expectRefusedRead(world, bridge, id, secret);
  });
});
