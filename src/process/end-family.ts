import { setTimeout as delay } from "node:timers/promises";
import { collectProcessFamily, isProcessRunning, listProcesses } from "./process-table.ts";
import type { System } from "./system.ts";
import { type FamilyMember, filterRunningMembers, killFamilyMembers, withDescendants } from "./windows-family.ts";

export const STOP_GRACE_MS = 1000;
const POLL_MS = 5;

/** How to end a family, which is a `root` process with all that it has started. */
export type FamilyEnding = {
  root: FamilyMember;
  closeInput: () => void;
  /** How long the root may take to exit by itself once its input is closed. */
  graceMs: number;
  /**
   * Whether the root may have started the user's commands. Only then is its family listed on Windows, where listing the
   * processes takes about a second.
   */
  runsCommands: boolean;
};

async function waitForExit(system: System, pids: number[], limitMs: number): Promise<void> {
  const deadline = Date.now() + limitMs;
  while (pids.some((pid) => isProcessRunning(pid, system)) && Date.now() < deadline) await delay(POLL_MS);
}

/** Windows has no TERM, so whatever has not exited after the grace period is killed at once. */
async function endOnWindows(system: System, { root, closeInput, graceMs, runsCommands }: FamilyEnding): Promise<void> {
  const family = runsCommands ? withDescendants([root], await listProcesses(system)) : [];
  closeInput();
  await waitForExit(system, [root.pid], Math.max(graceMs, STOP_GRACE_MS));
  if (isProcessRunning(root.pid, system)) {
    const endRootAlone = (): boolean => system.signal(root.pid, "SIGKILL");
    await system.run("taskkill.exe", ["/pid", String(root.pid), "/T", "/F"]).catch(endRootAlone);
  }
  if (filterRunningMembers(system, family).length > 0) await killFamilyMembers(system, family);
}

async function endBySignals(system: System, { root: { pid: root }, closeInput, graceMs }: FamilyEnding): Promise<void> {
  const isAlive = (pid: number): boolean => isProcessRunning(pid, system);
  let family = collectProcessFamily([root], await listProcesses(system));
  closeInput();
  await waitForExit(system, [root], graceMs);
  for (const name of ["SIGTERM", "SIGKILL"] as const) {
    // The family is listed again even if all of it has exited, since a member may have started another on its way out.
    family = collectProcessFamily([root, ...family.filter(isAlive)], await listProcesses(system)).filter(isAlive);
    if (family.length === 0) return;
    for (const pid of family) system.signal(pid, name);
    await waitForExit(system, family, STOP_GRACE_MS);
  }
}

/**
 * Ends a process and all that it started: closes its input, then sends TERM, then KILL. The family is listed first,
 * because a descendant cannot be traced once its parent has exited.
 */
export function endProcessFamily(system: System, ending: FamilyEnding): Promise<void> {
  return system.platform === "win32" ? endOnWindows(system, ending) : endBySignals(system, ending);
}
