// The Codex that the user has installed. Apps run it, and it is updated more often than the bridge's.

import { findUserProgram } from "../process/user-programs.ts";
import { codexVersion, type FoundCodex, isOlder } from "./codex-command.ts";
import { currentCodexPath, type Programs } from "./locate.ts";

/** Undefined if there is none that runs. */
export async function findOwnCodex(env: NodeJS.ProcessEnv): Promise<FoundCodex | undefined> {
  const path = findUserProgram("codex", env);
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
