// Looks for a running AionUi by other signs than a lock on its database, as an idle 2.x may have closed all
// connections.
import { readFileSync, readlinkSync, realpathSync, statSync } from "node:fs";
import { hostname } from "node:os";
import { dirname, join } from "node:path";
import { listCommandLines } from "../../../process/command-lines.ts";
import { isProcessRunning } from "../../../process/process-table.ts";
import { realSystem } from "../../../process/system.ts";

/** AionUi's backend program, under each name that it has had. */
const BACKEND_PROGRAM = /(?:^|[\\/\s"])(?:aioncore|aionui-backend|aioncli)(?:\.exe)?"?(?:\s|$)/i;
const DATA_FOLDER_FLAG = /\s--data-dir[= ]"?(.+?)"?(?:\s+--|\s*$)/;

function undefinedOnError<Value>(read: () => Value): Value | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}

/**
 * Whether a command line is that of a backend with its data in `folder`. A data folder that cannot be resolved, such as
 * a relative one, is taken to be this folder.
 */
function isBackendOf(folder: string, commandLine: string): boolean {
  const [program = ""] = commandLine.split(/\s--/);
  if (!BACKEND_PROGRAM.test(program)) return false;
  const given = DATA_FOLDER_FLAG.exec(commandLine)?.[1];
  if (given === undefined) return false;
  return (undefinedOnError(() => realpathSync(given)) ?? folder) === folder;
}

/** The lock file stays behind when AionUi exits, so only the kernel's table in /proc/locks says whether it is held. */
function holdsInstanceLock(store: string): boolean {
  const inode = statSync(`${store}.instance.lock`, { throwIfNoEntry: false, bigint: true })?.ino;
  if (inode === undefined) return false;
  const locks = undefinedOnError(() => readFileSync("/proc/locks", "latin1")) ?? "";
  return locks.includes(`:${inode} `);
}

/** Electron's lock is a symbolic link whose target names a machine and a process, as in "laptop-1234". */
function holdsSingletonLock(store: string): boolean {
  const target = undefinedOnError(() => readlinkSync(join(dirname(dirname(store)), "SingletonLock")));
  const [, host, pid] = /^(.*)-(\d+)$/.exec(target ?? "") ?? [];
  return host === hostname() && isProcessRunning(Number(pid));
}

export async function isAionUiRunning(store: string): Promise<boolean> {
  if (holdsInstanceLock(store) || holdsSingletonLock(store)) return true;
  return (await listCommandLines(realSystem())).some((line) => isBackendOf(dirname(store), line));
}
