import { existsSync, readdirSync, readFileSync } from "node:fs";
import { setTimeout as delay } from "node:timers/promises";
import { collectProcessFamily, listLinuxProcesses } from "../../src/process/process-table.ts";

export const HAS_PROC = process.platform === "linux" && existsSync("/proc/self/stat");
const NEEDS_PROC = "Skipped: it needs /proc, which only Linux has.";

export function requireProc({ skip }) {
  if (HAS_PROC) return;
  // The default reporter shows what a test prints, but not why it skipped.
  console.warn(NEEDS_PROC);
  skip(NEEDS_PROC);
}

function procFile(pid, name) {
  try {
    return readFileSync(`/proc/${pid}/${name}`, "utf8");
  } catch {
    return "";
  }
}

function commandOf(pid) {
  return procFile(pid, "cmdline").replaceAll("\0", " ");
}

export function descendantsOf(pid) {
  return collectProcessFamily([pid], listLinuxProcesses(), "descent").filter((other) => other !== pid);
}

/** The descendants whose command line matches. Guards are left out: theirs only quotes a child's id. */
export function childrenLike(pid, pattern) {
  return descendantsOf(pid).filter((child) => pattern.test(commandOf(child)) && !commandOf(child).includes("reaper"));
}

/** Every live process that was started, however indirectly, with this home. */
export function processesOfHome(home) {
  return listLinuxProcesses()
    .map(({ pid }) => pid)
    .filter((pid) => procFile(pid, "environ").split("\0").includes(`HOME=${home}`));
}

export function memoryMib(pid, field = "VmRSS") {
  return Number(new RegExp(`${field}:\\s*(\\d+)`).exec(procFile(pid, "status"))?.[1]) / 1024;
}

export function cpuTicks(pid) {
  const fields = procFile(pid, "stat").split(") ")[1].split(" ");
  return Number(fields[11]) + Number(fields[12]);
}

export function watchCount(pid) {
  return readdirSync(`/proc/${pid}/fdinfo`).flatMap((fd) => procFile(pid, `fdinfo/${fd}`).match(/^inotify wd/gm) ?? [])
    .length;
}

/** For what has no event to wait on, such as the exit of a process that is not our child. */
export async function until(condition, limitMs = 30_000, everyMs = 10) {
  for (const deadline = Date.now() + limitMs; Date.now() < deadline; await delay(everyMs)) {
    const value = await condition();
    if (value) return value;
  }
  throw new Error(`This never came true: ${condition}`);
}

/** A bridge that has exited can leave a process to finish its work. Without /proc, that cannot be waited for. */
export async function untilNoProcessOf(home, limitMs) {
  if (HAS_PROC) await until(() => processesOfHome(home).length === 0, limitMs, 25);
}
