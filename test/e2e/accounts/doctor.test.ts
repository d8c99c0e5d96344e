// doctor is green only if a migration and a prompt could start.
import { globSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { inDatabase } from "../../support/aionui-schemas.ts";
import { listedByCodex, succeed } from "../../support/apps.ts";
import { codexPath } from "../../support/codex-versions.ts";
import { test } from "../../support/fixture.ts";
import { checksumOf } from "../../support/world.ts";

const OTHER_CHECKSUM = "UPDATE _sqlx_migrations SET checksum = x'00' WHERE version = 1";
const indexingSince = (seconds) =>
  `UPDATE backfill_state SET status = 'running', updated_at = unixepoch() - ${seconds}`;

async function checksOf(world) {
  const { checks } = await world.json("doctor");
  return Object.fromEntries(checks.map((check) => [check.name, check]));
}

async function failedChecks(world) {
  return Object.values(await checksOf(world)).filter(({ ok }) => !ok);
}

async function changeDatabase(world, name, statement) {
  await listedByCodex(world);
  const path = join(world.codexHome, globSync(`${name}_*.sqlite`, { cwd: world.codexHome })[0]);
  inDatabase(path, (database) => database.exec(statement));
  return path;
}

test.for(["state", "goals"])(
  "another system's %s database is named and left as it is, and the way out works",
  async (name, { world }) => {
    const ids = ["Rename the billing module", "Profile the invoice export"].map((prompt) => world.seed([prompt]).id);
    const path = await changeDatabase(world, name, OTHER_CHECKSUM);
    const before = checksumOf(path);
    const [failed, ...others] = await failedChecks(world);
    expect([failed.detail, others]).toEqual([expect.stringMatching(`^${path}: .*sqlite_home`), []]);
    expect(checksumOf(path)).toBe(before);
    const { stdout } = await world.cli(["migrate", "--all"]);
    expect(stdout.match(/doctor names the way out/g)).toHaveLength(ids.length);

    const ownFolder = join(world.root, "databases");
    mkdirSync(ownFolder);
    world.configure({ sqlite_home: ownFolder });
    expect(await failedChecks(world)).toEqual([]);
    await succeed(world, "migrate", "--all");
  },
);

test("a first index that is stuck is named, and the way out works", async ({ world }) => {
  const { id } = world.seed(["Rename the billing module"]);
  const path = await changeDatabase(world, "state", indexingSince(60));
  const before = checksumOf(path);
  expect(await failedChecks(world)).toMatchObject([{ detail: expect.stringMatching(`^${path}: .*still indexing`) }]);
  expect(checksumOf(path)).toBe(before);
  for (const file of globSync(`${path}*`)) renameSync(file, `${file}.aside`);
  expect(await failedChecks(world)).toEqual([]);
  await succeed(world, "migrate", id);
});

test.for([
  ["a first index that Codex would take over", (world) => changeDatabase(world, "state", indexingSince(3600))],
  ["another system's logs", (world) => changeDatabase(world, "logs", OTHER_CHECKSUM)],
  [
    "a newer Codex's upgrade",
    (world) => changeDatabase(world, "state", "INSERT INTO _sqlx_migrations VALUES (9999, 'later', 0, 1, x'00', 1)"),
  ],
  [
    "a file that is no database",
    async (world) => writeFileSync(await changeDatabase(world, "state", ""), "text ".repeat(2000)),
  ],
])("%s stops neither doctor nor a migration", async ([, arrange], { world }) => {
  const { id } = world.seed(["Rename the billing module"]);
  await arrange(world);
  expect(await failedChecks(world)).toEqual([]);
  await succeed(world, "migrate", id);
});

test("a login is green only while ChatGPT takes it, however lately it did", async ({ world }) => {
  expect((await checksOf(world)).Login).toMatchObject({ ok: true, detail: "ChatGPT has just accepted it" });
  const cachePath = join(world.codexHome, "models_cache.json");
  const cached = readFileSync(cachePath, "utf8");
  world.chatGpt.login.revoke();
  expect(await failedChecks(world)).toMatchObject([{ name: "Login", detail: expect.stringContaining("refused it") }]);
  expect(readFileSync(cachePath, "utf8")).toBe(cached);
  rmSync(join(world.codexHome, "auth.json"));
  expect(await failedChecks(world)).toMatchObject([
    { name: "Login", detail: expect.stringContaining("Not logged in") },
  ]);
  world.chatGpt.logIn({ isExpired: true });
  expect(await failedChecks(world)).toEqual([]);
});

test("a key that nobody was asked about is not called valid, and one that is not set fails", async ({ world }) => {
  writeFileSync(join(world.codexHome, "auth.json"), JSON.stringify({ OPENAI_API_KEY: "sk-KINGFISHER-0123456789" }));
  const checks = await checksOf(world);
  expect(checks.Login.detail).toContain("was not asked whether it is valid");
  expect(JSON.stringify(checks)).not.toContain("sk-");
  const relay = { name: "relay", base_url: world.model.url, env_key: "RELAY_KEY" };
  world.configure({ model_provider: "relay", model_providers: { relay } });
  expect(await failedChecks(world)).toMatchObject([{ name: "Login", detail: expect.stringContaining("RELAY_KEY") }]);
  world.env.RELAY_KEY = "secret";
  expect(await failedChecks(world)).toEqual([]);
});

test("a model that is retired fails, whether the user or this folder's project configures it", async ({ world }) => {
  const failure = [{ name: "Model", detail: expect.stringContaining(world.oldModel) }];
  world.configure({ model: world.oldModel });
  expect(await failedChecks(world)).toMatchObject(failure);
  world.configure({ projects: { [world.workspace]: { trust_level: "trusted" } } });
  mkdirSync(join(world.workspace, ".codex"));
  writeFileSync(join(world.workspace, ".codex", "config.toml"), `model = "${world.oldModel}"`);
  expect(await failedChecks(world)).toMatchObject(failure);
});

test("a CODEX_PATH that is too old is the first failure", async ({ world }) => {
  world.env.CODEX_PATH = codexPath("0.114");
  expect((await failedChecks(world))[0]).toMatchObject({
    name: "Codex",
    detail: expect.stringContaining("CODEX_PATH"),
  });
});
