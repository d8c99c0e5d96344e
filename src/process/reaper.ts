// The reaper ends a child's family after the bridge has died. The child's guard starts it, with the child's stdin on
// descriptor 3 and its stdout on descriptor 4.
import { Socket } from "node:net";
import { endProcessFamily } from "./end-family.ts";
import { STARTUP_WAIT_MS } from "./startup-wait.ts";
import { realSystem } from "./system.ts";

const [pid, graceMs, startupProbe, lastLineToGuard] = process.argv.slice(2);
const input = new Socket({ fd: 3, readable: false, writable: true }).on("error", () => {});
const output = new Socket({ fd: 4, readable: true, writable: false }).on("error", () => {}).resume();

async function reap(): Promise<never> {
  if (startupProbe && lastLineToGuard !== "started") {
    input.write(`\n${startupProbe}\n`);
    await new Promise((resolve) => {
      output.once("data", resolve).once("close", resolve);
      setTimeout(resolve, STARTUP_WAIT_MS);
    });
  }
  await endProcessFamily(realSystem(), {
    root: { pid: Number(pid) },
    closeInput: () => input.end(),
    graceMs: Number(graceMs),
    runsCommands: true,
  });
  process.exit(0);
}

void reap();
