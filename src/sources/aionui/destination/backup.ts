import { closeSync, openSync } from "node:fs";
import { isDeepStrictEqual } from "node:util";
import Database from "better-sqlite3";
import { removeWhenFree, renameWhenFree } from "../../../shared/busy-files.ts";
import type { Sqlite } from "../../../store/sqlite.ts";

function countRowsOfTables(database: Sqlite): unknown[] {
  const tables = database
    .prepare<[], string>("SELECT name FROM sqlite_schema WHERE type = 'table' AND rootpage > 0")
    .pluck()
    .all();
  return tables.map((table) => {
    const query = `SELECT count(*) FROM "${table.replaceAll('"', '""')}"`;
    return [table, database.prepare(query).pluck().get()];
  });
}

function verifyBackup(path: string, original: Sqlite): void {
  const copy = new Database(path, { fileMustExist: true });
  try {
    const verdict = copy.pragma("integrity_check(1)", { simple: true });
    if (verdict !== "ok") throw new Error(`its backup fails SQLite's integrity check (${verdict})`);
    if (!isDeepStrictEqual(countRowsOfTables(copy), countRowsOfTables(original)))
      throw new Error("its backup has other rows");
  } finally {
    copy.close();
  }
}

const BACKUP_INFIX = ".before-codex-bridge-";
export const SQLITE_SIDE_FILES = ["-wal", "-shm", "-journal"];

/** A backup lies beside the database, under a name that neither AionUi nor the bridge takes for a store. */
export function newBackupPath(store: string): string {
  return store + BACKUP_INFIX + new Date().toISOString().replace(/[-:.]/g, "");
}

export async function removeDatabaseFiles(path: string): Promise<void> {
  for (const suffix of ["", ...SQLITE_SIDE_FILES]) await removeWhenFree(path + suffix);
}

/** Makes a verified backup and gives its path. Only the owner can read it, because AionUi's database holds keys. */
export async function backUpDatabase(database: Sqlite): Promise<string> {
  const draft = `${database.name}.codex-bridge-draft`;
  // A run that was killed leaves its draft behind.
  await removeDatabaseFiles(draft);
  try {
    closeSync(openSync(draft, "wx", 0o600));
    await database.backup(draft);
    verifyBackup(draft, database);
  } catch (error) {
    await removeDatabaseFiles(draft);
    throw error;
  }
  const path = newBackupPath(database.name);
  await renameWhenFree(draft, path);
  return path;
}
