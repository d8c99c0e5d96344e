import type { Fields } from "../../../rpc/message.ts";
import type { Statements } from "../../../store/sqlite.ts";
import { readColumnNames } from "../schema.ts";

/** Writes rows to AionUi's tables, and leaves out any column that this version of AionUi does not have. */
export class AionUiTables {
  readonly sql: Statements;
  readonly #columns = new Map<string, string[]>();

  constructor(sql: Statements) {
    this.sql = sql;
  }

  has(table: string, column: string): boolean {
    if (!this.#columns.has(table)) this.#columns.set(table, readColumnNames(this.sql, table));
    return Boolean(this.#columns.get(table)?.includes(column));
  }

  /** Inserts a row. It replaces any with the same key, which a deleted chat of the same id may have left behind. */
  insert(table: string, row: Fields): void {
    const { names, values } = this.#toKnownColumns(table, row);
    this.sql.run(
      `INSERT OR REPLACE INTO ${table} (${names.join(", ")}) VALUES (${names.map(() => "?").join(", ")})`,
      ...values,
    );
  }

  update(table: string, key: string, keyValue: unknown, row: Fields): void {
    const { names, values } = this.#toKnownColumns(table, row);
    const assignments = names.map((name) => `${name} = ?`).join(", ");
    if (names.length > 0) this.sql.run(`UPDATE ${table} SET ${assignments} WHERE ${key} = ?`, ...values, keyValue);
  }

  #toKnownColumns(table: string, row: Fields): { names: string[]; values: unknown[] } {
    const fields = Object.entries(row).filter(([name, value]) => value !== undefined && this.has(table, name));
    return {
      names: fields.map(([name]) => `"${name.replaceAll('"', '""')}"`),
      values: fields.map(([, value]) => value),
    };
  }
}
