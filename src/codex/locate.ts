// Finds codex-acp, today's Codex and the legacy runtime: the ones that the user has named, or else the bundled ones.
import { existsSync, readdirSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import type { SpawnCommand } from "../process/child.ts";
import { entryPointPath } from "../process/entry-points.ts";

/**
 * Makes codex-acp start sooner. It builds its schemas as it loads, for which V8 would grow its young generation this
 * far anyway, but step by step.
 */
const LARGE_YOUNG_GENERATION = "--min-semi-space-size=8";

/** The user's choice of the programs that the bridge starts. An undefined path means the bundled program. */
export type Programs = {
  acpPath: string | undefined;
  legacyCodexPath: string | undefined;
  env: NodeJS.ProcessEnv;
};

export type ProgramLaunch = { command: SpawnCommand; env: NodeJS.ProcessEnv };

/** The command that runs `path`. A script runs under the bridge's own Node, as the one on PATH may be old or absent. */
export function toSpawnCommand(path: string, args: string[]): SpawnCommand {
  return /\.[cm]?js$/.test(path) ? { file: process.execPath, args: [path, ...args] } : { file: path, args };
}

/** Finds the native binary behind an `@openai/codex` package, which starts sooner than the package's Node wrapper. */
function findCodexInPackage(packageName: string, resolveFrom: string): string {
  const manifest = createRequire(resolveFrom).resolve(`${packageName}/package.json`);
  try {
    const platformPackage = `@openai/codex-${process.platform}-${process.arch}/package.json`;
    const vendor = join(dirname(createRequire(manifest).resolve(platformPackage)), "vendor");
    const name = process.platform === "win32" ? "codex.exe" : "codex";
    const binary = readdirSync(vendor)
      .map((target) => join(vendor, target, "bin", name))
      .find((path) => existsSync(path));
    if (binary) return binary;
  } catch {
    // The wrapper explains a missing platform package better than we could.
  }
  return join(dirname(manifest), "bin", "codex.js");
}

function findBundledAcp(): string {
  return createRequire(import.meta.url).resolve("@agentclientprotocol/codex-acp/dist/index.js");
}

/** The Codex that codex-acp runs. */
export function currentCodexPath({ env }: Programs): string {
  return env.CODEX_PATH || findCodexInPackage("@openai/codex", findBundledAcp());
}

export function legacyCodexPath(programs: Programs): string {
  return programs.legacyCodexPath ?? findCodexInPackage("codex-legacy", import.meta.url);
}

export function prepareAcpLaunch(programs: Programs, args: string[] = []): ProgramLaunch {
  if (programs.acpPath) return { command: toSpawnCommand(programs.acpPath, args), env: programs.env };
  const command = {
    file: process.execPath,
    args: [LARGE_YOUNG_GENERATION, entryPointPath("cached-start"), findBundledAcp(), ...args],
  };
  return { command, env: { ...programs.env, CODEX_PATH: currentCodexPath(programs) } };
}
