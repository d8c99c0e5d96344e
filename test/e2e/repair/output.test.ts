// What the terminal says of an ordinary session and of its repair. Today's Codex makes the sessions.
import { rmSync } from "node:fs";
import { expect } from "vitest";
import { brokenSession, CAUSES, FIRST } from "../../support/broken-sessions.ts";
import { test } from "../../support/in-process.ts";
import { editLines } from "../../support/world.ts";

const NAMELESS_CALL = CAUSES["a call with no name"];

test("explain gives an ordinary session's time and first words", async ({ world }) => {
  const { stdout } = await world.cli(["explain", await brokenSession(world, [])]);
  expect(stdout).toMatch(new RegExp(`\\d\\d:\\d\\d "${FIRST}"`));
});

test("an undo does not offer to open an original that is gone", async ({ world }) => {
  const id = await brokenSession(world, [NAMELESS_CALL]);
  await world.json("repair", id);
  rmSync(world.rolloutOf(id));
  const { stdout } = await world.cli(["undo", id]);
  expect(stdout).toMatch(new RegExp(`Its own file is gone.*Next: codex-bridge repair ${id}`, "s"));
  expect(await world.json("repair", id)).toMatchObject({ turns: { total: 3, inContext: 3 } });
});

test.for([
  ["active", true],
  ["complete", false],
])("a repair says that a goal stays behind, if it is %s: %s", async ([status, isTold], { world }) => {
  const threadId = await brokenSession(world, [NAMELESS_CALL]);
  const codex = await world.appServer("current");
  await codex.peer.request("thread/goal/set", { threadId, objective: "tidy up", status });
  await codex.stop();
  for (const options of [["--dry-run"], []]) {
    const { notes = [] } = await world.json("repair", threadId, ...options);
    expect(notes.some((note) => note.includes("goal"))).toBe(isTold);
  }
});

test("a prompt from VS Code is shown as the user's words", async ({ world }) => {
  const codex = await world.appServer("current");
  await codex.say(`# Context from my IDE setup:\n\n## Active file: a.ts\n\n## My request for Codex:\n${FIRST}\n`);
  await codex.stop();
  const { stdout } = await world.cli(["show", codex.threadId]);
  expect(stdout).toMatch(new RegExp(`^# ${FIRST}.*> ${FIRST}`, "s"));
  expect(stdout).not.toContain("Context from my IDE");
});

test("a dry run, and a command with no id and no terminal, change nothing", async ({ world }) => {
  const id = await brokenSession(world, [NAMELESS_CALL]);
  expect((await world.cli(["repair"])).exitCode).toBe(2);
  expect((await world.cli(["repair", id, "--dry-run"])).stdout).toMatch(/^Would repair/);
  expect((await world.cli(["status", id])).stdout).toMatch(
    new RegExp(`broken tool call.*Next: codex-bridge repair ${id}`, "s"),
  );
  expect(world.rollouts()).toHaveLength(1);
});

test("a session whose file has been emptied is refused for that", async ({ world }) => {
  const id = await brokenSession(world, []);
  editLines(world.rolloutOf(id), () => []);
  expect((await world.json("repair", id)).error.message).toContain("has no turn that can be read");
});
