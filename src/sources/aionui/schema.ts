// Works out what an AionUi database can take from its tables and columns. Its version number is not used, because real
// stores have drifted from theirs, and forks of AionUi number differently.
import { difference } from "es-toolkit";
import { NEWEST_MODEL_BEFORE_124 } from "../../shared/model-offer.ts";
import { READ_ONLY } from "../../shared/permissions/modes.ts";
import type { Statements } from "../../store/sqlite.ts";
import type { StoreLimits } from "../app.ts";

type AionUiTableName = "conversations" | "messages" | "acp_session";

/** For each table, the columns without which no chat can be added, and those that are written only where they exist. */
const AIONUI_COLUMNS: Record<AionUiTableName, { optional: string[]; needed: string[] }> = {
  conversations: {
    needed: ["id", "user_id", "name", "type", "extra", "status", "created_at", "updated_at"],
    optional: ["source", "name_source"],
  },
  messages: {
    needed: ["id", "conversation_id", "msg_id", "type", "content", "position", "status", "created_at"],
    optional: [],
  },
  acp_session: { needed: ["conversation_id", "agent_source", "agent_id", "session_id"], optional: ["agent_backend"] },
};
const DEFAULT_AIONUI_USER = "system_default_user";
/** The early backends of AionUi 2, which still have `agent_backend`, run Zed's adapter. Its Codex is 0.137 at most. */
const NEWEST_MODEL_IN_EARLY_2 = "5.5";
const UPDATE_AIONUI_ADVICE =
  "Update AionUi to 2.1.40 or later first, and open it once. To stay on this one, add the bridge as an agent with: codex-bridge setup aionui. Or use --into codex.";

export function readColumnNames(sql: Statements, table: string): string[] {
  return sql.column("SELECT name FROM pragma_table_info(?)", table);
}

/** The table `acp_session` is no sign of version 2, because 1.9.23 has one too and never uses it. */
export function isAionUi2Database(sql: Statements): boolean {
  return ["agent_metadata", "_sqlx_migrations"].some((table) => readColumnNames(sql, table).length > 0);
}

export function readCodexAgentId(sql: Statements): unknown {
  const isKnown = difference(["id", "backend", "agent_source"], readColumnNames(sql, "agent_metadata")).length === 0;
  const query = "SELECT id FROM agent_metadata WHERE backend = 'codex' AND agent_source = 'builtin'";
  return isKnown ? sql.column(query)[0] : undefined;
}

/**
 * Reads the owner to give a chat that has no old chat in AionUi. That is whoever used AionUi last, since a login moves
 * all chats to another user.
 */
export function readLastUserId(sql: Statements): unknown {
  return sql.column("SELECT user_id FROM conversations ORDER BY updated_at DESC LIMIT 1")[0] ?? DEFAULT_AIONUI_USER;
}

function findSchemaProblems(sql: Statements, table: AionUiTableName): string[] {
  const { needed, optional } = AIONUI_COLUMNS[table];
  const required = sql.column(`SELECT name FROM pragma_table_info(?) WHERE "notnull" AND dflt_value IS NULL`, table);
  const triggers = sql.column("SELECT name FROM sqlite_schema WHERE type = 'trigger' AND tbl_name = ?", table);
  return [
    ...difference(needed, readColumnNames(sql, table)).map((column) => `it has no column ${table}.${column}`),
    ...difference(required, [...needed, ...optional]).map((column) => `it requires ${table}.${column}`),
    ...triggers.map((name) => `its trigger ${name} could change other rows`),
  ];
}

export function findWhyUnsupported(sql: Statements, path: string): string | undefined {
  const tables: AionUiTableName[] = ["conversations", "messages"];
  if (isAionUi2Database(sql)) tables.push("acp_session");
  const lacksAgent = isAionUi2Database(sql) && readCodexAgentId(sql) === undefined;
  const problems = [
    ...tables.flatMap((table) => findSchemaProblems(sql, table)),
    ...(lacksAgent ? ["it has no built-in Codex agent"] : []),
  ];
  if (problems.length === 0) return undefined;
  return `The schema of ${path} is not one that this codex-bridge knows: ${problems.join(", ")}. Nothing was written. Upgrade codex-bridge, or use --into codex.`;
}

export function readAionUiLimits(sql: Statements, path: string): StoreLimits {
  const unsupported = findWhyUnsupported(sql, path);
  if (!isAionUi2Database(sql)) {
    return { unsupported, modes: {}, oldCodex: { newestModel: NEWEST_MODEL_BEFORE_124, wayOut: UPDATE_AIONUI_ADVICE } };
  }
  const isEarly = readColumnNames(sql, "acp_session").includes("agent_backend");
  if (!isEarly) return { unsupported, modes: {} };
  // The early backends of AionUi 2 set a chat's mode only once, and forget it at the next start.
  const whyNotReadOnly =
    "this early AionUi 2 would make it writable from its second start on. Update AionUi and open it once";
  const oldCodex = { newestModel: NEWEST_MODEL_IN_EARLY_2, wayOut: UPDATE_AIONUI_ADVICE };
  return { unsupported, modes: { [READ_ONLY]: whyNotReadOnly }, oldCodex };
}
