// The Codex that the user has installed. Apps run it, and it is updated more often than the bridge's.
import { delimiter, dirname, isAbsolute, resolve } from "node:path";
import which from "which";
import { codexVersion, type FoundCodex, isOlder } from "./codex-command.ts";
import { currentCodexPath, type Programs } from "./locate.ts";

/** npm puts these on the PATH while it runs a script. They hold a project's programs, not the user's. */
const PROJECT_PROGRAMS = /node_modules[/\\]\.bin[/\\]?$/;

export function findOwnCodexPath(env: NodeJS.ProcessEnv): string | undefined {
  const [, searchPath = ""] = Object.entries(env).find(([name]) => name.toUpperCase() === "PATH") ?? [];
  const folders = searchPath.split(delimiter).filter((folder) => isAbsolute(folder) && !PROJECT_PROGRAMS.test(folder));
  const found = which.sync("codex", { path: folders.join(delimiter), all: true, nothrow: true }) ?? [];
  // On Windows the search begins in the current folder, which may be anyone's project.
  return found.find((path) => folders.some((folder) => resolve(folder) === dirname(path)));
}

/** Undefined if there is none that runs. */
export async function findOwnCodex(env: NodeJS.ProcessEnv): Promise<FoundCodex | undefined> {
  const path = findOwnCodexPath(env);
  if (path === undefined) return undefined;
  return codexVersion(path, env).then(
    (version) => ({ path, version }),
    () => undefined,
  );
}

/** The user's own Codex, if it is at least as new as the bundled one, and `CODEX_PATH` has not chosen another. */
export async function findOwnCodexAsNew(programs: Programs): Promise<string | undefined> {
  const { env } = programs;
  const own = env.CODEX_PATH ? undefined : await findOwnCodex(env);
  if (!own) return undefined;
  return isOlder(own.version, await codexVersion(currentCodexPath(programs), env)) ? undefined : own.path;
}
