// Brings the rows up to date that a request reaches beyond the hosts' conversations.
import type { LoneJob } from "./lone-session.ts";
import { type Reach, removeRequested, type Share, sharesOf, UNDER_PREFIX } from "./reach.ts";
import { currentOf } from "./rollout-rows.ts";
import { inBatches, type Update } from "./work.ts";
import { recheckWorkspaces } from "./workspaces.ts";

/** Rounded, because SQLite is slow to print a fraction. Two writes within a microsecond differ in size. */
const HASH = "format('%s %d %d %d %s', @source, size, modifiedAt * 1000, inode, path)";
/** A stitch that a lost store no longer names can grow with no change to the rollout that it was made from. */
const HAS_GONE_ON =
  "id IN (SELECT stitchedFor FROM rollouts WHERE stitchedFor NOT NULL UNION SELECT madeFor FROM added_chats)";
const HAS_CURRENT_ROW = `EXISTS (
  SELECT 1 FROM requested WHERE requested.source = @source AND requested.id = rollouts.id AND hash = ${HASH})`;

type Outdated = { files: string; modifiedAt: number; hash: string };

function findUnwanted({ db }: Update, { source, condition, values }: Share): string[] {
  if (values.newest !== undefined) return [];
  const query = `SELECT id FROM requested WHERE source = @source AND ${UNDER_PREFIX}
    AND NOT EXISTS (SELECT 1 FROM rollouts WHERE rollouts.id = requested.id AND ${condition})`;
  return db.sql.column(query, { source, ...values });
}

function findOutdated({ db }: Update, { source, condition, values }: Share, isForced: boolean): LoneJob[] {
  const isOutdated = isForced ? "TRUE" : `(${HAS_GONE_ON} OR NOT ${HAS_CURRENT_ROW})`;
  const query = `SELECT files, modifiedAt, ${HASH} AS hash FROM rollouts WHERE ${condition} AND ${isOutdated}`;
  return db.sql.all<Outdated>(query, { source, ...values }).flatMap(({ files, modifiedAt, hash }) => {
    const file = currentOf(JSON.parse(files));
    return file ? { source, file, modifiedAt, hash } : [];
  });
}

function foldersOf({ db }: Update, { source, condition, values }: Share): string[] {
  const among = values.newest === undefined ? UNDER_PREFIX : condition;
  return db.sql.column(`SELECT DISTINCT cwd FROM requested WHERE source = @source AND ${among}`, { source, ...values });
}

/** With `isForced`, each rollout is read again. */
export async function serveRequest(update: Update, reach: Reach, isForced: boolean): Promise<void> {
  const { db } = update;
  for (const share of sharesOf(reach)) {
    await inBatches(db, findUnwanted(update, share), (id) => () => removeRequested(db, id));
    const outdated = findOutdated(update, share, isForced);
    if (outdated.length > 0) await (await import("./requested-rows.ts")).makeRows(update, outdated);
    await recheckWorkspaces(db, foldersOf(update, share));
  }
}
