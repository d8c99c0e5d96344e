import { cpSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { expect } from "vitest";
import { inProject } from "../support/codex-versions.ts";
import { providerTest as test } from "../support/fixture.ts";

const { dependencies, version } = JSON.parse(readFileSync(inProject("package.json"), "utf8"));

function runner(world, cwd) {
  return execa({ cwd, env: { ...world.env, npm_config_update_notifier: "false" }, extendEnv: false, stdin: "ignore" });
}

/** In a copy, because packing builds anew what the other tests are running. */
async function pack(world) {
  const checkout = join(world.root, "checkout");
  const names = readdirSync(inProject(".")).filter((name) => !["node_modules", "dist", ".git"].includes(name));
  for (const name of names) cpSync(inProject(name), join(checkout, name), { recursive: true });
  symlinkSync(inProject("node_modules"), join(checkout, "node_modules"), "junction");
  return join(checkout, (await runner(world, checkout)`npm pack --silent`).stdout);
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

  const failure = await run({
    reject: false,
    env: { ...world.env, CODEX_BRIDGE_LOG: "debug" },
  })`${bridge} explain beef`;
  expect(failure.stderr).toMatch(/debug: at .*src[/\\]conversations[/\\]find-by-title\.ts:\d+/);
});
