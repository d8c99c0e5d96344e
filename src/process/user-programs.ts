// Finds the programs that the user has installed on their PATH.
import { delimiter, dirname, isAbsolute, resolve } from "node:path";
import which from "which";

/**
 * npm puts `node_modules/.bin` folders on the PATH while it runs a script. They hold a project's programs, not the
 * user's.
 */
const PROJECT_PROGRAMS = /node_modules[/\\]\.bin[/\\]?$/;

/** Lists every program of this name, in the order of the PATH. */
export function listUserPrograms(name: string, env: NodeJS.ProcessEnv): string[] {
  const [, searchPath = ""] = Object.entries(env).find(([variable]) => variable.toUpperCase() === "PATH") ?? [];
  const folders = searchPath.split(delimiter).filter((folder) => isAbsolute(folder) && !PROJECT_PROGRAMS.test(folder));
  const found = which.sync(name, { path: folders.join(delimiter), all: true, nothrow: true }) ?? [];
  // On Windows `which` also searches the current folder, which may be anyone's project, so only the PATH's hits count.
  return found.filter((path) => folders.some((folder) => resolve(folder) === dirname(path)));
}

export function findUserProgram(name: string, env: NodeJS.ProcessEnv): string | undefined {
  return listUserPrograms(name, env)[0];
}
