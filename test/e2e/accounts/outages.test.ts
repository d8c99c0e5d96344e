// A service that does not answer, and files that Windows holds.
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { installAionUi } from "../../support/aionui-schemas.ts";
import { aionUiChats, backupsOf, INTO_AIONUI, INTO_CODEX, statusOf, succeed } from "../../support/apps.ts";
import { offerOnly } from "../../support/catalog.ts";
import { inProject } from "../../support/codex-versions.ts";
import { test } from "../../support/fixture.ts";
import { installOlderCodex } from "../../support/own-codex.ts";

const PROMPTS = ["Rename the billing module", "Profile the invoice export", "Cache the ledger totals"];

/** `times` is how often each path that matches is refused. */
function holding(pattern, times) {
  const preload = inProject("test/support/programs/holding-files.cjs");
  return { env: { NODE_OPTIONS: `--require ${preload}`, HELD_FILES: JSON.stringify({ pattern, times }) } };
}

test("a batch waits once for a ChatGPT that does not answer", async ({ world }) => {
  installAionUi(world, "2.1");
  installOlderCodex(world, "0.153.4");
  for (const prompt of PROMPTS) world.seed([prompt]);
  world.chatGpt.state = "hanging";
  expect((await succeed(world, "migrate", "--all", ...INTO_AIONUI)).migrated).toHaveLength(PROMPTS.length);
  const asked = world.chatGpt.paths.splice(0);
  expect(asked.join()).not.toContain("0.153.4");

  // Whatever is asked, is asked for the batch and not for each chat.
  for (const prompt of PROMPTS.flatMap((each) => [`${each} again`, `${each} once more`])) world.seed([prompt]);
  expect((await succeed(world, "migrate", "--all")).refused).toEqual([]);
  expect(world.chatGpt.paths.length).toBeLessThanOrEqual(asked.length);
});

test("while ChatGPT is down, the catalog that it sent last still holds", async ({ world }) => {
  offerOnly(world, "successor");
  const { id } = world.seed(PROMPTS);
  await succeed(world, "migrate", id, ...INTO_CODEX);
  await world.codex("debug", "models");
  const cachePath = join(world.codexHome, "models_cache.json");
  writeFileSync(cachePath, readFileSync(cachePath, "utf8").replace(/"fetched_at": ?"\d{4}/, '"fetched_at":"2020'));
  world.chatGpt.state = "down";
  world.configure({ model_verbosity: "low" });
  expect((await statusOf(world, id)).apps).toMatchObject([{ state: "current" }]);
});

test("a file that is held for a moment is renamed or removed all the same", async ({ world }) => {
  installAionUi(world, "2.1");
  const { id } = world.seed(PROMPTS);
  const held = holding("draft|restoring|report|settings-", 3);
  const exitCodeOf = async (...args) => (await world.cli(args, held)).exitCode;
  expect(await exitCodeOf("migrate", id, ...INTO_AIONUI)).toBe(0);
  expect(aionUiChats(world)).toHaveLength(1);
  expect(await exitCodeOf("undo", "--backup", backupsOf(world)[0])).toBe(0);
  expect(aionUiChats(world)).toEqual([]);
  expect(await exitCodeOf("report")).toBe(0);
});

test("a copy that stays held is refused, and a second run makes it", async ({ world }) => {
  const { id } = world.seed(PROMPTS);
  const { stderr, exitCode } = await world.cli(["migrate", id, ...INTO_CODEX], holding("jsonl.draft", 1000));
  expect([exitCode, stderr]).toEqual([1, expect.stringContaining("EBUSY")]);
  await succeed(world, "migrate", id, ...INTO_CODEX);
  expect(world.rollouts()).toHaveLength(2);
});

test("--forget takes the text out of an index that an editor has open, and can be repeated if it fails", async ({
  world,
}) => {
  const secret = "KINGFISHER";
  const chat = { id: "1", cwd: world.workspace, messages: [{ role: "user", text: `The code is ${secret}` }] };
  const path = world.file("chats.json", JSON.stringify([chat]));
  const filesWithSecret = () =>
    readdirSync(world.bridgeHome).filter((name) =>
      readFileSync(join(world.bridgeHome, name), "latin1").toUpperCase().includes(secret),
    );
  await succeed(world, "import", path);
  await succeed(world, "report");
  const bridge = await world.start();
  expect((await bridge.prompt(await bridge.newSession(), `/legacy ${secret}`)).notices).toContain(secret);

  expect((await world.cli(["import", "--forget", path], holding("report", 1000))).exitCode).toBe(1);
  await succeed(world, "status", "--search", secret);
  expect((await world.cli(["import", "--forget", path], holding("index-", 1000))).exitCode).toBe(0);
  expect(filesWithSecret()).toEqual([]);
  expect((await bridge.request("_bridge/status", { source: "import" })).conversations).toEqual([]);
  const { id } = world.seed(PROMPTS);
  expect((await bridge.conversation(id)).status).toBe("ready_for_migration");
});
