const { spawn } = require("node:child_process");

const RELAUNCHED = "CODEX_BRIDGE_RELAUNCHED";

function giveUp(error) {
  console.error(`codex-bridge: a newer Node could not be started: ${error.message}. Install Node 22.15 or later.`);
  process.exit(1);
}

/** Lets a child stand in for this process: it is given this one's signals, and this one exits with its status. */
function handOverTo(child) {
  for (const signal of ["SIGTERM", "SIGHUP"]) process.on(signal, () => child.kill(signal));
  // A terminal sends Ctrl-C to the child too, and a second one would tell it to stop at once.
  const hasTerminal = [0, 1, 2].some(require("node:tty").isatty);
  process.on("SIGINT", () => hasTerminal || child.kill("SIGINT"));
  child.on("error", giveUp);
  child.on("exit", (code) => process.exit(code === null ? 1 : code));
}

/** Runs `script` again under the bridge's own Node, with the same arguments, streams and PATH. */
function relaunch(script) {
  const current = process.versions.bun ? "Bun" : `Node ${process.versions.node}`;
  if (process.env[RELAUNCHED]) giveUp(new Error(`it turned out to be ${current}`));
  console.error(`codex-bridge: ${current} is not supported (22.15 or later is), so the bridge runs its own Node.`);
  try {
    const node = require("./own-node.js").findOrFetchNode();
    const options = { stdio: ["inherit", "inherit", "inherit", "pipe"], env: { ...process.env, [RELAUNCHED]: "1" } };
    handOverTo(spawn(node, [script, ...process.argv.slice(2)], options));
  } catch (error) {
    giveUp(error);
  }
}

/** A client that kills the launcher means to kill the bridge. The extra pipe closes when the launcher dies. */
function followLauncher() {
  if (!process.env[RELAUNCHED]) return;
  delete process.env[RELAUNCHED];
  const { Socket } = require("node:net");
  const lifeline = new Socket({ fd: 3, readable: true, writable: false });
  lifeline.on("error", () => {}).on("close", () => process.kill(process.pid, "SIGKILL"));
  lifeline.resume().unref();
}

module.exports = { followLauncher, handOverTo, relaunch };
