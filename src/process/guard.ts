import { type ChildProcess, type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import type { Ending } from "./end-family.ts";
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

/** It also holds the child's pipes, so the child notices nothing until the reaper has seen its descendants. */
function startShellGuard(child: ChildProcessWithoutNullStreams, graceMs: number, startupProbe: string): ChildProcess {
  const reaper = [process.execPath, entryPoint("reaper"), String(child.pid), String(graceMs), startupProbe];
  return spawn("/bin/sh", ["-c", SCRIPT, ...reaper], {
    detached: true,
    stdio: ["pipe", "ignore", "ignore", descriptorOf(child.stdin), descriptorOf(child.stdout)],
  });
}

/** Being detached keeps it out of the job object that ends with the bridge. */
function startWindowsGuard({ pid, createdAt }: Ending["root"]): ChildProcess {
  return spawn(process.execPath, [entryPoint("windows-guard"), String(pid), String(createdAt)], {
    detached: true,
    windowsHide: true,
    stdio: ["pipe", "ignore", "ignore"],
  });
}

/** Ends the child's family if the bridge is killed. */
export function guardChild(
  platform: NodeJS.Platform,
  child: ChildProcessWithoutNullStreams,
  { root, graceMs, runsCommands }: Ending,
  startupProbe = "",
): Guard | undefined {
  const isWindows = platform === "win32";
  if (isWindows && !runsCommands) return undefined;
  const guard = isWindows ? startWindowsGuard(root) : startShellGuard(child, graceMs, startupProbe);
  guard.on("error", () => {}).unref();
  guard.stdin?.on("error", () => {});
  return { started: () => guard.stdin?.write("started\n"), release: () => guard.stdin?.end("released\n") };
}
