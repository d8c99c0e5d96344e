// Loaded before codex-acp is started, so its two helper programs run without execa, whose import would delay that.
import { execFile, execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { setTimeout as delay } from "node:timers/promises";

/** Only Linux tells the `session`. */
export type ProcessEntry = { pid: number; parent: number; group: number; session?: number };

export const STOP_GRACE_MS = 1000;
const POLL_MS = 5;

function readProcEntry(pid: number): ProcessEntry | undefined {
  try {
    const stat = readFileSync(`/proc/${pid}/stat`, "latin1");
    const [state, parent, group, session] = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
    return state === "Z" ? undefined : { pid, parent: Number(parent), group: Number(group), session: Number(session) };
  } catch {
    return undefined;
  }
}

/** Reads lines of three numbers: process, parent and group. */
export function parseProcessTable(table: string): ProcessEntry[] {
  return [...table.matchAll(/^\s*(\d+)\s+(\d+)\s+(\d+)\s*$/gm)].map(([, pid, parent, group]) => ({
    pid: Number(pid),
    parent: Number(parent),
    group: Number(group),
  }));
}

/** The program that prints `parseProcessTable`'s input where there is no /proc. */
export function processTableCommand(platform: NodeJS.Platform): [string, string[]] {
  const windows = 'Get-CimInstance Win32_Process | ForEach-Object { "$($_.ProcessId) $($_.ParentProcessId) 0" }';
  return platform === "win32"
    ? ["powershell.exe", ["-NoProfile", "-NonInteractive", "-Command", windows]]
    : ["/bin/ps", ["-A", "-o", "pid=,ppid=,pgid="]];
}

export function listProcesses(): ProcessEntry[] {
  if (process.platform === "linux") {
    return readdirSync("/proc").flatMap((name) => (/^\d+$/.test(name) && readProcEntry(Number(name))) || []);
  }
  const [file, args] = processTableCommand(process.platform);
  return parseProcessTable(execFileSync(file, args, { encoding: "utf8", windowsHide: true }));
}

/** The roots, the groups and sessions that they lead, and all that descends from those. Codex gives each command a group. */
export function familyOf(
  roots: number[],
  processes: ProcessEntry[],
  by: "descent" | "descent or group" = "descent or group",
): number[] {
  const family = new Set(roots);
  for (let size = 0; size !== family.size; ) {
    size = family.size;
    for (const { pid, parent, group, session = group } of processes) {
      const isLedByOne = family.has(group) || family.has(session);
      if (family.has(parent) || (by !== "descent" && isLedByOne)) family.add(pid);
    }
  }
  return [...family];
}

function signal(pid: number, name: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(pid, name);
  } catch {
    return false;
  }
}

export function isRunning(pid: number): boolean {
  return process.platform === "linux" ? readProcEntry(pid) !== undefined : signal(pid, 0);
}

async function waitForExit(pids: number[], limitMs: number): Promise<void> {
  const deadline = Date.now() + limitMs;
  while (pids.some(isRunning) && Date.now() < deadline) await delay(POLL_MS);
}

/** Windows has no TERM, and reuses the parent ids in its table, so the tree is left to the system's own tool. */
async function endWindowsTree(root: number, closeInput: () => void, graceMs: number): Promise<void> {
  closeInput();
  await waitForExit([root], Math.max(graceMs, STOP_GRACE_MS));
  if (!isRunning(root)) return;
  await new Promise((done) =>
    execFile("taskkill.exe", ["/pid", String(root), "/T", "/F"], { windowsHide: true }, done),
  );
}

/** Ends a process and all it started: closes its input, then TERM, then KILL. */
export async function endFamily(root: number, closeInput: () => void, graceMs: number): Promise<void> {
  if (process.platform === "win32") return endWindowsTree(root, closeInput, graceMs);
  // Taken first, because a descendant cannot be traced once its parent has exited.
  let family = familyOf([root], listProcesses());
  closeInput();
  await waitForExit([root], graceMs);
  for (const name of ["SIGTERM", "SIGKILL"] as const) {
    // Listed again even if all have exited: one may have started another on its way out.
    family = familyOf([root, ...family.filter(isRunning)], listProcesses()).filter(isRunning);
    if (family.length === 0) return;
    for (const pid of family) signal(pid, name);
    await waitForExit(family, STOP_GRACE_MS);
  }
}
