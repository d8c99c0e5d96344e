import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { expect } from "vitest";
import { inProject } from "../support/codex-versions.ts";
import { providerTest as test } from "../support/fixture.ts";

const { dependencies, version } = JSON.parse(readFileSync(inProject("package.json"), "utf8"));
const NOT_FOR_PACKING = ["node_modules", "dist", "test", ".git", ".node", "THIRD-PARTY-NOTICES.txt"];

function runner(world, cwd) {
  return execa({ cwd, env: { ...world.env, npm_config_update_notifier: "false" }, extendEnv: false, stdin: "ignore" });
}

/** In a copy, because packing builds anew what the other tests are running. */
async function pack(world) {
  const checkout = join(world.root, "checkout");
  const names = readdirSync(inProject(".")).filter((name) => !NOT_FOR_PACKING.includes(name));
  for (const name of names) cpSync(inProject(name), join(checkout, name), { recursive: true });
  symlinkSync(inProject("node_modules"), join(checkout, "node_modules"), "junction");
  return join(checkout, (await runner(world, checkout)`npm pack --silent`).stdout);
}

function listBundledLibraries(installed) {
  const folder = join(installed, "dist", "app");
  const maps = readdirSync(folder).filter((name) => name.endsWith(".map"));
  const sources = maps.flatMap((name) => JSON.parse(readFileSync(join(folder, name), "utf8")).sources);
  const names = sources.flatMap((source) => /.*node_modules\/((?:@[^/]+\/)?[^/]+)/.exec(source)?.[1] ?? []);
  // A library's own source map may name parts that it has bundled itself.
  return names.filter((name) => existsSync(inProject(`node_modules/${name}`)));
}

test("the packed tarball installs beside only the dependencies that it lists, and runs the demo", async ({ world }) => {
  const project = join(world.root, "another project");
  mkdirSync(project);
  // No test asks a registry, so each dependency is a link to the checkout's copy.
  const links = Object.keys(dependencies).map((name) => [name, `file:${inProject(`node_modules/${name}`)}`]);
  writeFileSync(join(project, "package.json"), JSON.stringify({ dependencies: Object.fromEntries(links) }));
  const run = runner(world, project);
  await run`npm install --offline --ignore-scripts --no-audit ${await pack(world)}`;

  const bridge = join(project, "node_modules", ".bin", "codex-bridge");
  expect((await run`${bridge} --version`).stdout).toBe(version);
  expect((await run`${bridge} demo`).stdout).toContain("The model's request held 2 of the 2 earlier turns.");
  const importer = 'import { migrationSchema } from "codex-bridge"; console.log(migrationSchema.type);';
  expect((await run`node --input-type=module -e ${importer}`).stdout).toBe("object");

  const installed = join(project, "node_modules", "codex-bridge");
  const notices = readFileSync(join(installed, "THIRD-PARTY-NOTICES.txt"), "utf8");
  const libraries = [...listBundledLibraries(installed), "any-ascii"];
  expect(libraries).toContain("commander");
  expect(libraries.filter((name) => !notices.includes(`\n${name} `))).toEqual([]);

  const failure = await run({
    reject: false,
    env: { ...world.env, CODEX_BRIDGE_LOG: "debug" },
  })`${bridge} explain beef`;
  expect(failure.stderr).toMatch(/debug: at .*src[/\\]conversations[/\\]find-by-title\.ts:\d+/);
});
