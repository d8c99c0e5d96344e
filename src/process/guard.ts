import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { entryPoint } from "./entry-points.ts";

// The shell idles at next to no cost. Its input ends when the bridge does, however that happened.
const SCRIPT = 'while read -r line; do last=$line; done; [ "$last" = released ] || exec "$0" "$@" "$last"';

export type Guard = {
  /** The child is past the start-up that must not be interrupted. */
  started(): void;
  release(): void;
};

function descriptorOf(pipe: unknown): number {
  // Handing over the stream itself would make Node stop reading it here.
  return (pipe as { _handle: { fd: number } })._handle.fd;
}

/**
 * Ends the child's family if the bridge is killed. The guard also holds the child's pipes, so the child notices
 * nothing until the reaper has seen its descendants. On Windows, Node's job object already does this work.
 */
export function guardChild(
  child: ChildProcessWithoutNullStreams,
  graceMs: number,
  startupProbe = "",
): Guard | undefined {
  if (process.platform === "win32" || child.pid === undefined) return undefined;
  const reaper = [process.execPath, entryPoint("reaper"), String(child.pid), String(graceMs), startupProbe];
  const guard = spawn("/bin/sh", ["-c", SCRIPT, ...reaper], {
    detached: true,
    stdio: ["pipe", "ignore", "ignore", descriptorOf(child.stdin), descriptorOf(child.stdout)],
  });
  guard.on("error", () => {}).unref();
  guard.stdin?.on("error", () => {});
  return { started: () => guard.stdin?.write("started\n"), release: () => guard.stdin?.end("released\n") };
}
