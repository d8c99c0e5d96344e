// The paths that the user has imported, and that the bridge keeps following.
import type { ImportedSource } from "../shared/places.ts";
import type { Statements } from "./sqlite.ts";

/** `marks` are hashes of some of a source's conversations, by which it is recognised if it moves to another path. */
export type RememberedSource = ImportedSource & { marks: string[] };

export function rememberSource(sql: Statements, { path, host, origin, marks }: RememberedSource): void {
  sql.run("INSERT OR REPLACE INTO sources VALUES (?, ?, ?, ?)", path, host, origin, JSON.stringify(marks));
}

export function forgetSource(sql: Statements, path: string): void {
  sql.run("DELETE FROM sources WHERE path = ?", path);
}

export function readRememberedSources(sql: Statements): RememberedSource[] {
  const rows = sql.all<ImportedSource & { marks: string }>(
    "SELECT path, host, origin, marks FROM sources ORDER BY path",
  );
  return rows.map((row) => ({ ...row, marks: JSON.parse(row.marks) }));
}
