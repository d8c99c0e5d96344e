import { realpath, stat } from "node:fs/promises";
import { isAbsolute } from "node:path";
import { workspaceKey } from "./workspace-path.ts";

/**
 * A recorded folder can lie on a dead network mount, which never answers. All waiting probes are given up once none of
 * them has ended for this many ticks. Unlike a deadline for each probe, this count is not used up by a long queue of
 * probes or by a busy machine.
 */
const PROBE_TIMEOUT = { ticks: 30, tickMs: 100 };

export const FOLDER_DOES_NOT_ANSWER =
  "The folder does not answer. If it is on another drive or computer, connect that.";

export type WorkspaceProbe = {
  /** The folder with its symbolic links resolved, or null if this machine has no such folder. */
  realPath: string | null;
  /** The file system did not answer, so it is not known whether the folder exists. */
  isSilent: boolean;
};

/** For each probe that is being waited for, the function that gives it up. */
const waitingProbes = new Set<() => void>();
/** The paths whose probe was given up and has still not ended. Later probes of them do not wait again. */
const silentPaths = new Set<string>();
let silentTicks = 0;
let probeWatchdog: NodeJS.Timeout | undefined;

function countSilentTick(): void {
  silentTicks++;
  if (silentTicks < PROBE_TIMEOUT.ticks) return;
  for (const giveUp of waitingProbes) giveUp();
}

async function statWorkspace(path: string): Promise<WorkspaceProbe> {
  try {
    const isFolder = (await stat(path)).isDirectory();
    return { realPath: isFolder ? await realpath(path) : null, isSilent: false };
  } catch {
    return { realPath: null, isSilent: false };
  }
}

/** Checks whether a folder exists, without hanging. One that does not answer is taken to be where it was recorded. */
export async function probeWorkspace(path: string): Promise<WorkspaceProbe> {
  if (!isAbsolute(path)) return { realPath: null, isSilent: false };
  const asRecorded = { realPath: path, isSilent: true };
  if (silentPaths.has(path)) return asRecorded;
  const probing = statWorkspace(path).finally(() => silentPaths.delete(path));
  const silence = Promise.withResolvers<WorkspaceProbe>();
  const giveUp = (): void => {
    silentPaths.add(path);
    silence.resolve(asRecorded);
  };
  waitingProbes.add(giveUp);
  probeWatchdog ??= setInterval(countSilentTick, PROBE_TIMEOUT.tickMs);
  const probe = await Promise.race([probing, silence.promise]);
  silentTicks = 0;
  waitingProbes.delete(giveUp);
  if (waitingProbes.size === 0) {
    clearInterval(probeWatchdog);
    probeWatchdog = undefined;
  }
  return probe;
}

/**
 * Gives the folder with its symbolic links resolved, or undefined if this machine has no such folder. Throws if the
 * folder does not answer.
 */
export async function findWorkspace(path: string): Promise<string | undefined> {
  const { realPath, isSilent } = await probeWorkspace(path);
  if (isSilent) throw new Error(`${path}: ${FOLDER_DOES_NOT_ANSWER}`);
  return realPath ?? undefined;
}

/** Gives a test of whether a recorded folder is `cwd`, either as given or with its symbolic links resolved. */
export async function loadWorkspaceMatcher(cwd: string): Promise<(folder: string) => boolean> {
  const keys = [cwd, (await probeWorkspace(cwd)).realPath ?? cwd].map(workspaceKey);
  return (folder) => keys.includes(workspaceKey(folder));
}
