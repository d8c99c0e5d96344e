// Usage: node scripts/run.js TASK [WORD...]. Each task installs and builds what it needs, so each is one command in any shell.
import { spawn } from "node:child_process";
import { delimiter, dirname, join } from "node:path";
import { IS_CLONE } from "../bin/own-node.js";
import { handOverTo } from "../bin/relaunch.js";
import { build, buildIfChanged, install, installOldCodexVersions, ROOT } from "./clone.js";
import { findRecentNode } from "./dependencies.js";

const VITEST = "node_modules/vitest/vitest.mjs";
const [task, ...words] = process.argv.slice(2);

/** For the user's own commands, which run where they were typed. */
function runBridge() {
  const args = [join(ROOT, "dist", "app", "npm-start.cjs"), ...words];
  handOverTo(spawn(findRecentNode(), args, { cwd: process.env.INIT_CWD, stdio: "inherit" }));
}

/** For tests and benchmarks, whose own scripts find `node` on the PATH. */
function runTool(...args) {
  const node = findRecentNode();
  process.env.PATH = `${dirname(node)}${delimiter}${process.env.PATH}`;
  handOverTo(spawn(node, [...args, ...words], { cwd: ROOT, stdio: "inherit" }));
}

/** `npm ci` makes a clone ready to run offline. `npm pack` runs `prepare` too, and needs no Node of its own. */
function fetchNodeAfterInstall() {
  if (["ci", "install"].includes(process.env.npm_command)) findRecentNode();
}

const TASKS = {
  // npm also runs this in an installed copy, when that is packed or linked.
  prepare: IS_CLONE ? [install, buildIfChanged, fetchNodeAfterInstall] : [],
  build: [install, build],
  start: [install, buildIfChanged, runBridge],
  test: [install, installOldCodexVersions, buildIfChanged, () => runTool(VITEST, "run")],
  "test:unit": [install, () => runTool(VITEST, "run", "--exclude", "test/e2e/**")],
  bench: [install, installOldCodexVersions, buildIfChanged, () => runTool("bench/main.ts")],
  soak: [install, installOldCodexVersions, buildIfChanged, () => runTool("bench/soak.ts")],
};

try {
  for (const step of TASKS[task]) step();
} catch (error) {
  console.error(`Error: ${error.message}`);
  process.exitCode = 1;
}
