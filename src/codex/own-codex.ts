// Finds the user's own Codex, the one on their PATH. Apps run that one, and it is updated more often than the bridge's.

import { findUserProgram } from "../process/user-programs.ts";
import { codexVersion, type FoundCodex, isOlder } from "./codex-command.ts";
import { currentCodexPath, type Programs } from "./locate.ts";

/** Undefined if there is no Codex on the PATH, or if it does not run. */
export async function findOwnCodex(env: NodeJS.ProcessEnv): Promise<FoundCodex | undefined> {
  const path = findUserProgram("codex", env);
  if (path === undefined) return undefined;
  return codexVersion(path, env).then(
    (version) => ({ path, version }),
    () => undefined,
  );
}

/** The path of the user's own Codex, if it is at least as new as the bundled one and `CODEX_PATH` is not set. */
export async function findOwnCodexAsNew(programs: Programs): Promise<string | undefined> {
  const { env } = programs;
  const own = env.CODEX_PATH ? undefined : await findOwnCodex(env);
  if (!own) return undefined;
  return isOlder(own.version, await codexVersion(currentCodexPath(programs), env)) ? undefined : own.path;
}
