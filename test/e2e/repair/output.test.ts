// What the terminal says of an ordinary session and of its repair.
import { rmSync } from "node:fs";
import { expect } from "vitest";
import { brokenSession, CAUSES, FIRST } from "../../support/broken-sessions.ts";
import { providerTest as test } from "../../support/fixture.ts";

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
