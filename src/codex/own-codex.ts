// Finds the user's own Codex, the one on their PATH. Apps run that one, and it is updated more often than the bridge's.

import { findUserProgram } from "../process/user-programs.ts";
import { askCodexVersion, type FoundCodex, isOlderVersion } from "./codex-command.ts";
import { currentCodexPath, type Programs } from "./locate.ts";

/** Undefined if there is no Codex on the PATH, or if it does not run. */
export async function findOwnCodex(env: NodeJS.ProcessEnv): Promise<FoundCodex | undefined> {
  const path = findUserProgram("codex", env);
  if (path === undefined) return undefined;
  return askCodexVersion(path, env).then(
    (version) => ({ path, version }),
    () => undefined,
  );
}

/** The path of the user's own Codex, if it is at least as new as the bundled one and `CODEX_PATH` is not set. */
export async function findOwnCodexUnlessOlder(programs: Programs): Promise<string | undefined> {
  const { env } = programs;
  const own = env.CODEX_PATH ? undefined : await findOwnCodex(env);
  if (!own) return undefined;
  return isOlderVersion(own.version, await askCodexVersion(currentCodexPath(programs), env)) ? undefined : own.path;
}
