import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import Database from "better-sqlite3";
import { expect } from "vitest";
import { newStitchTarget } from "../../../src/migration/stitch/target.ts";
import { textOf } from "../../support/agent-process.ts";
import { ask, reasonsOf } from "../../support/chains.ts";
import { providerTest as test } from "../../support/fixture.ts";

const ID = "c0ffee03-aionui";
const PROMPTS = ["The vault code is PELICAN.", "The alarm code is HERON."];

/** Puts back the store, with its links and the stitch as that release wrote it. */
function restore(world) {
  const [first, second] = PROMPTS.map((prompt) => world.fabricate([prompt]).nativeId);
  const { sessionId: stitch, path } = newStitchTarget(world.codexHome);
  const values = { root: world.root, first, second, stitch };
  const filled = (name) =>
    readFileSync(new URL(name, import.meta.url), "utf8").replace(/{{(\w+)}}/g, (_, key) => values[key]);
  for (const folder of [world.bridgeHome, dirname(path)]) mkdirSync(folder, { recursive: true });
  writeFileSync(path, filled("format-2-stitch.jsonl"));
  new Database(join(world.bridgeHome, "bridge.db")).exec(filled("format-2.sql")).close();
  return stitch;
}

test("a store of format 2 opens whole, and its stitch gives up its later turns to a new migration", async ({
  world,
}) => {
  const stitch = restore(world);
  const bridge = await world.start();
  // The fixture has no rollout for the turn that was made on the legacy runtime.
  const losses = ["unrecorded", "missing_turns"];
  const { title, migration, blockers } = await bridge.conversation(ID);
  expect([title, migration.sessionId, reasonsOf(migration), blockers]).toEqual(["Vault", stitch, losses, []]);
  const original = await bridge.open(migration.legacySessionId);
  expect(textOf(original.updates, "user_message_chunk")).toEqual([...PROMPTS, "A legacy turn"]);

  await bridge.open(ID);
  await bridge.prompt(ID, "The shed code is PLOVER.");
  await bridge.request("_bridge/undo", { conversationId: ID });
  const again = await bridge.migrate(ID);
  expect([again.turns, reasonsOf(again)]).toEqual([{ total: 4, inContext: 3 }, ["missing_turns"]]);
  expect((await ask(world, bridge, ID)).context).toMatch(/PELICAN.*HERON.*PLOVER/);
});
