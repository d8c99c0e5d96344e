// Finds what would keep Codex from opening its own databases. The databases are only read, and Codex is not started on
// them.
import { accessSync, constants, existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import Database from "better-sqlite3";
import * as z from "zod";
import { messageOf } from "../rpc/errors.ts";
import { formatLocalTime } from "../shared/format-text.ts";
import type { Programs } from "./locate.ts";
import { askCodexInScratchHome } from "./scratch-home.ts";

/** Codex needs every one of its databases in order to start, except that of its logs. */
const NEEDED_TO_START = /^(?!logs_).*\.sqlite$/;
/**
 * A backfill is Codex's first indexing of all rollouts. Another Codex takes it over after this long without progress.
 */
const BACKFILL_LEASE_MS = 15 * 60_000;
const LOCK_WAIT_MS = 1000;
const ADVICE_ON_OWN_FOLDER =
  "give this system's Codex a folder of its own for them, with sqlite_home in config.toml or with CODEX_SQLITE_HOME";

const upgradeRowsSchema = z.array(z.object({ version: z.number(), checksum: z.string(), success: z.number() }));
const backfillRowsSchema = z.array(z.object({ status: z.string(), updated_at: z.number() }));

type CodexDatabaseState = {
  upgrades: z.infer<typeof upgradeRowsSchema>;
  backfills: z.infer<typeof backfillRowsSchema>;
};

function readDatabaseState(path: string): CodexDatabaseState {
  const database = new Database(path, { readonly: true, timeout: LOCK_WAIT_MS });
  const readTable = (table: string, columns: string): unknown[] => {
    const exists = database.prepare("SELECT 1 FROM sqlite_schema WHERE name = ?").get(table);
    return exists ? database.prepare(`SELECT ${columns} FROM ${table}`).all() : [];
  };
  try {
    return {
      upgrades: upgradeRowsSchema.parse(readTable("_sqlx_migrations", "version, hex(checksum) AS checksum, success")),
      backfills: backfillRowsSchema.parse(readTable("backfill_state", "status, updated_at")),
    };
  } finally {
    database.close();
  }
}

/**
 * Has Codex create its databases in an empty home, and gives their state by file name, as the standard to compare with.
 */
function readNewDatabases(programs: Programs): Promise<Map<string, CodexDatabaseState>> {
  return askCodexInScratchHome(programs, {}, async (_codex, home) => {
    const names = readdirSync(home).filter((name) => NEEDED_TO_START.test(name));
    return new Map(names.map((name) => [name, readDatabaseState(join(home, name))]));
  });
}

/** Completes the sentence "The database ...". Undefined if nothing is wrong with it. */
function describeDatabaseFault(state: CodexDatabaseState, expected: CodexDatabaseState): string | undefined {
  const checksums = new Map(expected.upgrades.map(({ version, checksum }) => [version, checksum]));
  const hasForeignUpgrade = state.upgrades.some(
    ({ version, checksum }) => (checksums.get(version) ?? checksum) !== checksum,
  );
  if (hasForeignUpgrade) {
    return `was made by the Codex of another system, as in a home that WSL shares with Windows, and this one refuses it. Leave the databases where they are, and ${ADVICE_ON_OWN_FOLDER}.`;
  }
  if (state.upgrades.some(({ success }) => !success)) {
    return "was left half upgraded. Quit Codex, and move it and its -wal and -shm files to another folder. Codex then makes a new one.";
  }
  const running = state.backfills.find(({ status }) => status === "running");
  const freeAt = running ? running.updated_at * 1000 + BACKFILL_LEASE_MS : 0;
  if (freeAt <= Date.now()) return undefined;
  const time = formatLocalTime(new Date(freeAt).toISOString());
  return `says that a Codex is still indexing its sessions, and no other starts meanwhile. If one is running, let it finish. Otherwise wait until ${time}, or move the file and its -wal and -shm files to another folder. Codex then indexes the sessions anew.`;
}

function checkDatabase(path: string, expected: CodexDatabaseState): string | undefined {
  try {
    accessSync(path, constants.R_OK | constants.W_OK);
    return describeDatabaseFault(readDatabaseState(path), expected);
  } catch (error) {
    // Codex sets a corrupt database aside by itself, and makes a new one.
    const isRebuilt = error instanceof Database.SqliteError && /^SQLITE_(NOTADB|CORRUPT)/.test(error.code);
    return isRebuilt
      ? undefined
      : `cannot be opened (${messageOf(error)}). Make it yours to write to, and quit any program that locks it.`;
  }
}

/** Gives one message for each kind of fault, which names the files that have it and the way out. */
export async function findCodexDatabaseFaults(programs: Programs, sqliteHome: string): Promise<string[]> {
  const faults = [...(await readNewDatabases(programs))].flatMap(([name, expected]) => {
    const path = join(sqliteHome, name);
    const fault = existsSync(path) ? checkDatabase(path, expected) : undefined;
    return fault ? [{ path, fault }] : [];
  });
  const byFault = Map.groupBy(faults, ({ fault }) => fault);
  return [...byFault].map(([fault, files]) => `${files.map(({ path }) => path).join(", ")}: it ${fault}`);
}
