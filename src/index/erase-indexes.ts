// Index files hold the text of conversations, so one that is not wanted any more has to leave the disk.
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import Database from "better-sqlite3";
import { removeWhenFree } from "../shared/busy-files.ts";

const INDEX_FILE = /^(index-(\d+)-\w+\.db)(?:-wal|-shm)?$/;
const LOCK_WAIT_MS = 10_000;

/** Deletes every row, and its bytes with it. A bridge that has the file open goes on as with a new index. */
function emptyIndexFile(path: string): void {
  const database = new Database(path, { fileMustExist: true, timeout: LOCK_WAIT_MS });
  try {
    const tables = database.prepare("SELECT name FROM sqlite_schema WHERE type = 'table'").pluck().all();
    database
      .transaction(() => {
        for (const table of tables) database.exec(`DELETE FROM "${table}"`);
      })
      .immediate();
    database.exec("VACUUM");
    const [{ busy }] = database.pragma("wal_checkpoint(TRUNCATE)") as [{ busy: number }];
    if (busy) throw new Error(`${path} is in use. Close the editors that run codex-bridge, and try again.`);
  } finally {
    database.close();
  }
}

/** Windows cannot delete a file that an editor's bridge has open, so such a file is emptied instead. */
async function eraseIndexFile(path: string): Promise<void> {
  try {
    for (const suffix of ["", "-wal", "-shm"]) await removeWhenFree(path + suffix);
  } catch (error) {
    if (!existsSync(path)) throw error;
    emptyIndexFile(path);
  }
}

export async function eraseIndexes(stateFolder: string, isDoomed: (version: number) => boolean): Promise<void> {
  const doomed = readdirSync(stateFolder).flatMap((name) => {
    const [, database, version] = INDEX_FILE.exec(name) ?? [];
    return database && isDoomed(Number(version)) ? [database] : [];
  });
  for (const name of new Set(doomed)) await eraseIndexFile(join(stateFolder, name));
}
