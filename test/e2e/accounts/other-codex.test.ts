// The user's own Codex is newer or older than the bridge's, and so is the one inside AionUi.
import { describe, expect } from "vitest";
import { BRIDGE } from "../../support/agent-process.ts";
import { contentsOf, installAionUi } from "../../support/aionui-schemas.ts";
import { aionUiChats, backupsOf, INTO_AIONUI, INTO_CODEX, statusOf, succeed } from "../../support/apps.ts";
import { ask, QUESTION } from "../../support/chains.ts";
import { CURRENT_VERSION } from "../../support/codex-versions.ts";
import { test } from "../../support/fixture.ts";
import { answerTo } from "../../support/model-script.ts";
import { installCodexAs, installOlderCodex } from "../../support/own-codex.ts";
import { HAS_TMUX, TmuxTerminal } from "../../support/terminal.ts";
import { recordsOf } from "../../support/world.ts";

const FIRST = "The vault code is PELICAN.";
const [NEWER, NEW_MODEL] = ["0.900.0", "gpt-9"];

function configureNewModel(world) {
  world.chatGpt.changeModels((models) => models.release(NEW_MODEL, NEWER));
  world.configure({ model: NEW_MODEL, projects: { [world.workspace]: { trust_level: "trusted" } } });
}

function savedModelOf(world, sessionId) {
  const records = recordsOf(world.rolloutOf(sessionId));
  return records.findLast(({ payload }) => payload.thread_settings).payload.thread_settings.model;
}

test("an old chat answers on a model that works, and names the way to the configured one", async ({ world }) => {
  const own = installCodexAs(world, NEWER);
  configureNewModel(world);
  const { id, bridge } = await world.migrated([FIRST]);
  await bridge.open(id);
  const { notices, context } = await ask(world, bridge, id);
  expect(notices).toContain(`CODEX_PATH=${own.path}`);
  expect(context).toContain(answerTo(FIRST));
});

test("a new session and doctor name the true way out, and that works", async ({ world }) => {
  const own = installCodexAs(world, NEWER);
  configureNewModel(world);
  const bridge = await world.start();
  const { text, notices } = await bridge.prompt(await bridge.newSession(), "Hello");
  expect([text, notices]).toEqual(["", expect.stringMatching(/updating yours is not enough.*CODEX_PATH/)]);
  expect(world.chatGpt.refusals.splice(0)).not.toEqual([]);
  const failed = (await world.json("doctor")).checks.filter(({ ok }) => !ok);
  expect(failed).toMatchObject([{ name: "Model", detail: expect.stringContaining(`CODEX_PATH=${own.path}`) }]);

  world.env.CODEX_PATH = own.path;
  expect((await world.json("doctor")).ok).toBe(true);
  const withOwn = await world.start();
  expect((await withOwn.prompt(await withOwn.newSession(), "Hello")).text).toBe(answerTo("Hello"));
});

test("a chat in an app keeps a model that only the user's newer Codex has", async ({ world }) => {
  installCodexAs(world, NEWER);
  configureNewModel(world);
  const { id } = world.seed([FIRST]);
  const { sessionId } = await succeed(world, "migrate", id, ...INTO_CODEX);
  expect(savedModelOf(world, sessionId)).toBe(NEW_MODEL);
  expect((await statusOf(world, id)).apps).toMatchObject([{ state: "current" }]);
});

test("a chat in an app gets a model that the user's older Codex can run, and notices when that changes", async ({
  world,
}) => {
  const { id } = world.seed([FIRST]);
  await succeed(world, "migrate", id, ...INTO_CODEX);
  installOlderCodex(world, "0.153.4");
  expect((await statusOf(world, id)).apps).toMatchObject([{ state: "behind" }]);
  const { sessionId } = await succeed(world, "migrate", id, ...INTO_CODEX);
  expect(savedModelOf(world, sessionId)).toBe(world.chatGpt.models.offeredTo("0.153.4")[0]);
  expect((await statusOf(world, id)).apps).toMatchObject([{ state: "current" }]);
});

describe.skipIf(!HAS_TMUX)("resume (needs tmux)", () => {
  test.for([
    [NEWER, true],
    [CURRENT_VERSION, true],
    ["0.170.0", false],
  ])("with the user's own Codex at %s starts that: %s", async ([version, startsOwn], { world }) => {
    const own = installCodexAs(world, version);
    configureNewModel(world);
    const { id } = world.seed([FIRST]);
    const terminal = new TmuxTerminal(world, [process.execPath, BRIDGE, "resume", id]);
    await terminal.waitFor(`default · ${world.workspace}`);
    await terminal.send(QUESTION);
    await terminal.waitFor(answerTo(QUESTION));
    await terminal.close();
    expect(own.commands().includes("resume")).toBe(startsOwn);
    expect(world.model.contextOf(QUESTION)).toContain(answerTo(FIRST));
    expect(world.model.requests.some(({ model }) => model === NEW_MODEL)).toBe(version === NEWER);
  });
});

test.for([
  ["AionUi 1.x", "1.9", () => {}, /Update AionUi to 2\.1\.40/],
  [
    "an early AionUi 2, once gpt-5.5 is retired",
    "2.0",
    (world) => world.chatGpt.models.retire("gpt-5.5"),
    /Update AionUi/,
  ],
  [
    "AionUi 2 with an old Codex",
    "2.1",
    (world) => installOlderCodex(world, "0.114"),
    /your Codex 0\.114\.0.*Update Codex/,
  ],
])(
  "%s can run no model of the login, which is said before anything is written",
  async ([, era, arrange, advice], { world }) => {
    installAionUi(world, era, { keepsLogin: true });
    const ids = [FIRST, "Profile the invoice export"].map((prompt) => world.seed([prompt]).id);
    arrange(world);
    const before = contentsOf(world.databasePath);
    expect((await world.json("migrate", ids[0], ...INTO_AIONUI, "--dry-run")).error.message).toMatch(advice);
    const { stdout, exitCode } = await world.cli(["migrate", "--all", ...INTO_AIONUI]);
    expect([exitCode, stdout.match(/too old for every model/g).length]).toEqual([1, 1]);
    expect([contentsOf(world.databasePath), backupsOf(world), world.rollouts().length]).toEqual([
      before,
      [],
      ids.length,
    ]);
    expect((await world.cli(["status"])).stdout).toMatch(
      /too old for every model.*\nNext: codex-bridge migrate --yes --into codex$/,
    );
    await succeed(world, "migrate", "--all", ...INTO_CODEX);
  },
);

test("AionUi 1.x takes the chat if the login still has a model for it", async ({ world }) => {
  installAionUi(world, "1.9", { keepsLogin: true });
  world.chatGpt.models.release("gpt-5.3-codex", "0.0.0", { priority: 99 });
  world.configure({ model: "gpt-6-sol" });
  const { notes } = await succeed(world, "migrate", world.seed([FIRST]).id, ...INTO_AIONUI);
  expect(notes).toEqual([expect.stringContaining("Choose gpt-5.3-codex in the chat")]);
  expect(aionUiChats(world)).toHaveLength(1);
});
