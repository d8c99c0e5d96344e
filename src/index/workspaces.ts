// Records whether each conversation's folder exists. A folder can come, go or become a link without any host writing a
// thing.
import type { Problem } from "../shared/conversation.ts";
import { FOLDER_DOES_NOT_ANSWER, probeWorkspace, type WorkspaceProbe } from "../shared/find-workspace.ts";
import type { IndexDatabase } from "./database.ts";

const AMONG = "IN (SELECT value FROM json_each(?))";

/** What was last seen of a folder. Undefined if it has never been checked. */
export function readStoredSighting({ sql }: IndexDatabase, path: string): WorkspaceProbe | undefined {
  const query = "SELECT realPath, isSilent FROM workspaces WHERE path = ?";
  const row = sql.get<{ realPath: string | null; isSilent: number }>(query, path);
  return row && { realPath: row.realPath, isSilent: row.isSilent === 1 };
}

/** Checks the folders on disk, and queues the conversations of each that has changed. */
export async function recheckWorkspaces(db: IndexDatabase, paths: string[]): Promise<void> {
  const sightings = await Promise.all(paths.map(async (path) => ({ path, ...(await probeWorkspace(path)) })));
  const changed = sightings.flatMap(({ path, realPath, isSilent }) => {
    const known = readStoredSighting(db, path);
    // A folder that does not answer is taken to be where it was last seen.
    const lastSeenAt = isSilent ? known?.realPath : undefined;
    const now = { path, realPath: lastSeenAt || realPath, isSilent, isNew: !known };
    const isUnchanged = known?.realPath === now.realPath && known.isSilent === isSilent;
    return isUnchanged ? [] : now;
  });
  if (changed.length === 0) return;
  const moved = changed.flatMap(({ path, isNew }) => (isNew ? [] : path));
  db.write(() => {
    for (const { path, realPath, isSilent } of changed) {
      db.sql.run("INSERT OR REPLACE INTO workspaces VALUES (?, ?, ?)", path, realPath, Number(isSilent));
    }
    db.addTodo("hostId", db.sql.column(`SELECT firstId FROM followed WHERE cwd ${AMONG}`, JSON.stringify(moved)));
  });
}

export function readWorkspaceProblems({ sql }: IndexDatabase): Problem[] {
  const silent = sql.column(
    "SELECT path FROM workspaces WHERE isSilent AND EXISTS (SELECT 1 FROM conversations WHERE cwd = path)",
  );
  return silent.map((path) => ({ path, message: FOLDER_DOES_NOT_ANSWER }));
}
