import { constants, copyFileSync, existsSync, mkdtempSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import Database from "better-sqlite3";
import { isRunning } from "../../process/process-tree.ts";
import type { Sqlite } from "../../store/sqlite.ts";

const LOCK_WAIT_MS = 2000;

function readFrom<Result>(path: string, read: (database: Sqlite) => Result): Result {
  const database = new Database(path, { readonly: true, fileMustExist: true, timeout: LOCK_WAIT_MS });
  try {
    return database.transaction(read)(database);
  } finally {
    database.close();
  }
}

/** A reader that was killed leaves its copy behind. */
function removeAbandonedCopies(scratchFolder: string): void {
  for (const name of readdirSync(scratchFolder)) {
    const pid = /^snapshot-(\d+)-\w{6}$/.exec(name)?.[1];
    if (pid && !isRunning(Number(pid))) rmSync(join(scratchFolder, name), { recursive: true, force: true });
  }
}

/**
 * Reads a host's database and leaves its folder as it was. While the host has it open, an ordinary reader is safe.
 * Otherwise SQLite would create side files, or fail in a read-only folder, so a private copy is read.
 */
export function readHostDatabase<Result>(
  path: string,
  scratchFolder: string,
  read: (database: Sqlite) => Result,
): Result {
  const isOpenElsewhere = (existsSync(`${path}-shm`) && existsSync(`${path}-wal`)) || existsSync(`${path}-journal`);
  if (isOpenElsewhere) return readFrom(path, read);
  removeAbandonedCopies(scratchFolder);
  const folder = mkdtempSync(join(scratchFolder, `snapshot-${process.pid}-`));
  try {
    const copy = join(folder, "host.db");
    for (const suffix of ["", "-wal"].filter((ending) => ending === "" || existsSync(path + ending))) {
      copyFileSync(path + suffix, copy + suffix, constants.COPYFILE_FICLONE);
    }
    return readFrom(copy, read);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
