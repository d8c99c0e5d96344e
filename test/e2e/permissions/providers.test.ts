import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { stringify } from "smol-toml";
import { expect, onTestFinished } from "vitest";
import { ScriptedModel } from "../../../src/demo/scripted-model.ts";
import { codexPath } from "../../support/codex-versions.ts";
import { providerTest as test } from "../../support/fixture.ts";
import { until } from "../../support/processes.ts";

const FIRST = ["The vault code is PELICAN."];
const WITH_GATEWAYS = { auth: { _meta: { gateway: true } } };

async function secondProvider() {
  const provider = await ScriptedModel.start();
  onTestFinished(() => provider.close());
  return provider;
}

function definitionOf(baseUrl) {
  return { name: "other", base_url: baseUrl, wire_api: "responses" };
}

function gatewayLogin(baseUrl) {
  return { methodId: "gateway", _meta: { gateway: { baseUrl, headers: {} } } };
}

const WAYS_TO_CHOOSE = {
  CODEX_CONFIG: (url) => ({
    env: { CODEX_CONFIG: JSON.stringify({ model_provider: "other", model_providers: { other: definitionOf(url) } }) },
  }),
  "dotted keys in CODEX_CONFIG": (url) => ({
    env: { CODEX_CONFIG: JSON.stringify({ "model_providers.scripted.base_url": url }) },
  }),
  MODEL_PROVIDER: (url) => ({
    env: { MODEL_PROVIDER: "other", CODEX_CONFIG: JSON.stringify({ model_providers: { other: definitionOf(url) } }) },
  }),
  "a gateway login": (url) => ({ request: ["authenticate", gatewayLogin(url)] }),
  "providers/set": (baseUrl) => ({ request: ["providers/set", { providerId: "openai", apiType: "openai", baseUrl }] }),
};

const CASES = Object.keys(WAYS_TO_CHOOSE).flatMap((way) => ["0.46", "0.153.4"].map((version) => [way, version]));

test.for(CASES)(
  "a provider chosen by %s gets the prompts of Codex %s, as it does a new session's",
  async ([way, version], { world }) => {
    const other = await secondProvider();
    const { env, request } = WAYS_TO_CHOOSE[way](other.url);
    const id = world.seedMissing();
    const bridge = await world.start({
      env: { ...env, CODEX_BRIDGE_LEGACY_CODEX: codexPath(version) },
      capabilities: WITH_GATEWAYS,
    });
    // Not awaited: a prompt that follows at once must not overtake it.
    if (request) void bridge.request(...request);
    expect((await bridge.prompt(id, "On the legacy runtime")).error).toBeUndefined();
    expect(world.model.requests.length).toBe(0);
    await bridge.prompt(await bridge.newSession(), "In a new session");
    for (const prompt of ["On the legacy runtime", "In a new session"])
      expect(other.contextOf(prompt)).toContain(prompt);
  },
);

test("a running legacy runtime follows a change of provider, there and back", async ({ world }) => {
  const other = await secondProvider();
  const id = world.seedMissing();
  const bridge = await world.start({ capabilities: WITH_GATEWAYS });
  await bridge.prompt(id, "Before");
  await bridge.request("providers/set", { providerId: "openai", apiType: "openai", baseUrl: other.url });
  await bridge.prompt(id, "During");
  await bridge.request("providers/disable", { providerId: "openai" });
  await bridge.prompt(id, "After");
  const promptsAt = ({ requests }) => requests.map((request) => request.input.at(-1).content[0].text);
  expect([promptsAt(world.model), promptsAt(other)]).toEqual([["Before", "After"], ["During"]]);
});

test("checking and migrating start no MCP server or hook, and trust no project", async ({ world }) => {
  const started = (name) => join(world.root, `started-${name}`);
  const server = (name) => ({ mcp_servers: { [name]: { command: "touch", args: [started(name)] } } });
  const hook = [{ hooks: [{ type: "command", command: `touch ${started("hook")}` }] }];
  world.configure({ ...server("user"), hooks: { SessionStart: hook, SessionEnd: hook } });
  mkdirSync(join(world.workspace, ".codex"));
  writeFileSync(join(world.workspace, ".codex", "config.toml"), stringify(server("project")));
  const config = readFileSync(join(world.codexHome, "config.toml"), "utf8");
  const { id } = world.seed(FIRST);
  world.store(
    [world.fabricate(["Audit the ledger"]), world.fabricate(["Now the invoices"])].flatMap(({ rows }) => rows),
  );

  for (const args of [["status"], ["doctor"], ["migrate", "--all", "--dry-run"], ["migrate", "--all"]])
    await world.cli(args);
  const { conversations } = await world.json("status");
  expect(conversations.map(({ status }) => status)).toEqual(["migrated", "migrated"]);
  expect(["user", "project", "hook"].filter((name) => existsSync(started(name)))).toEqual([]);
  expect(readFileSync(join(world.codexHome, "config.toml"), "utf8")).toBe(config);

  // Opening it does start them, which shows that the check above can fail.
  await (await world.start()).prompt(id, "Hello");
  await until(() => existsSync(started("user")) && existsSync(started("project")));
});
