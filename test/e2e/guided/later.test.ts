// Answers that were given earlier, and a world that has changed since.
import { mkdirSync, rmSync, symlinkSync } from "node:fs";
import { hostname } from "node:os";
import { join } from "node:path";
import { expect } from "vitest";
import { canWrite, FULL_ACCESS } from "../../support/acts.ts";
import { addAmbiguousChat, addChat } from "../../support/aged-home.ts";
import { installAionUi } from "../../support/aionui-schemas.ts";
import { row } from "../../support/aionui-store.ts";
import { aionUiChats, canWriteIn, deleteInAionUi, sayInAionUi, sayInHost, seedInAionUi } from "../../support/apps.ts";
import { test } from "../../support/fixture.ts";
import { Guided } from "../../support/guided.ts";

const YES = ["migrate", "--yes", "--into", "aionui"];

/** Two chats, “Twins” and “Twins B”, with the same two candidates. */
function addChatsThatShareCandidates(world) {
  installAionUi(world, "2.1");
  const { session } = addAmbiguousChat(world, "Twins");
  const rows = session.turns.flatMap(([prompt, answer], index) => {
    const time = session.time + 50 + index * 60_000;
    return [row.user(prompt, time), row.assistant(answer, time + 900)];
  });
  world.store(rows, { name: "Twins B" });
}

function addTitleThatBeginsAnotherId(world) {
  world.store(world.fabricate(["My tax number is PELICAN."]).rows, { id: "2026abcd", name: "Taxes" });
  return addChat(world, "2026");
}

/** A migrated chat with full access, whose host then gained a read-only turn, and that turn's session is gone. */
async function loseLastTurn(world, ...into) {
  const { id } = seedInAionUi(world, "2.1", ["The vault code is PELICAN."], FULL_ACCESS);
  await world.cli(["migrate", id, ...into]);
  rmSync(sayInHost(world, ["The door code is WALRUS."], { sandbox: "read-only" }).path);
  return id;
}

test("text alone attaches no session, after another chat took a shared candidate", async ({ world }) => {
  addChatsThatShareCandidates(world);
  const guided = new Guided(world);
  await guided.answer(/Where/);
  await guided.answer(/Twins B/, /secret-a/);
  await guided.answer(/Twins/, /text alone/);
  await guided.end();
  await sayInAionUi(world, "Well?", { chat: aionUiChats(world).find(({ name }) => name === "✓ Twins") });
  expect(world.model.contextOf("Well?").match(/secret-./g)).toBeNull();
});

test("a title in quotes does not bind the chat whose id begins like it", async ({ world }) => {
  addTitleThatBeginsAnotherId(world);
  const bridge = await world.start();
  const thread = await bridge.newSession();
  await bridge.prompt(thread, '/migrate "2026"');
  await bridge.prompt(thread, "Well?");
  expect(world.model.contextOf("Well?").includes("PELICAN")).toBe(false);
});

test("a whole title does not give --mode to the chat whose id begins like it", async ({ world }) => {
  addTitleThatBeginsAnotherId(world);
  const { stderr, exitCode } = await world.cli(["migrate", "2026", "--mode", "agent-full-access"]);
  expect([exitCode, stderr]).toEqual([1, expect.stringContaining("Give the whole id")]);
});

test("--recap of a last turn with no session is read-only, also in a chat that was migrated before", async ({
  world,
}) => {
  await loseLastTurn(world, "--into", "aionui");
  await world.cli([...YES, "--recap"]);
  expect(await canWriteIn(world, "aionui")).toBe(false);
});

test("/recap of a last turn with no session is read-only, also in a chat that was migrated before", async ({
  world,
}) => {
  const id = await loseLastTurn(world);
  const bridge = await world.start();
  await bridge.open(id);
  await bridge.prompt(id, "/recap");
  expect(await canWrite(world, bridge, id)).toBe(false);
});

test("a fork does not store a wider mode that no turn has run with", async ({ world }) => {
  const { id } = addChat(world, "Careful", { sandbox: "read-only" });
  await world.cli(["migrate", id]);
  const first = await world.start();
  await first.open(id);
  await first.setMode(id, "agent-full-access");
  const { sessionId: fork, modes } = (await first.open(id, { method: "session/fork" })).result;
  expect(modes.currentModeId).toBe("agent-full-access");
  await first.stop();
  const second = await world.start();
  await second.open(fork);
  expect(await canWrite(world, second, fork)).toBe(false);
});

