import {
  appendFileSync,
  cpSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { basename, join } from "node:path";
import { expect } from "vitest";
import { ask, chainOf, reasonsOf, seedIn, workedLink } from "../../support/chains.ts";
import { inProject, STOCK_ACP } from "../../support/codex-versions.ts";
import { providerTest as test } from "../../support/fixture.ts";
import { answerTo } from "../../support/model-script.ts";
import { checksumOf } from "../../support/world.ts";

const FIRST = "The vault code is PELICAN.";

function linkOn(world, name, provider) {
  const think = (builder) =>
    builder.item({ type: "reasoning", summary: [], encrypted_content: `sealed by ${provider}` });
  return workedLink(world, name, 1, think, { model_provider: provider });
}

function defineProviders(world, ...names) {
  const endpoint = { base_url: world.model.url, wire_api: "responses" };
  const providers = Object.fromEntries(["scripted", ...names].map((name) => [name, { name, ...endpoint }]));
  world.configure({ model_providers: providers });
}

async function statusOf(world, id) {
  return (await world.json("status", id)).conversations[0];
}

/** Runs the command that `status` says is next. */
async function followAdvice(world, id) {
  const [, command] = /^Next: codex-bridge (.*)$/m.exec((await world.cli(["status", id])).stdout);
  return world.json(...command.split(" "));
}

async function contextOf(world, id, options) {
  const bridge = await world.start(options);
  await bridge.open(id);
  const { context, text } = await ask(world, bridge, id);
  expect(text).toBe(answerTo("What do you know?"));
  await bridge.stop();
  return context;
}

test.for([
  ["relay", "provider_changed"],
  ["openai", "provider_changed"],
  ["oss", "provider_not_configured"],
])("a link that ran on %s is blocked by %s, and the advice works", async ([provider, reason], { world }) => {
  defineProviders(world, "relay");
  const link = linkOn(world, "a", provider);
  const id = chainOf(world, [link]);
  await expect((await world.start()).migrate(id)).rejects.toMatchObject({ data: { blockers: [{ reason }] } });
  const before = checksumOf(link.path);
  expect(reasonsOf(await followAdvice(world, id))).toEqual(["other_provider"]);
  expect(await contextOf(world, id)).toMatch(/^(?!.*sealed).*Task a-0/);
  expect(checksumOf(link.path)).toBe(before);
});

test("a chain over two providers is blocked, and its copy keeps only the selected one's reasoning", async ({
  world,
}) => {
  defineProviders(world, "relay");
  const id = chainOf(world, [linkOn(world, "a", "relay"), linkOn(world, "b", "scripted")]);
  expect((await statusOf(world, id)).blockers).toMatchObject([{ reason: "provider_changed" }]);
  await followAdvice(world, id);
  expect(await contextOf(world, id)).toMatch(/^(?!.*sealed by relay).*Task a-0.*sealed by scripted/);
});

test("the provider is the one that codex-acp would select, from its variables or a client's gateway", async ({
  world,
}) => {
  const id = chainOf(world, [linkOn(world, "a", "relay")]);
  const relay = {
    name: "relay",
    base_url: world.model.url,
    wire_api: "responses",
    http_headers: { "X-Key": "secret" },
  };
  const env = { MODEL_PROVIDER: "relay", CODEX_CONFIG: JSON.stringify({ model_providers: { relay } }) };
  const bridge = await world.start({ env, capabilities: { auth: { _meta: { gateway: true } } } });
  expect((await bridge.conversation(id)).status).toBe("ready_for_migration");
  await bridge.request("authenticate", {
    methodId: "gateway",
    _meta: { gateway: { baseUrl: world.model.url, headers: {} } },
  });
  await expect(bridge.migrate(id)).rejects.toMatchObject({ data: { blockers: [{ reason: "provider_changed" }] } });
  await bridge.migrate(id, { useCurrentProvider: true });
  await bridge.open(id);
  expect((await ask(world, bridge, id)).context).toContain("Task a-0");
});

test("a login that is kept only in memory, or none at all, does not stop a migration", async ({ world }) => {
  const [one, other] = ["a", "b"].map((name) => chainOf(world, [linkOn(world, name, "openai")]));
  const settings = {
    model_provider: "openai",
    openai_base_url: world.model.url,
    cli_auth_credentials_store: "ephemeral",
  };
  world.configure(settings);
  expect((await world.json("migrate", one, "--strategy", "stitch")).fidelity).toBe("stitched");
  expect((await world.json("doctor")).ok).toBe(true);
  const bridge = await world.start();
  await bridge.request("authenticate", { methodId: "api-key", _meta: { "api-key": { apiKey: "sk-test" } } });
  expect((await bridge.migrate(other)).fidelity).toBe("lossless");
  await bridge.open(other);
  expect((await ask(world, bridge, other)).context).toContain("Task b-0");
});

test("a configuration that names files by relative paths is read", async ({ world }) => {
  const { id } = world.seed([FIRST]);
  writeFileSync(join(world.home, "instructions.md"), "Be brief.");
  world.offline.configure({ model_instructions_file: "../instructions.md" }, "another");
  expect((await statusOf(world, id)).blockers).toMatchObject([{ reason: "provider_not_configured" }]);
});

test.for([
  [{ profile: "work" }, /profile/],
  [{ model_providers: { scripted: { name: "scripted", wire_api: "chat" } } }, /wire_api/],
  [{ model_provider: "openai", model_providers: { openai: { name: "Mine" } } }, /openai/],
  [{ approval_policy: "untrusted" }, /untrusted/],
  [{ model_provider: "nowhere" }, /nowhere/],
])("%j is config_invalid, in Codex's own words, until it is mended", async ([settings, words], { world }) => {
  const { id } = world.seed([FIRST]);
  expect((await statusOf(world, id)).status).toBe("ready_for_migration");
  world.configure(settings);
  const blockers = [{ reason: "config_invalid", message: expect.stringMatching(words) }];
  expect(await statusOf(world, id)).toMatchObject({ status: "resolved", blockers });
  expect((await world.json("migrate", id)).error.data.blockers).toEqual(blockers);
  const failed = (await world.json("doctor")).checks.filter(({ ok }) => !ok);
  expect(failed).toMatchObject([{ name: "Configuration", detail: blockers[0].message }]);
  world.configure();
  expect((await world.json("migrate", id)).fidelity).toBe("lossless");
});

test("a broken configuration is not quoted, and a project's blocks only its own conversations", async ({ world }) => {
  const { id } = world.seed([FIRST]);
  const elsewhere = join(world.root, "elsewhere");
  mkdirSync(elsewhere);
  const other = world.store(world.fabricate(["Rename the billing module"]).rows, { cwd: elsewhere });
  mkdirSync(join(world.workspace, ".codex"));
  for (const [folder, blocked] of [
    [join(world.workspace, ".codex"), [id]],
    [world.codexHome, [id, other]],
  ]) {
    appendFileSync(join(folder, "config.toml"), 'token = "sk-secret');
    const { conversations } = await world.json("status");
    const invalid = conversations.filter(({ blockers }) => blockers[0]?.reason === "config_invalid");
    expect(invalid.map(({ conversationId }) => conversationId).sort()).toEqual(blocked);
    expect(JSON.stringify(conversations)).not.toContain("sk-secret");
  }
});

test("a status asks Codex without making it index the home", async ({ world }) => {
  world.seed([FIRST]);
  await world.cli(["status"]);
  expect(readdirSync(world.codexHome).sort()).toEqual(["config.toml", "sessions"]);
});

test.for([
  ["moved", "paginated"],
  ["moved", "legacy"],
  ["copied", "legacy"],
])(
  "in a home that was %s, a %s session migrates as a copy, and a migrated one is mended",
  async ([how, format], { world }) => {
    const early = await world.record("0.114", [FIRST]);
    const late = await world.record("0.114", ["The alarm code is HERON."]);
    if (format === "paginated") await world.codex("migrate-rollouts", "--apply");
    await world.cli(["migrate", early.id]);
    const [oldHome, newHome] = [world.codexHome, join(world.home, "new-codex")];
    cpSync(oldHome, newHome, { recursive: true });
    if (how === "moved") rmSync(oldHome, { recursive: true });
    world.env.CODEX_HOME = world.codexHome = newHome;
    const bridge = await world.start();
    expect((await bridge.migrate(late.id)).fidelity).toBe("stitched");
    expect((await bridge.conversation(early.id)).blockers).toMatchObject([
      { message: expect.stringContaining("moved") },
    ]);
    await bridge.stop();
    expect((await followAdvice(world, early.id)).fidelity).toBe("stitched");
    expect(await contextOf(world, early.id)).toContain("PELICAN");
    expect(await contextOf(world, late.id)).toContain("HERON");
  },
);

const MISHAPS = {
  archived: (world, sessionId) => world.codex("archive", sessionId),
  moved: (world, sessionId) => {
    const path = world.rolloutOf(sessionId);
    renameSync(path, join(world.codexHome, "sessions", basename(path)));
  },
  deleted: (world, sessionId) => rmSync(world.rolloutOf(sessionId)),
};

test.for(Object.keys(MISHAPS))(
  "a migrated session that was %s is named by status, doctor and a prompt, and mended",
  async (mishap, { world }) => {
    const id = chainOf(world, [world.fabricate([FIRST]), world.fabricate(["The alarm code is HERON."])]);
    const { sessionId } = await world.json("migrate", id);
    expect((await world.json("doctor")).ok).toBe(true);
    await MISHAPS[mishap](world, sessionId);
    const { status, blockers } = await statusOf(world, id);
    expect([status, blockers[0].message]).toEqual(["migrated", expect.stringContaining(sessionId)]);
    const failed = (await world.json("doctor")).checks.filter(({ ok }) => !ok);
    expect(failed).toMatchObject([{ name: "Migrated sessions", detail: expect.stringContaining(blockers[0].message) }]);
    const bridge = await world.start();
    await bridge.open(id);
    expect((await bridge.prompt(id, "Go on")).error.message).toContain(blockers[0].message);
    expect((await followAdvice(world, id)).fidelity).toBe("stitched");
    expect((await ask(world, bridge, id)).context).toMatch(/PELICAN.*HERON/);
    expect((await world.json("doctor")).ok).toBe(true);
  },
);

test.for(["takeover", "stitch"])("--map follows a %s whose workspace has moved since", async (strategy, { world }) => {
  const [before, after] = [join(world.root, "before"), join(world.root, "after")];
  mkdirSync(before);
  const id = seedIn(world, before, "The vault code is PELICAN.");
  const bridge = await world.start();
  await bridge.migrate(id, { strategy });
  await bridge.open(id);
  await bridge.prompt(id, "The gate code is OCELOT.");
  await bridge.stop();
  renameSync(before, after);

  expect((await world.cli(["migrate", "--all", "--map", `${before}=${after}`])).exitCode).toBe(0);
  const other = await world.start();
  await other.open(id);
  await other.prompt(id, "What were they?");
  expect(world.model.contextOf("What were they?")).toMatch(/PELICAN.*OCELOT/s);
  expect(world.lastTurnContext((await other.conversation(id)).migration.sessionId).cwd).toBe(after);
});

test("migrate --all reads every session through one codex-acp", async ({ world }) => {
  for (const name of ["a", "b", "c"]) chainOf(world, [workedLink(world, name, 2, () => {})]);
  const log = world.file("starts.log", "");
  const counting = inProject("test/support/programs/counting-acp.js");
  const env = { CODEX_BRIDGE_ACP: counting, STARTS_LOG: log, REAL_ACP: STOCK_ACP };
  expect((await world.cli(["migrate", "--all"], { env })).stdout).toContain("3 migrated");
  expect(readFileSync(log, "utf8")).toBe("started\n");
});
