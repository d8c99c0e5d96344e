// A reach says which conversations a request covers. A host's conversations always have rows. A rollout that no host
// holds gets rows only once a request reaches it.
import { HOSTLESS_SOURCE, ORDINARY_SESSION_SOURCE } from "../sources/codex/own-sources.ts";
import type { IndexDatabase } from "./database.ts";

/**
 * What a request covers beyond the hosts' conversations. The two strings are prefixes of ids: "" reaches all, and an
 * absent one reaches none.
 */
export type Reach = {
  /** Rollouts of the legacy runtime that no host's conversation holds. */
  hostless?: string;
  /** Limits `hostless` to this many: the ones that were prompted last. */
  newest?: number;
  /** Ordinary sessions. A prefix other than "" also reaches those that are part of a conversation. */
  sessions?: string;
};

/**
 * SQL for "the id begins with @prefix". Ids are lower-case hexadecimal, so all of those sort below the prefix plus "~".
 */
export const UNDER_PREFIX = "id >= @prefix AND id < @prefix || '~'";

const COMPLETE_SOURCES_NOTE = "servedSources";
const IS_HOSTLESS = `source = '${HOSTLESS_SOURCE}' AND NOT EXISTS (SELECT 1 FROM uses WHERE sessionId = rollouts.id AND isHeld)`;
const IS_PART_OF_LISTED = `EXISTS (
  SELECT 1 FROM uses JOIN listed USING (id) WHERE sessionId = rollouts.id AND (isHeld OR stitchedFor IS NOT NULL))`;
const IS_SESSION = `iif(@prefix = '',
  source = '${ORDINARY_SESSION_SOURCE}' AND NOT ${IS_PART_OF_LISTED},
  source IS NOT NULL AND NOT (${IS_HOSTLESS}) AND id NOT IN (SELECT id FROM followed))`;
const NEWEST = `SELECT id FROM rollouts WHERE ${IS_HOSTLESS} ORDER BY lastPromptAt DESC, id LIMIT @newest`;

/**
 * The part of a reach that concerns one source, as SQL. `condition` tests a row of `rollouts`, and `among` tests only
 * an id. Both take `values` as their parameters.
 */
export type ReachPart = {
  source: string;
  condition: string;
  among: string;
  values: { prefix: string; newest?: number };
};

export function splitReach({ hostless, newest, sessions }: Reach): ReachPart[] {
  const shares: ReachPart[] = [];
  if (hostless !== undefined) {
    const among = newest === undefined ? UNDER_PREFIX : `id IN (${NEWEST})`;
    const condition = newest === undefined ? `${among} AND ${IS_HOSTLESS}` : among;
    shares.push({ source: HOSTLESS_SOURCE, condition, among, values: { prefix: hostless, newest } });
  }
  if (sessions !== undefined) {
    shares.push({
      source: ORDINARY_SESSION_SOURCE,
      condition: `${UNDER_PREFIX} AND ${IS_SESSION}`,
      among: UNDER_PREFIX,
      values: { prefix: sessions },
    });
  }
  return shares;
}

/**
 * The hosts' conversations, and any other that the user has migrated. An ordinary session counts only if `sessions`
 * reaches it.
 */
export function readListedIds({ sql }: IndexDatabase, { sessions }: Reach = {}): string[] {
  const query = `SELECT id FROM listed WHERE source != '${ORDINARY_SESSION_SOURCE}' OR (${UNDER_PREFIX})`;
  return sql.column(query, { prefix: sessions ?? null });
}

/** The rollouts within reach that have rows, as of the last update that covered them. */
function readRequestedIds({ sql }: IndexDatabase, reach: Reach): string[] {
  return splitReach(reach).flatMap(({ source, among, values }) =>
    sql.column(`SELECT id FROM requested WHERE source = @source AND ${among}`, { source, ...values }),
  );
}

/** SQL that tests whether a row of `conversations` is a listed old chat, or is of a source that is reached whole. */
export function toReachCondition({ hostless, sessions }: Reach): string {
  const wholeSources: string[] = [];
  if (hostless === "") wholeSources.push(`'${HOSTLESS_SOURCE}'`);
  if (sessions === "") wholeSources.push(`'${ORDINARY_SESSION_SOURCE}'`);
  const isListedOldChat = `visibility = 'listed' AND source != '${ORDINARY_SESSION_SOURCE}'`;
  return `(visibility != 'unlisted' AND (source IN (${wholeSources.join()}) OR (${isListedOldChat})))`;
}

export function readIdsWithinReach(db: IndexDatabase, reach: Reach): string[] {
  return [...readListedIds(db, reach), ...readRequestedIds(db, reach)];
}

export function findRolloutIdsByPrefix({ sql }: IndexDatabase, prefix: string): string[] {
  return sql.column(`SELECT id FROM rollouts WHERE ${UNDER_PREFIX}`, { prefix });
}

export function countHostless({ sql }: IndexDatabase): number {
  return sql.column<number>(`SELECT count(*) FROM rollouts WHERE ${IS_HOSTLESS}`)[0] ?? 0;
}

export function hasRequestedRows({ sql }: IndexDatabase): boolean {
  return sql.get("SELECT 1 FROM requested") !== undefined;
}

/**
 * The conversations with no host in the wanted folders, as of the last update that covered them. Those that a host has
 * claimed since are left out.
 */
export function findHostlessInFolders({ sql }: IndexDatabase, isWanted: (folder: string) => boolean): string[] {
  const folders = sql.column("SELECT DISTINCT cwd FROM requested WHERE source = ?", HOSTLESS_SOURCE).filter(isWanted);
  const query = `SELECT id FROM requested WHERE source = ? AND cwd IN (SELECT value FROM json_each(?))
    AND EXISTS (SELECT 1 FROM rollouts WHERE rollouts.id = requested.id AND ${IS_HOSTLESS})`;
  return sql.column(query, HOSTLESS_SOURCE, JSON.stringify(folders));
}

export function isRequested({ sql }: IndexDatabase, id: string): boolean {
  return sql.get("SELECT 1 FROM requested WHERE id = ?", id) !== undefined;
}

export function removeRequestedRows(db: IndexDatabase, id: string): void {
  if (!isRequested(db, id)) return;
  for (const table of ["conversations", "findings", "texts"]) db.sql.run(`DELETE FROM ${table} WHERE id = ?`, id);
}

/** Whether every rollout of a source has its rows, and no rollout or conversation has changed since they were made. */
export function isSourceComplete(db: IndexDatabase, source: string): boolean {
  return db.readNote<string[]>(COMPLETE_SOURCES_NOTE)?.includes(source) ?? false;
}

export function noteSourceComplete(db: IndexDatabase, source: string): void {
  db.setNote(COMPLETE_SOURCES_NOTE, [...(db.readNote<string[]>(COMPLETE_SOURCES_NOTE) ?? []), source]);
}

export function forgetCompleteSources(db: IndexDatabase): void {
  db.setNote(COMPLETE_SOURCES_NOTE, []);
}
