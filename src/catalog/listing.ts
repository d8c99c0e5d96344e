import { legacySessionIdOf } from "../model/ids.ts";
import { oneLine } from "../model/wording.ts";
import { META_KEY } from "../protocol/constants.ts";
import type { Conversation } from "../protocol/schemas.ts";

/** The narrowest client known, Martty, shows this much of a title. */
const VISIBLE_TITLE_CHARS = 29;
const SHORTEST_TAG = 4;

export type ListRow = {
  sessionId: string;
  cwd: string;
  realCwd: string | undefined;
  title: string;
  updatedAt: string;
  _meta: Record<string, object>;
};

export type Listing = {
  rows: ListRow[];
  hasConversations: boolean;
  /** The conversation that owns each native session. */
  owners: Record<string, string>;
  /** Native sessions that codex-acp's own list must not show. */
  unlisted: string[];
  /** Owned sessions that are ordinary ones too, because they gained turns before an undo. */
  released: string[];
};

export type Listed = Pick<Conversation, "conversationId" | "title" | "cwd" | "updatedAt" | "migration"> & {
  status: Conversation["status"] | "indexing";
  /** When the migrated session was last written to. */
  activeAt?: number;
  /** The workspace with its links resolved. */
  realCwd?: string;
};

function rowsOf({
  conversationId,
  title,
  cwd,
  updatedAt,
  status,
  migration,
  activeAt = 0,
  realCwd,
}: Listed): ListRow[] {
  const link = {
    conversationId,
    status,
    legacySessionId: migration?.legacySessionId ?? null,
    migratedSessionId: migration?.sessionId ?? null,
  };
  const row = (sessionId: string, kind: string, time: string): ListRow => ({
    sessionId,
    cwd,
    realCwd,
    title: `[${kind}] ${oneLine(title)}`,
    updatedAt: time,
    _meta: { [META_KEY]: { kind, ...link } },
  });
  if (!migration) return [row(conversationId, "legacy", updatedAt)];
  const lastActive = new Date(Math.max(activeAt, Date.parse(updatedAt))).toISOString();
  return [row(conversationId, "migrated", lastActive), row(legacySessionIdOf(conversationId), "legacy", updatedAt)];
}

/** Puts the start of the id before titles that would look the same in a narrow client. */
function tellApart(rows: ListRow[]): void {
  for (const alike of Map.groupBy(rows, (row) => row.title.slice(0, VISIBLE_TITLE_CHARS)).values()) {
    if (alike.length === 1) continue;
    let length = SHORTEST_TAG;
    while (new Set(alike.map((row) => row.sessionId.slice(0, length))).size < alike.length) length++;
    for (const row of alike) row.title = row.title.replace("] ", () => `] ${row.sessionId.slice(0, length)} `);
  }
}

export function listRows(conversations: Listed[], hidden: Set<string>): ListRow[] {
  const rows = conversations.filter(({ conversationId }) => !hidden.has(conversationId)).flatMap(rowsOf);
  tellApart(rows);
  return rows.filter((row) => !hidden.has(row.sessionId));
}