test("consent to one provider is not used for another that is selected during the wait", async ({ world }) => {
  const select = (name) =>
    world.configure({
      model_provider: name,
      model_providers: { [name]: { name, base_url: world.model.url, wire_api: "responses" } },
    });
  world.useCustomProvider();
  installAionUi(world, "2.1");
  addChat(world, "One");
  select("second");
  const lock = join(world.home, ".config", "AionUi", "SingletonLock");
  symlinkSync(`${hostname()}-${process.pid}`, lock);
  const guided = new Guided(world);
  await guided.answer(/Where/);
  await guided.answer(/copy on “second”/);
  await guided.waitFor("Please quit");
  select("third");
  rmSync(lock);
  const { screen } = await guided.end();
  expect([aionUiChats(world).length, screen]).toEqual([0, expect.stringContaining("third")]);
});

test("a session that one chat has taken is not offered to the next and then refused", async ({ world }) => {
  addChatsThatShareCandidates(world);
  const guided = new Guided(world);
  await guided.answer(/Where/);
  await guided.answer(/Twins B/, /secret-a/);
  expect((await guided.nextQuestion()).split("◆").at(-1)).not.toContain("secret-a");
  await guided.answer(/Twins/, /secret-b/);
  await guided.end();
  expect(aionUiChats(world)).toHaveLength(2);
});

test("going on without the turns in doubt attaches no session, after another chat took one", async ({ world }) => {
  installAionUi(world, "2.1");
  const first = world.fabricate(["The vault code is PELICAN."]);
  const { id, session } = addAmbiguousChat(world, "Twins");
  deleteInAionUi(world, id.slice(0, 8));
  const rows = (delay) =>
    session.turns.flatMap(([prompt, answer], index) => {
      const time = session.time + delay + index * 60_000;
      return [row.user(prompt, time), row.assistant(answer, time + 900)];
    });
  world.store([...first.rows, row.runtime(session.time - 1), ...rows(0)], { name: "Chain" });
  world.store(rows(50), { name: "Solo" });
  const guided = new Guided(world);
  await guided.answer(/Where/);
  await guided.answer(/Solo/, /secret-a/);
  await guided.answer(/Go on without the turns that are in doubt/);
  await guided.end();
  await sayInAionUi(world, "Well?", { chat: aionUiChats(world).find(({ name }) => name === "✓ Chain") });
  expect(world.model.contextOf("Well?").match(/secret-./g)).toBeNull();
});

test("--recap quotes a turn of the added chat whose session is gone", async ({ world }) => {
  installAionUi(world, "2.1");
  rmSync(addChat(world, "Lost").path);
  await world.cli([...YES, "--recap"]);
  await sayInAionUi(world, "The gate code is OCELOT.");
  rmSync(world.rolloutOf(aionUiChats(world)[0].sessionId));
  for (const prompt of ["Well?", "And now?"]) {
    await world.cli([...YES, "--recap"]);
    const rollouts = world.rollouts();
    await world.cli([...YES, "--recap"]);
    expect(world.rollouts()).toEqual(rollouts);
    await sayInAionUi(world, prompt);
    expect(world.model.contextOf(prompt).match(/> User: The gate code is OCELOT/g)).toHaveLength(1);
  }
});

test("a chat goes back to a folder that was named for it, and in an editor too", async ({ world }) => {
  installAionUi(world, "2.1");
  const { id } = addChat(world, "Drive", { cwd: join(world.home, "project") });
  const named = join(world.home, "elsewhere");
  mkdirSync(named);
  await world.cli([...YES, id, "--cwd", named]);
  rmSync(named, { recursive: true });
  await world.cli(YES);
  mkdirSync(named);
  const bridge = await world.start();
  await bridge.open(id);
  expect((await bridge.prompt(id, "Well?")).notices).toContain("`/migrate` if its own is back");
  await bridge.prompt(id, "/migrate");
  expect((await bridge.conversation(id)).cwd).toBe(named);
});
