// ChatGPT offers the legacy runtime fewer models than today's Codex, and one day none.
import { expect } from "vitest";
import { choose } from "../../support/agent-process.ts";
import { offerOnly } from "../../support/catalog.ts";
import { ask, QUESTION } from "../../support/chains.ts";
import { CURRENT_VERSION, codexPath } from "../../support/codex-versions.ts";
import { test } from "../../support/fixture.ts";
import { answerTo } from "../../support/model-script.ts";

const FIRST = "The vault code is PELICAN.";

async function open(world, id, { env, ...params } = {}) {
  const bridge = await world.start({ env });
  const { result } = await bridge.open(id, params);
  return { bridge, picker: result.configOptions.find((option) => option.id === "model") };
}

function chooseModel(bridge, sessionId, value) {
  return bridge.request("session/set_config_option", { sessionId, configId: "model", value });
}

test("the picker has the models of the legacy runtime, each of which answers, and takes no other", async ({
  world,
}) => {
  const id = world.seedMissing();
  const { bridge, picker } = await open(world, id);
  const runnable = world.chatGpt.models.offeredTo("0.153.4");
  expect(picker.options.map(({ value }) => value)).toEqual(runnable);
  expect(picker.currentValue).toBe(runnable[0]);
  expect((await bridge.prompt(id, "Hello")).text).toBe(answerTo("Hello"));
  for (const model of [runnable[1], runnable.at(-1)]) {
    await chooseModel(bridge, id, model);
    expect((await bridge.prompt(id, `Hello, ${model}`)).text).toBe(answerTo(`Hello, ${model}`));
    expect(world.model.requests.at(-1).model).toBe(model);
  }
  const [newest] = world.chatGpt.models.offeredTo(CURRENT_VERSION);
  await expect(chooseModel(bridge, id, newest)).rejects.toThrow(/does not offer .* to the legacy runtime/);
});

test.for(["configured", "chosen"])(
  "a %s model that it cannot run is replaced, and its turns stay together",
  async (way, { world }) => {
    const [newest] = world.chatGpt.models.offeredTo(CURRENT_VERSION);
    const id = world.seedMissing();
    if (way === "configured") world.configure({ model: newest });
    const { bridge } = await open(world, id, {
      configOptions: way === "chosen" ? [{ configId: "model", value: newest }] : [],
    });
    expect((await ask(world, bridge, id, FIRST)).notices).toContain(
      `does not offer \`${newest}\` to the legacy runtime`,
    );
    expect(await ask(world, bridge, id)).toMatchObject({ notices: "", context: expect.stringContaining("PELICAN") });
  },
);

test.for([
  ["every model needs a newer Codex", (world) => offerOnly(world, "successor"), {}],
  ["the runtime is an older one", () => {}, { CODEX_BRIDGE_LEGACY_CODEX: codexPath("0.114") }],
])("where %s, the chat says so and offers the migration", async ([, arrange, env], { world }) => {
  const { id } = world.seed([FIRST]);
  arrange(world);
  const { bridge, picker } = await open(world, id, { env });
  expect(picker).toBeUndefined();
  const declined = await bridge.prompt(id, QUESTION);
  expect(declined.notices).toMatch(/no longer offers that any model.*was not sent.*\/migrate/s);
  expect(declined.permissions[0].options.map(({ name }) => name)).toContain("No, do not send my message");
  expect([declined.result, world.model.requests]).toEqual([{ stopReason: "refusal" }, []]);
  expect((await bridge.conversation(id)).turns.total).toBe(1);

  bridge.answers["session/request_permission"] = choose("allow_once");
  expect((await ask(world, bridge, id)).context).toContain(answerTo(FIRST));
});

test("a missing chat with no model left for it is told of /recap, which lets it go on", async ({ world }) => {
  const id = world.seedMissing();
  offerOnly(world, "successor");
  const { bridge } = await open(world, id);
  expect((await bridge.prompt(id, "Hello")).notices).toContain("Send `/recap`");
  expect(world.model.requests).toEqual([]);
  await bridge.prompt(id, "/recap");
  await bridge.prompt(id, "Hello");
  expect(world.model.contextOf("Hello")).toContain("> User: Where is the invoice template kept?");
});

test("a model that is retired under a running chat is refused in plain words, and the next prompt is answered", async ({
  world,
}) => {
  const id = world.seedMissing();
  const { bridge, picker } = await open(world, id);
  await ask(world, bridge, id, FIRST);
  world.chatGpt.models.retire(picker.currentValue);
  const { error } = await bridge.prompt(id, "Still there?");
  expect(error.message).toContain("does not offer this model");
  expect(error.message + error.data.cause).not.toContain("{");
  expect(world.chatGpt.refusals.splice(0)).toHaveLength(1);
  expect((await bridge.prompt(id, QUESTION)).text).toBe(answerTo(QUESTION));
});

test.for(["ChatGPT", "a custom provider"])(
  "on %s, no other failure is shown as JSON either",
  async (account, { world }) => {
    if (account !== "ChatGPT") world.useCustomProvider();
    const { id } = world.seed([FIRST]);
    const { bridge } = await open(world, id);
    expect((await bridge.prompt(id, "fail: 400 The ledger is closed.")).error.message).toMatch(
      /^[^{]*The ledger is closed\.$/,
    );
    await bridge.migrate(id);
    expect((await bridge.prompt(id, "fail: 400 The ledger is closed.")).text).toMatch(
      /^[^{]*The ledger is closed\.\s*$/,
    );
  },
);

test("an expired login is refreshed, and neither runtime spends the other's refresh token", async ({ world }) => {
  const id = world.seedMissing();
  world.chatGpt.logIn({ isExpired: true });
  const { bridge } = await open(world, id);
  await ask(world, bridge, id, FIRST);
  await bridge.migrate(id);
  expect((await ask(world, bridge, id)).context).toContain("PELICAN");
  expect(world.chatGpt.login.refreshes).toBe(1);
});
