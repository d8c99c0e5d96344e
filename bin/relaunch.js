const { execFileSync, spawn } = require("node:child_process");
const { existsSync, readFileSync, writeFileSync } = require("node:fs");
const { join } = require("node:path");

const PINNED_NODE = "24.24.0";
const RELAUNCHED = "CODEX_BRIDGE_RELAUNCHED";
const packageRoot = join(__dirname, "..");
const rememberedPath = join(packageRoot, "dist", "node-path");

function findPinnedNode() {
  const inCheckout = join(
    packageRoot,
    "node_modules",
    "node",
    "bin",
    process.platform === "win32" ? "node.exe" : "node",
  );
  const remembered = existsSync(rememberedPath) ? readFileSync(rememberedPath, "utf8") : "";
  const known = [inCheckout, remembered].find((path) => existsSync(path));
  if (known) return known;
  // From the package's folder: in the user's, npx would obey a stranger's .npmrc and node_modules.
  const options = {
    cwd: packageRoot,
    encoding: "utf8",
    stdio: ["ignore", "pipe", "inherit"],
    shell: process.platform === "win32",
  };
  const path = execFileSync("npx", ["--yes", `node@${PINNED_NODE}`, "-p", "process.execPath"], options).trim();
  try {
    writeFileSync(rememberedPath, path);
  } catch {
    // The installation is read-only, so npx is asked again next time.
  }
  return path;
}

function giveUp(reason) {
  console.error(`codex-bridge: Node ${PINNED_NODE} could not be started (${reason}). Install Node 22.15 or later.`);
  process.exit(1);
}

/** Runs `script` again under the pinned Node, with the same arguments, streams and PATH. */
exports.relaunch = (script) => {
  if (process.env[RELAUNCHED]) giveUp(`npx gave ${process.version}`);
  const current = process.versions.bun ? "Bun" : `Node ${process.versions.node}`;
  console.error(
    `codex-bridge: ${current} is not supported (22.15 or later is), so Node ${PINNED_NODE} runs the bridge.`,
  );
  let child;
  try {
    const options = { stdio: ["inherit", "inherit", "inherit", "pipe"], env: { ...process.env, [RELAUNCHED]: "1" } };
    child = spawn(findPinnedNode(), [script, ...process.argv.slice(2)], options);
  } catch (error) {
    giveUp(error.message);
  }
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => child.kill(signal));
  child.on("error", (error) => giveUp(error.message));
  child.on("exit", (code) => process.exit(code === null ? 1 : code));
};

/** A client that kills the launcher means to kill the bridge. The extra pipe closes when the launcher dies. */
exports.followLauncher = () => {
  if (!process.env[RELAUNCHED]) return;
  delete process.env[RELAUNCHED];
  const { Socket } = require("node:net");
  const lifeline = new Socket({ fd: 3, readable: true, writable: false });
  lifeline.on("error", () => {}).on("close", () => process.kill(process.pid, "SIGKILL"));
  lifeline.resume().unref();
};
