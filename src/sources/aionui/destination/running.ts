// Signs of a running AionUi that its database does not give: an idle 2.x may have closed all its connections.
import { readFileSync, readlinkSync, realpathSync, statSync } from "node:fs";
import { hostname } from "node:os";
import { dirname, join } from "node:path";
import { commandLines } from "../../../process/command-lines.ts";
import { isRunning } from "../../../process/process-table.ts";
import { systemOf } from "../../../process/system.ts";

/** The backend, under each name that it has had. */
const BACKEND = /(?:^|[\\/\s"])(?:aioncore|aionui-backend|aioncli)(?:\.exe)?"?(?:\s|$)/i;
const DATA_FOLDER = /\s--data-dir[= ]"?(.+?)"?(?:\s+--|\s*$)/;

function unlessAbsent<Value>(look: () => Value): Value | undefined {
  try {
    return look();
  } catch {
    return undefined;
  }
}

/** One whose folder cannot be found, such as a relative one, is taken to be this one's. */
function isBackendOf(folder: string, commandLine: string): boolean {
  const [program = ""] = commandLine.split(/\s--/);
  if (!BACKEND.test(program)) return false;
  const given = DATA_FOLDER.exec(commandLine)?.[1];
  if (given === undefined) return false;
  return (unlessAbsent(() => realpathSync(given)) ?? folder) === folder;
}

/** The file stays behind, so only the kernel's table says whether it is held. */
function holdsInstanceLock(store: string): boolean {
  const inode = statSync(`${store}.instance.lock`, { throwIfNoEntry: false, bigint: true })?.ino;
  return (
    inode !== undefined && Boolean(unlessAbsent(() => readFileSync("/proc/locks", "latin1").includes(`:${inode} `)))
  );
}

/** Electron's lock is a link that names a host and a process. */
function holdsSingletonLock(store: string): boolean {
  const target = unlessAbsent(() => readlinkSync(join(dirname(dirname(store)), "SingletonLock")));
  const [, host, pid] = /^(.*)-(\d+)$/.exec(target ?? "") ?? [];
  return host === hostname() && isRunning(Number(pid));
}

export async function seemsToRun(store: string): Promise<boolean> {
  if (holdsInstanceLock(store) || holdsSingletonLock(store)) return true;
  return (await commandLines(systemOf())).some((line) => isBackendOf(dirname(store), line));
}
