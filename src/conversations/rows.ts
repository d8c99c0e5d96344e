// Reads conversations from the index. Each row is joined with the user's present decisions, and no read waits for an
// update.
import type { IndexDatabase } from "../index/database.ts";
import { readStoredText } from "../index/families.ts";
import { readHostCopy } from "../index/host-copies.ts";
import type { ConversationFacts, ConversationFindings } from "../index/row-types.ts";
import type { IndexServices } from "../index/services.ts";
import type { QuotableTurn } from "../migration/quoted-turns.ts";
import type { HostConversation, HostTurn } from "../shared/conversation.ts";
import { deriveFirstId } from "../sources/conversation-ids.ts";
import { isOrdinarySession, isOwnRollout } from "../sources/hosts.ts";
import { typedText } from "../sources/prompts.ts";
import { type ConversationDecisions, openDecisionReader, pickMigrationInForce } from "../store/decisions.ts";
import type { Statements } from "../store/sqlite.ts";
import type { TextAndSessions } from "./inspection.ts";
import { readQuotables } from "./stored-exchanges.ts";

/**
 * One conversation as the index and the store have it. `findings` is undefined until it has been resolved. `realCwd` is
 * its workspace with the links resolved, or null if that is gone.
 */
export type ConversationRow = {
  facts: ConversationFacts;
  realCwd: string | null;
  findings: ConversationFindings | undefined;
  decisions: ConversationDecisions;
  /** These are read only for a conversation whose turns are quoted to the model (`--recap`), or are about to be. */
  quotables?: QuotableTurn[];
};

type ConversationColumns = { id: string; facts: string; realPath: string | null; json: string | null };

const ROWS = `SELECT id, facts, realPath, findings.json
  FROM conversations LEFT JOIN findings USING (id) LEFT JOIN workspaces ON path = cwd`;
const LISTED_ROWS = `${ROWS} WHERE visibility = 'listed'`;
const ROWS_OF_IDS = `${ROWS} WHERE id IN (SELECT value FROM json_each(?)) AND +visibility != 'unlisted'`;

/**
 * Gives what `use` makes of each conversation's row, in no particular order. With no `ids`, it reads the listed
 * conversations: those of hosts, and any other that was migrated.
 */
export function readConversationRows<Result>(
  { db, store }: IndexServices,
  ids: string[] | undefined,
  use: (row: ConversationRow) => Result,
): Promise<Result[]> {
  return store.read((sql) => {
    const readDecisionsFor = openDecisionReader(sql, ids?.length ?? Number.POSITIVE_INFINITY);
    const stored = ids
      ? db.sql.each<ConversationColumns>(ROWS_OF_IDS, JSON.stringify(ids))
      : db.sql.each<ConversationColumns>(LISTED_ROWS);
    return Array.from(stored, ({ id, facts, realPath, json }) => {
      const row: ConversationRow = {
        facts: JSON.parse(facts),
        realCwd: realPath,
        findings: json ? JSON.parse(json) : undefined,
        decisions: readDecisionsFor(id),
      };
      const quotesTurns = pickMigrationInForce(row.decisions.migrations)?.options?.recap;
      return use(quotesTurns ? loadQuotables(db, sql, row) : row);
    });
  });
}

/** Adds `quotables` to a row. The row stays as it is while its text and its facts disagree, as during an update. */
export function loadQuotables(db: IndexDatabase, sql: Statements, row: ConversationRow): ConversationRow {
  if (row.quotables) return row;
  const host = readStoredText(db, sql, row.facts.conversationId);
  if (host?.turns.length !== row.facts.hostTurns) return row;
  return { ...row, quotables: readQuotables(sql, { host, onlyInApps: readTurnsOnlyInApps(db, row) }) };
}

/** Reads the text of a conversation with no host from its one rollout. */
async function readTextFromRollout({
  facts: { hostTurns: _, ...facts },
  findings,
}: ConversationRow): Promise<HostConversation | undefined> {
  const [link] = findings?.chain ?? [];
  if (!link) return undefined;
  if (link.held.length === 0) return { ...facts, opening: [], turns: [] };
  const { readTurns } = await import("../rollouts/transcript.ts");
  const turns: HostTurn[] = [];
  for await (const { prompt, time, items } of readTurns(link.parts, link.header.format === "bare", link.held)) {
    // Only the answers are kept. A replay takes reasoning and tool calls from the rollout, for as long as that exists.
    const messages = items.filter(({ kind }) => kind === "message");
    turns.push({ text: typedText(prompt), time, startsRuntime: false, sessionId: link.id, items: messages });
  }
  return { ...facts, opening: [], turns };
}

/** A conversation's prompts and answers. Undefined while the index has only a preview of it. */
export async function readConversationText(
  { db, store }: IndexServices,
  row: ConversationRow,
): Promise<HostConversation | undefined> {
  const stored = await store.read((sql) => readStoredText(db, sql, row.facts.conversationId));
  if (stored) return stored;
  return isOwnRollout(row.facts) ? readTextFromRollout(row) : undefined;
}

/** Reads, from the added chats themselves, the text of the turns that no session holds any more. */
export function readTurnsOnlyInApps(db: IndexDatabase, { findings }: ConversationRow): TextAndSessions["onlyInApps"] {
  const chatsWithLostTurns = findings?.addedChats.filter(({ lost }) => lost.length > 0) ?? [];
  return chatsWithLostTurns.flatMap((chat) => {
    const ownTurns = readHostCopy(db, deriveFirstId(chat))?.turns ?? [];
    return chat.lost.flatMap(({ ownIndex, mark, after }) => {
      const turn = ownTurns[ownIndex ?? -1];
      return turn ? [{ ...turn, mark, after }] : [];
    });
  });
}

export function countLegacyTurnsInRow({ facts, decisions }: ConversationRow): number {
  return facts.hostTurns + decisions.turns.length;
}

/**
 * Whether a chat was made and never used. A preview has no turns either, but is told apart by having no findings yet.
 */
export function isUnusedChat(row: ConversationRow): boolean {
  return row.findings !== undefined && countLegacyTurnsInRow(row) === 0 && !isOrdinarySession(row.facts);
}
