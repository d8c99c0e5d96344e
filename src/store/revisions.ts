// The revision number (`rev`) of a status. It is stored, so that it rises across processes and restarts.
import type { Statements } from "./sqlite.ts";

/** `digest` is a hash of the status that was given this number. */
type StatusRevision = { value: number; digest: string | null };

function readLastRevision(sql: Statements): StatusRevision {
  return sql.get("SELECT value, tag AS digest FROM counters WHERE name = 'rev'") ?? { value: 0, digest: null };
}

function advanceRevision(sql: Statements, by: number, digest: string | null): number {
  const query = `INSERT INTO counters VALUES ('rev', @by, @digest)
    ON CONFLICT DO UPDATE SET value = value + @by, tag = @digest RETURNING value`;
  return sql.get<{ value: number }>(query, { by, digest })?.value ?? 0;
}

/** Reserves `count` revision numbers and returns the last. */
export function reserveRevisions(sql: Statements, count: number): number {
  return advanceRevision(sql, count, readLastRevision(sql).digest);
}

/** The current revision. With a `stateDigest`, it is undefined unless the revision was given to that very state. */
export function readRevision(sql: Statements, stateDigest?: string): number | undefined {
  const { value, digest } = readLastRevision(sql);
  return stateDigest === undefined || digest === stateDigest ? value : undefined;
}

export function storeNewRevision(sql: Statements, stateDigest: string): number {
  return advanceRevision(sql, 1, stateDigest);
}
