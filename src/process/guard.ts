// A guard is a small process that waits beside a child, and ends the child's family if the bridge is killed.
import { type ChildProcess, type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import type { FamilyEnding } from "./end-family.ts";
import { entryPointPath } from "./entry-points.ts";

// The guard is a shell, because that idles at next to no cost. It reads lines until its input ends, which happens
// however the bridge dies. Unless the last line was "released", it then becomes the reaper and passes that line on.
const GUARD_SCRIPT = 'while read -r line; do last=$line; done; [ "$last" = released ] || exec "$0" "$@" "$last"';

export type ChildGuard = {
  /** Tells the guard that the child is past the start-up that must not be interrupted. */
  markStarted(): void;
  /** Lets the guard exit without doing anything, because the child has ended. */
  release(): void;
};

function descriptorOf(pipe: unknown): number {
  // The guard is given the bare descriptor, because handing over the stream would make Node stop reading it here.
  return (pipe as { _handle: { fd: number } })._handle.fd;
}

/**
 * The guard also holds the child's stdin and stdout open. The child therefore does not notice the bridge's death, and
 * exit, before the reaper has listed its descendants.
 */
function startShellGuard(child: ChildProcessWithoutNullStreams, graceMs: number, startupProbe: string): ChildProcess {
  const reaper = [process.execPath, entryPointPath("reaper"), String(child.pid), String(graceMs), startupProbe];
  return spawn("/bin/sh", ["-c", GUARD_SCRIPT, ...reaper], {
    detached: true,
    stdio: ["pipe", "ignore", "ignore", descriptorOf(child.stdin), descriptorOf(child.stdout)],
  });
}

/** The guard is detached so that it stays out of the job object, whose processes Windows ends with the bridge. */
function startWindowsGuard({ pid, createdAt }: FamilyEnding["root"]): ChildProcess {
  return spawn(process.execPath, [entryPointPath("windows-guard"), String(pid), String(createdAt)], {
    detached: true,
    windowsHide: true,
    stdio: ["pipe", "ignore", "ignore"],
  });
}

/** Starts a guard for a child. On Windows, the job object is enough for a child that runs no commands. */
export function startChildGuard(
  platform: NodeJS.Platform,
  child: ChildProcessWithoutNullStreams,
  { root, graceMs, runsCommands }: FamilyEnding,
  startupProbe = "",
): ChildGuard | undefined {
  const isWindows = platform === "win32";
  if (isWindows && !runsCommands) return undefined;
  const guard = isWindows ? startWindowsGuard(root) : startShellGuard(child, graceMs, startupProbe);
  guard.on("error", () => {}).unref();
  guard.stdin?.on("error", () => {});
  return { markStarted: () => guard.stdin?.write("started\n"), release: () => guard.stdin?.end("released\n") };
}
