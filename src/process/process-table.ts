import { readdirSync, readFileSync } from "node:fs";
import { realSystem, runPowerShell, type System } from "./system.ts";

/**
 * One running process. `group` is absent on Windows, `session` is known only on Linux, and `createdAt` only on Windows.
 */
export type ProcessEntry = { pid: number; parent: number; group?: number; session?: number; createdAt?: number };

const WINDOWS_TABLE_SCRIPT = `Get-CimInstance Win32_Process | Where-Object CreationDate | ForEach-Object {
  '{0} {1} {2}' -f $_.ProcessId, $_.ParentProcessId, ([DateTimeOffset]$_.CreationDate).ToUnixTimeMilliseconds() }`;

function readProcEntry(pid: number): ProcessEntry | undefined {
  try {
    const stat = readFileSync(`/proc/${pid}/stat`, "latin1");
    const [state, parent, group, session] = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
    return state === "Z" ? undefined : { pid, parent: Number(parent), group: Number(group), session: Number(session) };
  } catch {
    return undefined;
  }
}

export function listLinuxPids(): string[] {
  return readdirSync("/proc").filter((name) => /^\d+$/.test(name));
}

export function listLinuxProcesses(): ProcessEntry[] {
  return listLinuxPids().flatMap((pid) => readProcEntry(Number(pid)) ?? []);
}

/** Parses lines of three numbers: a process's id, its parent's id, and the field that `third` names. */
function parseProcessTable(table: string, third: "group" | "createdAt"): ProcessEntry[] {
  return [...table.matchAll(/^\s*(\d+)\s+(\d+)\s+(\d+)\s*$/gm)].map(([, pid, parent, value]) => ({
    pid: Number(pid),
    parent: Number(parent),
    [third]: Number(value),
  }));
}

/** Lists all running processes. The list is empty if the system does not give one. */
export async function listProcesses(system: System): Promise<ProcessEntry[]> {
  try {
    if (system.platform === "linux") return listLinuxProcesses();
    if (system.platform === "win32")
      return parseProcessTable(await runPowerShell(system, WINDOWS_TABLE_SCRIPT), "createdAt");
    return parseProcessTable(await system.run("/bin/ps", ["-A", "-o", "pid=,ppid=,pgid="]), "group");
  } catch {
    return [];
  }
}

/**
 * The `roots` and all their descendants. By default, the members of any process group or session that one of these
 * leads count too, which finds a command whose parent has exited: Codex gives each command a group of its own.
 */
export function collectProcessFamily(
  roots: number[],
  processes: ProcessEntry[],
  by: "descent" | "descent or group" = "descent or group",
): number[] {
  const family = new Set<number | undefined>(roots);
  let sizeBefore = 0;
  while (family.size !== sizeBefore) {
    sizeBefore = family.size;
    for (const { pid, parent, group, session } of processes) {
      const isLedByMember = family.has(group) || family.has(session);
      if (family.has(parent) || (by !== "descent" && isLedByMember)) family.add(pid);
    }
  }
  return [...family] as number[];
}

export function isProcessRunning(pid: number, system: System = realSystem()): boolean {
  return system.platform === "linux" ? readProcEntry(pid) !== undefined : system.signal(pid, 0);
}
