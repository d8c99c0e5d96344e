import { copyFileSync, cpSync, existsSync, mkdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { execa } from "execa";
import { describe, expect } from "vitest";
import builds from "../../bin/node-builds.json" with { type: "json" };
import manifest from "../../package.json" with { type: "json" };
import { isProcessRunning } from "../../src/process/process-table.ts";
import { BRIDGE } from "../support/agent-process.ts";
import { inProject } from "../support/codex-versions.ts";
import { providerTest as test } from "../support/fixture.ts";
import { answerTo } from "../support/model-script.ts";
import { descendantsOf, until } from "../support/processes.ts";

const { version } = manifest;
const BUILD = builds[`${process.platform}-${process.arch}`];
const OLD_NODE = "#!/bin/sh\necho v20.0.0\n";
const RECENT_NODE = `#!/bin/sh\nexec '${process.execPath}' "$@"\n`;

function writeProgram(path, text) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text, { mode: 0o755 });
}

function run(world, file, args, env = {}) {
  return execa(file, args, { env: { ...world.env, ...env }, extendEnv: false, stdin: "ignore", reject: false });
}

/** No test asks a registry, so npm is a script. Gives a function that lists the calls to it. */
function scriptNpm(world, script) {
  const calls = world.file("npm-calls", "");
  writeProgram(join(world.root, "programs", "npm"), `#!/bin/sh\necho "$*" >> '${calls}'\n${script}\n`);
  world.env.PATH = join(world.root, "programs") + delimiter + world.env.PATH;
  return () => readFileSync(calls, "utf8").split("\n").slice(0, -1);
}

describe.runIf(process.platform === "linux")("on an old Node", () => {
  const keptNodeOf = (world) => join(world.home, ".local", "share", "codex-bridge-node", "node");

  /** An installed copy, which has no Node of its own as a clone may. Gives a script that starts it as Node 20. */
  function installOnOldNode(world) {
    const folder = join(world.root, "installed");
    cpSync(inProject("bin"), join(folder, "bin"), { recursive: true });
    symlinkSync(inProject("dist"), join(folder, "dist"));
    const launcher = JSON.stringify(join(folder, "bin", "codex-bridge"));
    const asNode20 = `Object.defineProperty(process.versions, "node", { value: "20.0.0" }); require(${launcher});`;
    return world.file("old-node.cjs", asNode20);
  }

  function offerNode(world, program, integrity = BUILD.integrity) {
    const download = join(world.root, "download");
    writeProgram(join(download, "node_modules", BUILD.name, "bin", "node"), program);
    const lock = { packages: { [`node_modules/${BUILD.name}`]: { integrity } } };
    writeFileSync(join(download, "package-lock.json"), JSON.stringify(lock));
    return scriptNpm(world, `cp -R '${download}/.' .`);
  }

  test("the launcher says so and runs a new one, which dies with it", async ({ world }) => {
    offerNode(world, RECENT_NODE);
    const bridge = await world.start({ script: installOnOldNode(world) });
    expect((await bridge.prompt(await bridge.newSession(), "Hello")).text).toBe(answerTo("Hello"));
    expect(bridge.stderr).toContain("Node 20.0.0 is not supported");
    const family = descendantsOf(bridge.child.pid);
    // Node closes a dead child's stdin, which would end the bridge anyway. Other clients do not.
    bridge.child.stdin.destroy = () => {};
    await bridge.kill();
    await until(() => !family.some((pid) => isProcessRunning(pid)));
  });

  test.for([
    ["too old", OLD_NODE],
    ["broken", "\0\0"],
  ])("a kept Node that is %s is replaced, once, with no install script", async ([, kept], { world }) => {
    const script = installOnOldNode(world);
    writeProgram(keptNodeOf(world), kept);
    const listCalls = offerNode(world, RECENT_NODE);
    expect((await run(world, process.execPath, [script, "--version"])).stdout).toBe(version);
    expect((await run(world, process.execPath, [script, "--version"])).stdout).toBe(version);
    expect(listCalls()).toEqual([expect.stringContaining("--ignore-scripts")]);
  });

  test.for([
    ["does not run on this machine", OLD_NODE, BUILD?.integrity],
    ["does not have the checksum", RECENT_NODE, "sha512-another"],
  ])("a fetched Node that %s is not kept", async ([reason, program, integrity], { world }) => {
    offerNode(world, program, integrity);
    const { exitCode, stderr } = await run(world, process.execPath, [installOnOldNode(world), "--version"]);
    expect([exitCode, stderr, existsSync(keptNodeOf(world))]).toEqual([1, expect.stringContaining(reason), false]);
  });
});

describe.skipIf(process.platform === "win32")("lasting paths", () => {
  function copyNodeTo(world, folder) {
    const node = join(world.root, folder, "bin", "node");
    mkdirSync(dirname(node), { recursive: true });
    copyFileSync(process.execPath, node);
    return node;
  }

  async function setUpWith(world, node) {
    return JSON.parse((await run(world, node, [BRIDGE, "setup", "zed", "--json"])).stdout);
  }

  test("what setup prints still starts once nvm has deleted that Node", async ({ world }) => {
    const { command, args } = await setUpWith(world, copyNodeTo(world, ".nvm/versions/node/v24.1.0"));
    rmSync(join(world.root, ".nvm"), { recursive: true });
    expect((await run(world, command, [...args, "--version"])).stdout).toBe(version);
  });

  test("setup names the link that Homebrew keeps to its Node", async ({ world }) => {
    const node = copyNodeTo(world, "Cellar/node@24/24.1.0_1");
    mkdirSync(join(world.root, "opt"));
    symlinkSync(dirname(dirname(node)), join(world.root, "opt", "node@24"));
    expect((await setUpWith(world, node)).command).toBe(join(world.root, "opt", "node@24", "bin", "node"));
  });

  test.for([
    { usual: "usr", target: "usr", installs: 1 },
    { usual: ".nvm/versions/node/v24.1.0", target: "home/.local", installs: 2 },
  ])("with npm's folder at $usual, install puts the bridge in $target", async (expected, { world }) => {
    const command = join(world.root, expected.target, "bin", "codex-bridge");
    writeProgram(command, "#!/bin/sh\n");
    mkdirSync(join(world.root, expected.usual), { recursive: true });
    const listCalls = scriptNpm(world, `if [ "$1" = prefix ]; then echo '${join(world.root, expected.usual)}'; fi`);
    expect(await world.json("install")).toMatchObject({ version, command });
    const installs = listCalls().filter((call) => call.startsWith("install --global"));
    expect(installs).toHaveLength(expected.installs);
    expect(installs[0]).toMatch(new RegExp(`--prefix ${join(world.root, expected.target)} .*\\.tgz$`));
  });
});

test("npm start does nothing if npm has kept a flag such as --dry-run", async ({ world }) => {
  const { id } = world.seed(["The vault code is PELICAN."]);
  const start = (env) => run(world, process.execPath, [inProject("dist/app/npm-start.cjs"), "migrate", id], env);
  expect(await start({ npm_config_dry_run: "true" })).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining("kept --dry-run"),
  });
  expect((await world.json("status", id)).conversations[0].migration).toBeNull();
  expect((await start()).stdout).toContain("Migrated");
});
