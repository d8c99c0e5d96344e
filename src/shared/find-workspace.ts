import { realpath, stat } from "node:fs/promises";
import { isAbsolute } from "node:path";
import { workspaceKey } from "./workspace-path.ts";

/**
 * A recorded folder can lie on a dead network mount, which never answers. Looks are given up once none at all has ended
 * for this many ticks, so neither a long queue of them nor a busy machine runs the time out.
 */
const PATIENCE = { ticks: 30, tickMs: 100 };

export const DOES_NOT_ANSWER = "The folder does not answer. If it is on another drive or computer, connect that.";

/** `realPath` has the links resolved, and is null if this machine has no such folder. `isSilent`: that is not known. */
export type Sighting = { realPath: string | null; isSilent: boolean };

const giveUps = new Set<() => void>();
/** Those whose look was given up, and has still not ended. They are not waited for again. */
const silentPaths = new Set<string>();
let silentTicks = 0;
let watchdog: NodeJS.Timeout | undefined;

function tick(): void {
  silentTicks++;
  if (silentTicks >= PATIENCE.ticks) for (const giveUp of giveUps) giveUp();
}

async function look(path: string): Promise<Sighting> {
  try {
    return { realPath: (await stat(path)).isDirectory() ? await realpath(path) : null, isSilent: false };
  } catch {
    return { realPath: null, isSilent: false };
  }
}

/** A folder that does not answer is taken to be where it was recorded. */
export async function lookAtWorkspace(path: string): Promise<Sighting> {
  if (!isAbsolute(path)) return { realPath: null, isSilent: false };
  const asRecorded = { realPath: path, isSilent: true };
  if (silentPaths.has(path)) return asRecorded;
  const looking = look(path).finally(() => silentPaths.delete(path));
  const silence = Promise.withResolvers<Sighting>();
  const giveUp = (): void => {
    silentPaths.add(path);
    silence.resolve(asRecorded);
  };
  giveUps.add(giveUp);
  watchdog ??= setInterval(tick, PATIENCE.tickMs);
  const sighting = await Promise.race([looking, silence.promise]);
  silentTicks = 0;
  giveUps.delete(giveUp);
  if (giveUps.size === 0) {
    clearInterval(watchdog);
    watchdog = undefined;
  }
  return sighting;
}

/** The folder with its links resolved, or undefined if this machine has no such folder. Throws if it does not answer. */
export async function findWorkspace(path: string): Promise<string | undefined> {
  const { realPath, isSilent } = await lookAtWorkspace(path);
  if (isSilent) throw new Error(`${path}: ${DOES_NOT_ANSWER}`);
  return realPath ?? undefined;
}

/** Tells whether a recorded folder is the client's, by either spelling of the client's. */
export async function workspaceTest(cwd: string): Promise<(folder: string) => boolean> {
  const keys = [cwd, (await lookAtWorkspace(cwd)).realPath ?? cwd].map(workspaceKey);
  return (folder) => keys.includes(workspaceKey(folder));
}
