import { constants, existsSync, mkdtempSync, readdirSync, rmSync } from "node:fs";
import { copyFile } from "node:fs/promises";
import { join } from "node:path";
import { crc32 } from "node:zlib";
import Database from "better-sqlite3";
import { isProcessRunning } from "../../process/process-table.ts";
import { removeWhenFree } from "../../shared/busy-files.ts";
import { Statements } from "../../store/sqlite.ts";

const SNAPSHOT_LOCK_WAIT_MS = 2000;

/** A read transaction, which shows the database as it was at one moment until it is closed. */
type DatabaseSnapshot = { sql: Statements; close: () => void };

function openDatabaseSnapshot(path: string, afterClosing?: () => void): DatabaseSnapshot {
  const database = new Database(path, { readonly: true, fileMustExist: true, timeout: SNAPSHOT_LOCK_WAIT_MS });
  database.function("checksum", { deterministic: true }, (value) => crc32(String(value)));
  database.exec("BEGIN");
  const close = (): void => {
    database.close();
    afterClosing?.();
  };
  return { sql: new Statements(database), close };
}

/** Removes the private copies of a database that readers left behind when they were killed. */
async function removeAbandonedCopies(scratchFolder: string): Promise<void> {
  for (const name of readdirSync(scratchFolder)) {
    const pid = /^snapshot-(\d+)-\w{6}$/.exec(name)?.[1];
    if (pid && !isProcessRunning(Number(pid))) await removeWhenFree(join(scratchFolder, name), { recursive: true });
  }
}

/**
 * Opens a host's database and leaves its folder as it was. While the host has it open, an ordinary reader is safe.
 * Otherwise SQLite would create side files, or fail in a read-only folder, so a private copy is read.
 */
export async function openHostDatabase(path: string, scratchFolder: string): Promise<DatabaseSnapshot> {
  const isOpenElsewhere = (existsSync(`${path}-shm`) && existsSync(`${path}-wal`)) || existsSync(`${path}-journal`);
  if (isOpenElsewhere) return openDatabaseSnapshot(path);
  await removeAbandonedCopies(scratchFolder);
  const folder = mkdtempSync(join(scratchFolder, `snapshot-${process.pid}-`));
  const removeCopy = (): void => rmSync(folder, { recursive: true, force: true, maxRetries: 6 });
  try {
    const copy = join(folder, "host.db");
    for (const suffix of existsSync(`${path}-wal`) ? ["", "-wal"] : [""]) {
      await copyFile(path + suffix, copy + suffix, constants.COPYFILE_FICLONE);
    }
    return openDatabaseSnapshot(copy, removeCopy);
  } catch (error) {
    removeCopy();
    throw error;
  }
}
