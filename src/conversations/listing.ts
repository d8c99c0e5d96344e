import { META_KEY } from "../protocol/constants.ts";
import type { Conversation } from "../protocol/schemas.ts";
import { legacySessionIdOf } from "../shared/ids.ts";
import { oneLine } from "../shared/wording.ts";
import { isOrdinarySession } from "../sources/hosts.ts";
import type { Hiding } from "../store/routes.ts";

/** The narrowest client known, Martty, shows this much of a title. */
const VISIBLE_TITLE_CHARS = 29;
const SHORTEST_TAG = 4;
const LABEL = /^\[\w+\] /;

export type ListRow = {
  sessionId: string;
  cwd: string;
  realCwd: string | undefined;
  title: string;
  updatedAt: string;
  isArchived: boolean;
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
  /** Sessions that may yet be confirmed as a conversation's. */
  candidates: string[];
  /** For each session that took the place of a client's thread, that thread's id. */
  standIns: Record<string, string>;
};

export type Listed = Pick<Conversation, "conversationId" | "source" | "title" | "cwd" | "updatedAt" | "migration"> & {
  status: Conversation["status"] | "indexing";
  /** When the last turn since its first migration was made. */
  activeAt?: number;
  /** The workspace with its links resolved. */
  realCwd?: string;
};

export function rowTitle(label: string, title: string): string {
  return `[${label}] ${oneLine(title)}`;
}

function rowsOf({
  conversationId,
  source,
  title,
  cwd,
  updatedAt,
  status,
  migration,
  activeAt = 0,
  realCwd,
}: Listed): Omit<ListRow, "isArchived">[] {
  const meta = {
    conversationId,
    status,
    legacySessionId: migration?.legacySessionId ?? null,
    migratedSessionId: migration?.sessionId ?? null,
  };
  const makeRow = (sessionId: string, kind: string, time: string, label = kind): Omit<ListRow, "isArchived"> => ({
    sessionId,
    cwd,
    realCwd,
    title: rowTitle(label, title),
    updatedAt: time,
    _meta: { [META_KEY]: { kind, ...meta } },
  });
  if (!migration) return [makeRow(conversationId, "legacy", updatedAt)];
  const lastActive = new Date(Math.max(activeAt, Date.parse(updatedAt))).toISOString();
  // To its user it is still the same session, and it has no legacy side.
  if (isOrdinarySession({ source }))
    return [{ ...makeRow(conversationId, "migrated", lastActive), title: oneLine(title) }];
  return [
    makeRow(conversationId, "migrated", lastActive),
    makeRow(legacySessionIdOf(conversationId), "legacy", updatedAt, "original"),
  ];
}

/** Puts the start of the id before titles that would look the same in a narrow client. */
function tellApart(rows: ListRow[]): void {
  for (const alike of Map.groupBy(rows, (row) => row.title.slice(0, VISIBLE_TITLE_CHARS)).values()) {
    if (alike.length === 1) continue;
    let length = SHORTEST_TAG;
    while (new Set(alike.map((row) => row.sessionId.slice(0, length))).size < alike.length) length++;
    for (const row of alike) {
      row.title = row.title.replace(LABEL, (label) => `${label}${row.sessionId.slice(0, length)} `);
    }
  }
}

/** The preserved original is hidden with its conversation, unless it was hidden in a way of its own. */
export function listRows(conversations: Listed[], hidden: Map<string, Hiding>): ListRow[] {
  const rows = conversations.flatMap((conversation) =>
    rowsOf(conversation).flatMap((row) => {
      const hiding = hidden.get(row.sessionId) ?? hidden.get(conversation.conversationId);
      return hiding === "deleted" ? [] : [{ ...row, isArchived: hiding === "archived" }];
    }),
  );
  tellApart(rows);
  return rows;
}
