// What the user has chosen for the whole bridge, and not for one conversation.
import type { Statements } from "./sqlite.ts";

export function readPreference(sql: Statements, name: string): string | undefined {
  return sql.get<{ value: string }>("SELECT value FROM preferences WHERE name = ?", name)?.value;
}

export function storePreference(sql: Statements, name: string, value: string): void {
  sql.run("INSERT OR REPLACE INTO preferences VALUES (?, ?)", name, value);
}
