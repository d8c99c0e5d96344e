// Brings up to date the rows of the rollouts that a request reaches beyond the hosts' conversations.
import { ORDINARY_SESSION_SOURCE } from "../sources/codex/own-sources.ts";
import { runInBatches } from "./batches.ts";
import type { LoneSessionJob } from "./lone-session.ts";
import {
  forgetCompleteSources,
  isSourceComplete,
  noteSourceComplete,
  type Reach,
  type ReachPart,
  removeRequestedRows,
  splitReach,
  UNDER_PREFIX,
} from "./reach.ts";
import { type FileColumns, toRolloutFileFromColumns } from "./rollout-rows.ts";
import type { UpdateServices } from "./services.ts";
import { recheckWorkspaces } from "./workspaces.ts";

/**
 * SQL for the state of a rollout's file. The time is rounded, because SQLite is slow to print a fraction. Two writes
 * within a microsecond still differ in size.
 */
const HASH = "format('%s %d %d %d %s', @source, size, modifiedAt * 1000, inode, path)";
/**
 * SQL for a rollout that has a copy or an added chat. Those can gain turns while the rollout stays the same, so its
 * rows are always made again.
 */
const HAS_GONE_ON =
  "id IN (SELECT stitchedFor FROM rollouts WHERE stitchedFor NOT NULL UNION SELECT madeFor FROM added_chats)";
const HAS_CURRENT_ROW = `EXISTS (
  SELECT 1 FROM requested WHERE requested.source = @source AND requested.id = rollouts.id AND hash = ${HASH})`;

type OutdatedRollout = FileColumns & { modifiedAt: number; hash: string };

/**
 * The rows under the prefix whose rollouts are gone, or are not of that source any more, as when a host has claimed
 * one.
 */
function findRowsOutOfReach({ db }: UpdateServices, { source, condition, values }: ReachPart): string[] {
  if (values.newest !== undefined) return [];
  const query = `SELECT id FROM requested WHERE source = @source AND ${UNDER_PREFIX}
    AND NOT EXISTS (SELECT 1 FROM rollouts WHERE rollouts.id = requested.id AND ${condition})`;
  return db.sql.column(query, { source, ...values });
}

function findOutdatedRollouts(
  { db }: UpdateServices,
  { source, condition, values }: ReachPart,
  isForced: boolean,
): LoneSessionJob[] {
  const isOutdated = isForced ? "TRUE" : `(${HAS_GONE_ON} OR NOT ${HAS_CURRENT_ROW})`;
  const query = `SELECT path, isArchived, modifiedAt, ${HASH} AS hash FROM rollouts WHERE ${condition} AND ${isOutdated}`;
  const rows = db.sql.all<OutdatedRollout>(query, { source, ...values });
  return rows.map((row) => ({
    source,
    file: toRolloutFileFromColumns(row),
    modifiedAt: row.modifiedAt,
    hash: row.hash,
  }));
}

function readRequestedFolders({ db }: UpdateServices, { source, among, values }: ReachPart): string[] {
  return db.sql.column(`SELECT DISTINCT cwd FROM requested WHERE source = @source AND ${among}`, { source, ...values });
}

async function updateReachPart(services: UpdateServices, share: ReachPart, isForced: boolean): Promise<void> {
  const { db } = services;
  const isWholeSource = share.values.prefix === "" && share.values.newest === undefined;
  if (isWholeSource && isSourceComplete(db, share.source)) return;
  await runInBatches(db, findRowsOutOfReach(services, share), (id) => () => removeRequestedRows(db, id));
  const outdated = findOutdatedRollouts(services, share, isForced);
  if (outdated.length > 0) await (await import("./requested-rows.ts")).makeRequestedRows(services, outdated);
  if (isWholeSource) {
    db.write(() => noteSourceComplete(db, share.source));
  } else if (outdated.length > 0 && share.source === ORDINARY_SESSION_SOURCE) {
    // A session that was asked for by its id may be one that no list shows, so the next full list has to remove its
    // row.
    db.write(() => forgetCompleteSources(db));
  }
}

/** With `isForced`, each rollout is read again even if its file is unchanged. */
export async function updateRequestedRows(services: UpdateServices, reach: Reach, isForced: boolean): Promise<void> {
  for (const share of splitReach(reach)) {
    await updateReachPart(services, share, isForced);
    await recheckWorkspaces(services.db, readRequestedFolders(services, share));
  }
}
