// The rows that the bridge adds to a client's session list.
import { META_KEY } from "../protocol/constants.ts";
import type { Conversation } from "../protocol/schemas.ts";
import { oneLine } from "../shared/format-text.ts";
import { toPreservedId } from "../shared/ids.ts";
import { isOrdinarySession } from "../sources/hosts.ts";
import type { Hiding } from "../store/threads-and-choices.ts";

/** Martty, the narrowest client known, shows this many characters of a title. */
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

/** All that the agent needs in order to merge the bridge's conversations into codex-acp's session list. */
export type Listing = {
  rows: ListRow[];
  hasConversations: boolean;
  /** By the id of each native session that belongs to a conversation, the id of that conversation. */
  owners: Record<string, string>;
  /** Native sessions that codex-acp's own list must not show. */
  unlisted: string[];
  /**
   * Sessions that belong to a conversation, but are listed as ordinary ones too because they gained turns before an
   * undo.
   */
  released: string[];
  /** Sessions that may yet be confirmed as a conversation's. */
  candidates: string[];
  /** By the id of each session that has replaced a client's empty thread, the id of that thread. */
  replacedThreads: Record<string, string>;
};

export type ListedConversation = Pick<
  Conversation,
  "conversationId" | "source" | "title" | "cwd" | "updatedAt" | "migration"
> & {
  status: Conversation["status"] | "indexing";
  /** The time of the last turn that was made since the conversation was first migrated. */
  activeAt?: number;
  /** The workspace with its links resolved. */
  realCwd?: string;
};

export function formatRowTitle(label: string, title: string): string {
  return `[${label}] ${oneLine(title)}`;
}

/** A conversation has one row. Once it is migrated, its preserved original gets a second. */
function toListRows({
  conversationId,
  source,
  title,
  cwd,
  updatedAt,
  status,
  migration,
  activeAt = 0,
  realCwd,
}: ListedConversation): Omit<ListRow, "isArchived">[] {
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
    title: formatRowTitle(label, title),
    updatedAt: time,
    _meta: { [META_KEY]: { kind, ...meta } },
  });
  if (!migration) return [makeRow(conversationId, "legacy", updatedAt)];
  const lastActive = new Date(Math.max(activeAt, Date.parse(updatedAt))).toISOString();
  // A migrated ordinary session is still the same session to its user, so it gets no label and no second row.
  if (isOrdinarySession({ source }))
    return [{ ...makeRow(conversationId, "migrated", lastActive), title: oneLine(title) }];
  return [
    makeRow(conversationId, "migrated", lastActive),
    makeRow(toPreservedId(conversationId), "legacy", updatedAt, "original"),
  ];
}

/** Puts the start of the id before titles that would look the same in a narrow client. */
function tagLookAlikeTitles(rows: ListRow[]): void {
  for (const alike of Map.groupBy(rows, (row) => row.title.slice(0, VISIBLE_TITLE_CHARS)).values()) {
    if (alike.length === 1) continue;
    let length = SHORTEST_TAG;
    while (new Set(alike.map((row) => row.sessionId.slice(0, length))).size < alike.length) length++;
    for (const row of alike) {
      row.title = row.title.replace(LABEL, (label) => `${label}${row.sessionId.slice(0, length)} `);
    }
  }
}

/**
 * The rows of these conversations, less the deleted ones. A preserved original is deleted or archived with its
 * conversation, unless the user has hidden that row itself.
 */
export function buildListRows(conversations: ListedConversation[], hidden: Map<string, Hiding>): ListRow[] {
  const rows = conversations.flatMap((conversation) =>
    toListRows(conversation).flatMap((row) => {
      const hiding = hidden.get(row.sessionId) ?? hidden.get(conversation.conversationId);
      return hiding === "deleted" ? [] : [{ ...row, isArchived: hiding === "archived" }];
    }),
  );
  tagLookAlikeTitles(rows);
  return rows;
}
