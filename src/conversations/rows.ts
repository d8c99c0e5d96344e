// Reads conversations from the index. Each row is joined with the user's present decisions, and no read waits for an
// update.
import type { IndexDatabase } from "../index/database.ts";
import { storedTextOf } from "../index/families.ts";
import { liveCopyOf } from "../index/host-copies.ts";
import type { Facts, Findings } from "../index/row-types.ts";
import type { Work } from "../index/work.ts";
import type { Quotable } from "../migration/quoted-turns.ts";
import type { HostConversation, HostTurn } from "../shared/conversation.ts";
import { firstIdOf } from "../sources/conversation-ids.ts";
import { isOrdinarySession, isOwnRollout } from "../sources/hosts.ts";
import { typedText } from "../sources/prompts.ts";
import { type Decisions, decisionReader, migrationInForce } from "../store/decisions.ts";
import type { Statements } from "../store/sqlite.ts";
import { readQuotables } from "./exchanges.ts";
import type { Holding } from "./inspection.ts";

/**
 * One conversation as the index and the store have it. `findings` is undefined until it has been resolved. `realCwd` is
 * its workspace with the links resolved, or null if that is gone.
 */
export type Row = {
  facts: Facts;
  realCwd: string | null;
  findings: Findings | undefined;
  decisions: Decisions;
  /** These are read only for a conversation whose turns are quoted to the model (`--recap`), or are about to be. */
  quotables?: Quotable[];
};

type StoredRow = { id: string; facts: string; realPath: string | null; json: string | null };

const ROWS = `SELECT id, facts, realPath, findings.json
  FROM conversations LEFT JOIN findings USING (id) LEFT JOIN workspaces ON path = cwd`;
const LISTED_ROWS = `${ROWS} WHERE visibility = 'listed'`;
const ROWS_OF_IDS = `${ROWS} WHERE id IN (SELECT value FROM json_each(?)) AND +visibility != 'unlisted'`;

/**
 * Gives what `use` makes of each conversation's row, in no particular order. With no `ids`, it reads the listed
 * conversations: those of hosts, and any other that was migrated.
 */
export function readRows<Result>(
  { db, store }: Work,
  ids: string[] | undefined,
  use: (row: Row) => Result,
): Promise<Result[]> {
  return store.read((sql) => {
    const readDecisionsFor = decisionReader(sql, ids?.length ?? Number.POSITIVE_INFINITY);
    const stored = ids ? db.sql.each<StoredRow>(ROWS_OF_IDS, JSON.stringify(ids)) : db.sql.each<StoredRow>(LISTED_ROWS);
    return Array.from(stored, ({ id, facts, realPath, json }) => {
      const row: Row = {
        facts: JSON.parse(facts),
        realCwd: realPath,
        findings: json ? JSON.parse(json) : undefined,
        decisions: readDecisionsFor(id),
      };
      const quotesTurns = migrationInForce(row.decisions.migrations)?.options?.recap;
      return use(quotesTurns ? withQuotables(db, sql, row) : row);
    });
  });
}

/** Adds `quotables` to a row. The row stays as it is while its text and its facts disagree, as during an update. */
export function withQuotables(db: IndexDatabase, sql: Statements, row: Row): Row {
  if (row.quotables) return row;
  const host = storedTextOf(db, sql, row.facts.conversationId);
  if (host?.turns.length !== row.facts.hostTurns) return row;
  return { ...row, quotables: readQuotables(sql, { host, onlyInApps: readTurnsOnlyInApps(db, row) }) };
}

/** Reads the text of a conversation with no host from its one rollout. */
async function textInRollout({
  facts: { hostTurns: _, ...facts },
  findings,
}: Row): Promise<HostConversation | undefined> {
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
export async function textOf({ db, store }: Work, row: Row): Promise<HostConversation | undefined> {
  const stored = await store.read((sql) => storedTextOf(db, sql, row.facts.conversationId));
  if (stored) return stored;
  return isOwnRollout(row.facts) ? textInRollout(row) : undefined;
}

/** Reads, from the added chats themselves, the text of the turns that no session holds any more. */
export function readTurnsOnlyInApps(db: IndexDatabase, { findings }: Row): Holding["onlyInApps"] {
  const chatsWithLostTurns = findings?.addedChats.filter(({ lost }) => lost.length > 0) ?? [];
  return chatsWithLostTurns.flatMap((chat) => {
    const ownTurns = liveCopyOf(db, firstIdOf(chat))?.turns ?? [];
    return chat.lost.flatMap(({ ownIndex, mark, after }) => {
      const turn = ownTurns[ownIndex ?? -1];
      return turn ? [{ ...turn, mark, after }] : [];
    });
  });
}

export function legacyTurnsOf({ facts, decisions }: Row): number {
  return facts.hostTurns + decisions.turns.length;
}

/**
 * Whether a chat was made and never used. A preview has no turns either, but is told apart by having no findings yet.
 */
export function isEmpty(row: Row): boolean {
  return row.findings !== undefined && legacyTurnsOf(row) === 0 && !isOrdinarySession(row.facts);
}
