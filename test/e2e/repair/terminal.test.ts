import { readFileSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { canRead, canWrite, denying, plannedWrite } from "../../support/acts.ts";
import {
  brokenSession,
  CAUSES,
  expectAnswerWithContext,
  expectStockToFail,
  FIRST,
  LAST,
  NEXT,
  noise,
} from "../../support/broken-sessions.ts";
import { STOCK_ACP } from "../../support/codex-versions.ts";
import { test as chatGptTest, sharedProviderTest as sharedTest, providerTest as test } from "../../support/fixture.ts";
import { Guided } from "../../support/guided.ts";
import { answerTo } from "../../support/model-script.ts";
import { tokensOf } from "../../support/service-rules.ts";
import { HAS_TMUX } from "../../support/terminal.ts";
import { checksumOf, editLines } from "../../support/world.ts";

const NAMELESS_CALL = CAUSES["a call with no name"];
const reasonsOf = ({ losses }) => losses.map(({ reason }) => reason);

async function expectStockToAnswer(world, sessionId) {
  const stock = await world.start({ script: STOCK_ACP, isChecked: false });
  await stock.open(sessionId);
  expectAnswerWithContext(world, await stock.prompt(sessionId, NEXT));
  return stock;
}

sharedTest(
  "a session that needs no repair gets no copy and no record, unless the user says that it is refused",
  async ({ world }) => {
    const id = await brokenSession(world, [CAUSES["another account's reasoning"]]);
    const { stdout, exitCode } = await world.cli(["repair", id]);
    expect([stdout, exitCode]).toEqual([expect.stringMatching(/^Nothing to repair.*--refused$/s), 0]);
    expect([world.rollouts().length, (await world.json("status", id)).conversations[0].migration]).toEqual([1, null]);

    const repaired = await world.json("repair", id, "--refused");
    expect(reasonsOf(repaired)).toEqual(["reasoning_dropped"]);
    expect((await world.json("repair", id, "--refused")).sessionId).toBe(repaired.sessionId);
    await expectStockToAnswer(world, repaired.sessionId);
  },
);

test.for([1.4, 4])(
  "a session of %f windows keeps every prompt and answer, with no model call",
  async (windows, { world }) => {
    const window = 40_000;
    const prompts = [];
    const plant = async (codex) => {
      while (tokensOf(world.model.requests.at(-1)) < windows * window) {
        prompts.push(`Ticket ${prompts.length} is urgent.`);
        await codex.say(prompts.at(-1));
        await codex.say("flood: 4");
      }
    };
    const id = await brokenSession(world, [{ plant }]);
    world.service.window = window;
    world.configure({ model_context_window: window });
    const requests = world.model.requests.length;
    expect((await world.json("status", id)).conversations[0].defects).toEqual(["too_many_tokens"]);
    const repaired = await world.json("repair", id);
    expect(repaired).toMatchObject({ fidelity: "partial", turns: { inContext: 2 * prompts.length + 2 } });
    expect(world.model.requests).toHaveLength(requests);
    await expectStockToAnswer(world, repaired.sessionId);
    const context = world.model.contextOf(NEXT);
    expect(prompts.filter((prompt) => !context.includes(prompt) || !context.includes(answerTo(prompt)))).toEqual([]);
    expect(context.split("The tool has run.")).toHaveLength(prompts.length + 1);
  },
);

chatGptTest(
  "another account is seen beforehand, and its encrypted summary gives way to the turns",
  async ({ world }) => {
    const plant = async (codex) => {
      await codex.say("think: about the codes");
      await codex.compact();
    };
    const id = await brokenSession(world, [{ plant }]);
    editLines(world.rolloutOf(id), (lines) =>
      lines.with(0, lines[0].replace(/"creator_account_id":"./, '"creator_account_id":"_')),
    );
    world.service.account = "other";
    expect((await world.json("status", id)).conversations[0].defects).toEqual(["encrypted"]);
    expect((await world.cli(["show", id])).stdout).toContain(answerTo(FIRST));
    await expectStockToAnswer(world, (await world.json("repair", id)).sessionId);
  },
);

test("it is listed under its title, for the selected provider, and an undo takes it out again", async ({ world }) => {
  const plant = (codex) =>
    codex.peer.request("thread/name/set", { threadId: codex.threadId, name: "Codes of the house" });
  const id = await brokenSession(world, [{ plant }, CAUSES["a provider that is gone"]]);
  const before = checksumOf(world.rolloutOf(id));
  const { sessionId } = await world.json("repair", id);
  const codex = await world.appServer("current");
  const listed = async () => (await codex.peer.request("thread/list", { modelProviders: ["other"] })).data;
  expect(await listed()).toMatchObject([{ id: sessionId, name: "Codes of the house" }]);
  expect((await world.json("repair", sessionId)).conversationId).toBe(id);
  expect(await (await world.start()).listedIds()).toHaveLength(1);

  expect((await world.json("undo", sessionId)).migration).toBeNull();
  expect(await listed()).toEqual([]);
  expect(checksumOf(world.rolloutOf(id))).toBe(before);
});

test.for([
  ["read-only", false],
  ["workspace-write", true],
])("a %s session may do no more in Codex's own app after its repair", async ([sandbox, writes], { world }) => {
  world.configure({ sandbox_mode: "workspace-write" });
  const id = await brokenSession(world, [NAMELESS_CALL], { sandbox, approvalPolicy: "on-request" });
  const codex = await world.resumed((await world.json("repair", id)).sessionId);
  const write = plannedWrite(world);
  await codex.say(write.prompt);
  expect(write.happened()).toBe(writes);
});

sharedTest("no copy holds a broken call, and a session with one is never taken over", async ({ world }) => {
  const id = await brokenSession(world, [NAMELESS_CALL, CAUSES["a call whose arguments are cut short"]]);
  const migration = await (await world.start()).migrate(id);
  expect([migration.fidelity, reasonsOf(migration)]).toEqual(["partial", ["calls_dropped"]]);
  expect(readFileSync(world.rolloutOf(migration.sessionId), "utf8")).not.toMatch(/"call_id":"call_[ab]"/);
  await expectStockToAnswer(world, migration.sessionId);
});

sharedTest("--drop-images leaves a mark in the place of each", async ({ world }) => {
  const id = await brokenSession(world, [CAUSES["an image, for a model that takes none"]]);
  const migration = await world.json("migrate", id, "--drop-images");
  expect(reasonsOf(migration)).toEqual(["images_dropped"]);
  await expectStockToAnswer(world, migration.sessionId);
  expect(world.model.contextOf(NEXT)).toMatch(/Look at this.*left out an image/);
});

sharedTest("past the limit in bytes, the newest images stay", async ({ world }) => {
  const id = await brokenSession(world, [CAUSES["12 images past 20 MiB"]]);
  const { sessionId } = await world.json("repair", id);
  expect(statSync(world.rolloutOf(sessionId)).size).toBeLessThan(statSync(world.rolloutOf(id)).size / 2);
  await expectStockToAnswer(world, sessionId);
  const context = world.model.contextOf(NEXT);
  expect(context).toMatch(/album 0\..{0,200}left out/);
  expect(context).toMatch(/album 2\..{0,200}input_image/);
});

test("an image that each compaction repeats is in the copy only where it is needed", async ({ world }) => {
  world.useRemoteCompaction();
  const image = noise(500);
  const plant = async (codex) => {
    await codex.say("Look at this.", { images: [image] });
    for (let round = 0; round < 8; round++) {
      await codex.compact();
      await codex.say(`Round ${round}`);
    }
  };
  const id = await brokenSession(world, [{ plant }]);
  const { sessionId, fidelity } = await world.json("migrate", id, "--strategy", "stitch");
  const copiesIn = (each) => statSync(world.rolloutOf(each)).size / image.length;
  expect([fidelity, copiesIn(id) > 9, copiesIn(sessionId) < 4]).toEqual(["stitched", true, true]);
});

sharedTest("a turn that the user has rolled back is no loss", async ({ world }) => {
  const codex = await world.appServer("0.114");
  for (const prompt of [FIRST, "Forget the MAGPIE entirely"]) await codex.say(prompt);
  await codex.rollBack(1);
  await codex.say(LAST);
  await codex.stop();
  const bridge = await world.start();
  const whole = { losses: [], turns: { total: 2, inContext: 2 } };
  expect(await bridge.migrate(codex.threadId, { dryRun: true })).toMatchObject({ ...whole, fidelity: "lossless" });
  expect(await bridge.migrate(codex.threadId, { strategy: "stitch" })).toMatchObject({
    ...whole,
    fidelity: "stitched",
  });
});

sharedTest("a second failure, for another cause, keeps the first cure and the turns in between", async ({ world }) => {
  const id = await brokenSession(world, [CAUSES["another account's reasoning"]]);
  await expectStockToFail(world, id);
  const codex = await world.resumed((await world.json("repair", id)).sessionId);
  await codex.say("Look at the OCELOT.", { images: [noise(4)] });
  world.service.takesImages = false;
  await codex.say("Are you still there?");
  await codex.stop();
  expect(world.service.refusals.splice(0)).toHaveLength(1);
  const repaired = await world.json("repair", id);
  expect(reasonsOf(repaired).sort()).toEqual(["images_dropped", "reasoning_dropped"]);
  await expectStockToAnswer(world, repaired.sessionId);
  expect(world.model.contextOf(NEXT)).toContain("OCELOT");
});

test.skipIf(!HAS_TMUX)(
  "alone on a terminal, it offers this folder's sessions, those with a problem first",
  async ({ world }) => {
    const broken = await brokenSession(world, [NAMELESS_CALL]);
    const healthy = await world.appServer("current");
    await healthy.say("A newer one about the ledger");
    const elsewhere = await world.appServer("current");
    elsewhere.threadId = (await elsewhere.peer.request("thread/start", { cwd: world.home })).thread.id;
    await elsewhere.say("One of another project");

    const first = new Guided(world, { command: "repair" });
    const question = await first.answer(/Which session/);
    expect(question).toMatch(/PELICAN.*broken tool call.*ledger.*No problem is known/s);
    expect(question).not.toContain("another project");
    await Promise.all([healthy.stop(), elsewhere.stop()]);
    expect(await first.end()).toMatchObject({ exitCode: 0, screen: expect.stringContaining(`(${broken}): partial`) });

    const second = new Guided(world, { command: "repair", env: { LANG: "zh_CN.UTF-8" } });
    expect((await second.answer(/哪个会话/, /ledger/)).match(/PELICAN/g)).toHaveLength(1);
    await second.answer(/仍然拒绝/);
    expect(await second.end()).toMatchObject({ exitCode: 0, screen: expect.stringContaining("Nothing to repair") });
  },
);

sharedTest("a refused prompt in a wider mode does not widen a read-only session", async ({ world }) => {
  const id = await brokenSession(world, [NAMELESS_CALL], { sandbox: "read-only" });
  await expectStockToFail(world, id);
  await world.json("repair", id);
  const bridge = await world.start();
  await bridge.open(id);
  expect(await canWrite(world, bridge, id)).toBe(false);
});

sharedTest("--mode holds for a session that needs no copy", async ({ world }) => {
  const id = await brokenSession(world, []);
  expect(await world.json("repair", id, "--mode", "read-only")).toMatchObject({ sessionId: id, fidelity: "lossless" });
  const bridge = await world.start();
  await bridge.open(id);
  expect(await canWrite(world, bridge, id)).toBe(false);
});

test("a session under a profile of its own keeps that, and what it denies, in Codex's app and in an editor", async ({
  world,
}) => {
  const secret = join(world.workspace, "secret.txt");
  const { permissions } = denying(secret, { open: { extends: ":workspace" } });
  world.configure({ default_permissions: "open", permissions });
  const id = await brokenSession(world, [NAMELESS_CALL], { permissions: "guarded" });
  await expectStockToFail(world, id);
  const { sessionId } = await world.json("repair", id);
  const inCodex = async () => {
    const codex = await world.resumed(sessionId);
    const canReadIt = await canRead(
      world,
      { prompt: (_, text) => codex.say(text).then(() => ({})) },
      sessionId,
      secret,
    );
    await codex.stop();
    return canReadIt;
  };
  expect(await inCodex()).toBe(false);
  const bridge = await world.start();
  await bridge.open(id);
  expect([await canRead(world, bridge, id, secret), await canWrite(world, bridge, id)]).toEqual([false, true]);
  await bridge.stop();
  expect(await inCodex()).toBe(false);
  expect((await world.json("status", id)).conversations[0].apps).toMatchObject([{ id: sessionId, state: "current" }]);
});

chatGptTest("a session that was only planning goes on planning, with its effort", async ({ world }) => {
  const plant = async (codex) => {
    await NAMELESS_CALL.plant(codex);
    const { model } = world.lastTurnContext(codex.threadId);
    const collaborationMode = {
      mode: "plan",
      settings: { model, reasoning_effort: "high", developer_instructions: null },
    };
    await codex.peer.request("thread/settings/update", { threadId: codex.threadId, collaborationMode });
  };
  const { sessionId } = await world.json("repair", await brokenSession(world, [{ plant }]));
  await (await world.resumed(sessionId)).say(NEXT);
  expect(world.lastTurnContext(sessionId)).toMatchObject({ effort: "high", collaboration_mode: { mode: "plan" } });
});

sharedTest(
  "a fork whose parent's file is gone goes on with its own turns, and says what it lacks",
  async ({ world }) => {
    const codex = await world.appServer("current");
    await codex.say("Forget the MAGPIE entirely");
    const parentId = codex.threadId;
    codex.threadId = (await codex.peer.request("thread/fork", { threadId: parentId, excludeTurns: true })).thread.id;
    for (const prompt of [FIRST, LAST]) await codex.say(prompt);
    await codex.stop();
    rmSync(world.rolloutOf(parentId));
    const { sessionId, losses } = await world.json("repair", codex.threadId);
    expect(losses).toEqual([{ reason: "damaged", message: expect.stringContaining("first turns") }]);
    await expectStockToAnswer(world, sessionId);
  },
);

sharedTest(
  "after an undo, it brings back the turns of the earlier copy, although the original is sound",
  async ({ world }) => {
    const id = await brokenSession(world, []);
    const codex = await world.resumed((await world.json("repair", id, "--refused")).sessionId);
    await codex.say("The gate code is OCELOT.");
    await codex.stop();
    await world.json("undo", id);
    expect(await world.json("repair", id)).toMatchObject({ losses: [], turns: { total: 3, inContext: 3 } });
  },
);

test("the answers that Codex has dropped to get back into its window are a loss, and come back", async ({ world }) => {
  const id = await brokenSession(world, [CAUSES["too many tokens"]]);
  world.configure({ model_context_window: world.service.window });
  const codex = await world.resumed(id);
  await codex.say("Are you there?");
  await codex.stop();
  expect(world.service.refusals.splice(0).length).toBeGreaterThan(1);
  expect(world.model.contextOf("Are you there?")).not.toContain(answerTo(FIRST));

  const { sessionId, losses } = await world.json("repair", id);
  expect(losses).toMatchObject([{ reason: "tools_shortened" }]);
  expect((await world.json("repair", id)).sessionId).toBe(sessionId);
  await expectStockToAnswer(world, sessionId);
});

test("a compaction that had the whole history needs no repair", async ({ world }) => {
  const id = await brokenSession(world, [{ plant: CAUSES["too many tokens"].plant }]);
  world.configure({ model_context_window: 45_000 });
  const codex = await world.resumed(id);
  await codex.say("Are you there?");
  await codex.stop();
  expect(world.model.contextOf("Are you there?")).not.toContain(answerTo(FIRST));
  expect(await world.json("repair", id)).toMatchObject({ sessionId: id, fidelity: "lossless" });
});
