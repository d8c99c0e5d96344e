import { realpath, stat } from "node:fs/promises";
import { isAbsolute } from "node:path";
import { workspaceKey } from "./workspace-path.ts";

/** A recorded folder can lie on a dead network mount, which never answers. */
const LOOK_TIMEOUT_MS = 1000;

async function look(path: string): Promise<string | undefined> {
  try {
    return (await stat(path)).isDirectory() ? await realpath(path) : undefined;
  } catch {
    return undefined;
  }
}

/** The folder with its links resolved, or undefined if this machine has no such folder. */
export async function findWorkspace(path: string): Promise<string | undefined> {
  if (!isAbsolute(path)) return undefined;
  const timeout = Promise.withResolvers<undefined>();
  const timer = setTimeout(() => timeout.resolve(undefined), LOOK_TIMEOUT_MS);
  return Promise.race([look(path), timeout.promise]).finally(() => clearTimeout(timer));
}

/** Tells whether a recorded folder is the client's, by either spelling of the client's. */
export async function workspaceTest(cwd: string): Promise<(folder: string) => boolean> {
  const keys = [cwd, (await findWorkspace(cwd)) ?? cwd].map(workspaceKey);
  return (folder) => keys.includes(workspaceKey(folder));
}
