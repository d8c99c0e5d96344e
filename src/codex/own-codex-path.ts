// Where the Codex is that the user has installed.
import { delimiter, dirname, isAbsolute, resolve } from "node:path";
import which from "which";

/** npm puts these on the PATH while it runs a script. They hold a project's programs, not the user's. */
const PROJECT_PROGRAMS = /node_modules[/\\]\.bin[/\\]?$/;

export function findOwnCodexPath(env: NodeJS.ProcessEnv): string | undefined {
  const [, searchPath = ""] = Object.entries(env).find(([name]) => name.toUpperCase() === "PATH") ?? [];
  const folders = searchPath.split(delimiter).filter((folder) => isAbsolute(folder) && !PROJECT_PROGRAMS.test(folder));
  const found = which.sync("codex", { path: folders.join(delimiter), all: true, nothrow: true }) ?? [];
  // On Windows the search begins in the current folder, which may be anyone's project.
  return found.find((path) => folders.some((folder) => resolve(folder) === dirname(path)));
}
