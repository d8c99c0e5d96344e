import { appendFileSync, readFileSync } from "node:fs";
import { join } from "node:path";
import Database from "better-sqlite3";
import { expect, onTestFinished } from "vitest";
import { textOf } from "../../support/agent-process.ts";
import { providerTest as test } from "../../support/fixture.ts";
import { answerTo } from "../../support/model-script.ts";
import { childrenLike, until } from "../../support/processes.ts";
import { RolloutBuilder } from "../../support/rollout-builder.ts";

const FIRST = "The vault code is PELICAN.";

test("a prompt, a load and a list are answered while another bridge's scan holds the index", async ({ world }) => {
  const [migrated, legacy] = [world.seed([FIRST]), world.seed(["Profile the invoice export"])];
  await world.cli(["migrate", migrated.id]);
  const scan = new Database(join(world.bridgeHome, "index.lock")).exec("BEGIN IMMEDIATE");
  onTestFinished(() => void scan.close());
  const added = world.seedMissing();
  const bridge = await world.start();
  const status = bridge.request("_bridge/status", {});

  expect((await bridge.prompt(migrated.id, "Hello")).text).toBe(answerTo("Hello"));
  const { updates, result } = await bridge.open(legacy.id);
  expect(textOf(updates, "user_message_chunk")).toEqual(["Profile the invoice export"]);
  expect(result.modes.currentModeId).toBe("workspace-write");
  expect(await bridge.listedIds()).toEqual(expect.arrayContaining([migrated.id, legacy.id]));
  scan.close();
  expect((await status).conversations.map(({ conversationId }) => conversationId)).toContain(added);
});

test("an unrelated Codex that goes on writing starts no indexer", async ({ world }) => {
  world.requireProc();
  const { id } = world.seed([FIRST], { time: Date.now() });
  const log = join(world.root, "bridge.log");
  const bridge = await world.start({ env: { CODEX_BRIDGE_LOG: "debug", CODEX_BRIDGE_LOG_FILE: log } });
  const isIndexing = () => childrenLike(bridge.child.pid, /indexer/).length > 0;
  await bridge.conversation(id);
  await until(() => !isIndexing());
  const unrelated = new RolloutBuilder({ time: Date.now(), header: { source: "cli" } }).turn("Unrelated", "Yes.");
  const path = unrelated.write(world.codexHome);
  await until(isIndexing);
  await until(() => !isIndexing());
  const before = readFileSync(log, "utf8");
  for (let line = 0; line < 40; line++) {
    appendFileSync(path, `${unrelated.lines.at(-1)}\n`);
    await bridge.request("session/options", { cwd: world.workspace });
    expect(isIndexing()).toBe(false);
  }
  expect(readFileSync(log, "utf8")).toBe(before);
});
