import { collectProcessFamily, isProcessRunning, listProcesses } from "../../process/process-table.ts";
import type { System } from "../../process/system.ts";
import { type HolderScan, type RolloutPathLookup, UNKNOWN_PROCESS } from "./holder-scan.ts";
import { scanHoldersOnLinux } from "./linux.ts";
import { scanHoldersOnMacOs } from "./macos.ts";
import { scanHoldersOnWindows } from "./windows.ts";

export type RolloutHolders = Pick<HolderScan, "isComplete"> & {
  /** For each thread that a process may still write to, the ids of those processes. */
  pids: Map<string, number[]>;
};

async function scanHoldersOnPlatform(
  system: System,
  codexHome: string,
  findPath: RolloutPathLookup,
): Promise<HolderScan> {
  try {
    if (system.platform === "linux") return scanHoldersOnLinux(codexHome, findPath);
    return system.platform === "win32" ? scanHoldersOnWindows(codexHome) : await scanHoldersOnMacOs(system);
  } catch {
    return { holds: [], isComplete: false };
  }
}

/** Finds the processes that may write to each rollout. This takes no lock, so it never makes Codex fail to get one. */
export async function findHolders(
  system: System,
  codexHome: string,
  findPath: RolloutPathLookup,
): Promise<RolloutHolders> {
  const { holds, isComplete } = await scanHoldersOnPlatform(system, codexHome, findPath);
  const pids: RolloutHolders["pids"] = new Map();
  for (const { threadId, pid } of holds) pids.set(threadId, [...new Set([...(pids.get(threadId) ?? []), pid])]);
  return { pids, isComplete };
}

/** Finds the holders as `findHolders` does, but leaves out the process `ownPid` and its descendants. */
export async function findOtherHolders(
  system: System,
  codexHome: string,
  findPath: RolloutPathLookup,
  ownPid: number,
): Promise<RolloutHolders> {
  const { pids, isComplete } = await findHolders(system, codexHome, findPath);
  const isAnyKnown = [...pids.values()].flat().some((pid) => pid !== UNKNOWN_PROCESS);
  const processes = isAnyKnown ? await listProcesses(system) : [];
  const own = new Set(collectProcessFamily([ownPid], processes, "descent"));
  // A child that Codex has just forked holds its files for a moment, and may be gone before the processes are listed.
  const isOther = (pid: number): boolean => pid === UNKNOWN_PROCESS || (!own.has(pid) && isProcessRunning(pid, system));
  const others = [...pids].map(([threadId, all]) => [threadId, all.filter(isOther)] as const);
  return { pids: new Map(others.filter(([, remaining]) => remaining.length > 0)), isComplete };
}
