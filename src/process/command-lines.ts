import { readFileSync } from "node:fs";
import { listLinuxPids } from "./process-table.ts";
import { runPowerShell, type System } from "./system.ts";

function readLinuxCommandLine(pid: string): string[] {
  try {
    return [readFileSync(`/proc/${pid}/cmdline`, "utf8").replaceAll("\0", " ")];
  } catch {
    // The process has just exited.
    return [];
  }
}

/** Lists the command line of every running process. Throws if the system does not list them. */
export async function listCommandLines(system: System): Promise<string[]> {
  if (system.platform === "linux") return listLinuxPids().flatMap(readLinuxCommandLine);
  const printed =
    system.platform === "win32"
      ? await runPowerShell(system, "(Get-CimInstance Win32_Process).CommandLine")
      : await system.run("/bin/ps", ["-Aww", "-o", "command="]);
  if (printed.trim() === "") throw new Error("the system does not list its running programs");
  return printed.trim().split(/\r?\n/);
}
