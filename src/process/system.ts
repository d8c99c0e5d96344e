// This file is loaded before codex-acp is started, so it runs programs without execa, whose import would delay that.
import { execFile } from "node:child_process";

/** The operating system, as far as the bridge asks it about other processes. Tests replace it with a scripted one. */
export type System = {
  platform: NodeJS.Platform;
  /**
   * Gives what a program prints, whatever its exit code. Rejects if the program cannot be run, or does not end in time.
   */
  run(file: string, args: string[], limitMs?: number): Promise<string>;
  /** Sends a signal, and returns whether there was such a process. */
  signal(pid: number, name: NodeJS.Signals | 0): boolean;
};

const USUAL_LIMIT_MS = 20_000;
const HELPER_OPTIONS = { killSignal: "SIGKILL", maxBuffer: 2 ** 26, windowsHide: true } as const;

function runHelperProgram(file: string, args: string[], limitMs: number = USUAL_LIMIT_MS): Promise<string> {
  return new Promise((resolve, reject) => {
    const helper = execFile(file, args, { ...HELPER_OPTIONS, timeout: limitMs }, (error, stdout) => {
      const hasRunToItsEnd = !error || typeof error.code === "number";
      if (hasRunToItsEnd) resolve(stdout);
      else reject(error);
    });
    // PowerShell waits for the end of its input.
    helper.stdin?.end();
  });
}

function sendSignal(pid: number, name: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(pid, name);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "EPERM";
  }
}

export function realSystem(platform: NodeJS.Platform = process.platform): System {
  return { platform, run: runHelperProgram, signal: sendSignal };
}

export function runPowerShell(system: System, script: string): Promise<string> {
  return system.run("powershell.exe", ["-NoProfile", "-NonInteractive", "-Command", script]);
}
