import { readdirSync, readFileSync } from "node:fs";
import { runPowerShell, type System, systemOf } from "./system.ts";

/** Windows has no `group`, only Linux tells the `session`, and only Windows needs `createdAt`. */
export type ProcessEntry = { pid: number; parent: number; group?: number; session?: number; createdAt?: number };

const WINDOWS_TABLE = `Get-CimInstance Win32_Process | Where-Object CreationDate | ForEach-Object {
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

export function linuxPids(): string[] {
  return readdirSync("/proc").filter((name) => /^\d+$/.test(name));
}

export function linuxProcesses(): ProcessEntry[] {
  return linuxPids().flatMap((pid) => readProcEntry(Number(pid)) ?? []);
}

/** Reads lines of three numbers: a process, its parent and one more. */
function parseTable(table: string, third: "group" | "createdAt"): ProcessEntry[] {
  return [...table.matchAll(/^\s*(\d+)\s+(\d+)\s+(\d+)\s*$/gm)].map(([, pid, parent, value]) => ({
    pid: Number(pid),
    parent: Number(parent),
    [third]: Number(value),
  }));
}

/** Empty if the system does not tell. */
export async function listProcesses(system: System): Promise<ProcessEntry[]> {
  try {
    if (system.platform === "linux") return linuxProcesses();
    if (system.platform === "win32") return parseTable(await runPowerShell(system, WINDOWS_TABLE), "createdAt");
    return parseTable(await system.run("/bin/ps", ["-A", "-o", "pid=,ppid=,pgid="]), "group");
  } catch {
    return [];
  }
}

/** The roots, the groups and sessions that they lead, and all that descends from those. Codex gives each command a group. */
export function familyOf(
  roots: number[],
  processes: ProcessEntry[],
  by: "descent" | "descent or group" = "descent or group",
): number[] {
  const family = new Set<number | undefined>(roots);
  for (let size = 0; size !== family.size; ) {
    size = family.size;
    for (const { pid, parent, group, session } of processes) {
      const isLedByOne = family.has(group) || family.has(session);
      if (family.has(parent) || (by !== "descent" && isLedByOne)) family.add(pid);
    }
  }
  return [...family] as number[];
}

export function isRunning(pid: number, system: System = systemOf()): boolean {
  return system.platform === "linux" ? readProcEntry(pid) !== undefined : system.signal(pid, 0);
}
