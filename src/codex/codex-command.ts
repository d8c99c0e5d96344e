// Runs Codex's short commands, such as `codex --version`.
import { execa } from "execa";
import { type ProgramLaunch, toSpawnCommand } from "./locate.ts";

const STARTUP_WARNING = /^WARNING: .*\n/gm;
const VERSION_WAIT_MS = 20_000;

export type CodexVersion = [major: number, minor: number, patch: number];

export type FoundCodex = { path: string; version: CodexVersion };

export function isOlderVersion(version: CodexVersion, than: CodexVersion): boolean {
  const firstDifference = version.map((part, index) => part - (than[index] as number)).find(Boolean);
  return (firstDifference ?? 0) < 0;
}

/** Runs a short command and returns what it printed. If the command fails, the error has the command's own message. */
export async function runForOutput({ command, env }: ProgramLaunch, timeout?: number): Promise<string> {
  const result = await execa(command.file, command.args, {
    env,
    extendEnv: false,
    stdin: "ignore",
    reject: false,
    timeout,
  });
  if (result.failed) {
    throw new Error(
      result.stderr?.replace(STARTUP_WARNING, "") || result.stdout || result.originalMessage || result.shortMessage,
    );
  }
  return result.stdout;
}

/**
 * Runs a command of Codex's. There is no time limit by default, because the command may be Codex's first start, which
 * indexes every rollout and must not be interrupted.
 */
export function runCodex(path: string, args: string[], env: NodeJS.ProcessEnv, timeout?: number): Promise<string> {
  return runForOutput({ command: toSpawnCommand(path, args), env }, timeout);
}

export async function askCodexVersion(path: string, env: NodeJS.ProcessEnv): Promise<CodexVersion> {
  const [, major, minor, patch] =
    /(\d+)\.(\d+)\.(\d+)/.exec(await runCodex(path, ["--version"], env, VERSION_WAIT_MS)) ?? [];
  if (major === undefined) throw new Error("it does not print a version");
  return [Number(major), Number(minor), Number(patch)];
}
