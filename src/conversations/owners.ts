// Says which native sessions belong to conversations, and so must not be listed or deleted as ordinary ones. The
// session list is built from that.
import { difference } from "es-toolkit";
import type { IndexDatabase } from "../index/database.ts";
import { findIndexedFile } from "../index/rollout-rows.ts";
import type { IndexServices } from "../index/services.ts";
import type { Conversation } from "../protocol/schemas.ts";
import { readLastItemTime } from "../rollouts/last-item-time.ts";
import { isCompressed } from "../rollouts/rollout-files.ts";
import { isOwnRollout } from "../sources/hosts.ts";
import { listCapturedIds, listDecidedSessions, pickMigrationInForce } from "../store/decisions.ts";
import { readOpenAttempts } from "../store/migrations.ts";
import { readHiddenRows, readReplacedThreads } from "../store/threads-and-choices.ts";
import { buildListRows, type ListedConversation, type Listing } from "./listing.ts";
import type { MachineState } from "./machine-state.ts";
import { type ConversationRow, isUnusedChat, readConversationRows } from "./rows.ts";
import { buildSituation } from "./situation.ts";
import { toConversationView } from "./view.ts";

/**
 * `owns` are a conversation's links and migrated sessions. `taken` is the session that it is migrated to at present.
 */
type SessionOwnership = { conversationId: string; owns: string[]; taken: string | undefined };

/**
 * Whether the bridge lists a conversation. One with no host is left to codex-acp's list, except while it is migrated.
 */
function hasRowOfItsOwn({ facts, decisions }: ConversationRow): boolean {
  return !isOwnRollout(facts) || pickMigrationInForce(decisions.migrations) !== undefined;
}

export function toSessionOwnership(row: ConversationRow): SessionOwnership {
  const { facts, findings, decisions } = row;
  const inForce = pickMigrationInForce(decisions.migrations);
  const migrated = inForce ? [inForce.sessionId, ...inForce.links.map(({ id }) => id)] : [];
  const found = findings
    ? [...findings.chain, ...findings.stitches].map(({ id }) => id)
    : listDecidedSessions(decisions);
  const disowned = hasRowOfItsOwn(row) ? decisions.rejected : [facts.conversationId];
  const owns = difference([...found, ...listCapturedIds(decisions), ...migrated], disowned);
  return { conversationId: facts.conversationId, owns, taken: inForce?.sessionId };
}

/**
 * Maps each session to its conversation. If duplicates of a conversation share a session, the one that is migrated to
 * it wins.
 */
export function mapSessionsToOwners(ownerships: SessionOwnership[]): Record<string, string> {
  const owned = ownerships.flatMap(({ conversationId, owns }) => owns.map((id) => [id, conversationId]));
  const taken = ownerships.flatMap(({ conversationId, taken }) => (taken ? [[taken, conversationId]] : []));
  return Object.fromEntries([...owned, ...taken]);
}

/**
 * The time of the last turn made since the migration. The file's own time would not do, because merely opening a
 * session writes to its file.
 */
function readLastLaterTurnTime(db: IndexDatabase, { findings, decisions }: ConversationRow): number | undefined {
  const record = pickMigrationInForce(decisions.migrations);
  const file = record && findIndexedFile(db, record.sessionId);
  if (!record || !file) return undefined;
  const hasCarriedTurnsOver = record.turns.total > record.legacyTurns;
  const after = hasCarriedTurnsOver ? 0 : record.createdAt;
  if (!isCompressed(file.path)) return readLastItemTime(file.path, after);
  // The end of a compressed file cannot be read by itself. But Codex compresses only idle files, so the index has its
  // last turn.
  const session = [...(findings?.chain ?? []), ...(findings?.stitches ?? [])].find(({ id }) => id === record.sessionId);
  const time = session?.liveTurns.at(-1)?.time ?? 0;
  return time > after ? time : undefined;
}

function toListedConversation(
  row: ConversationRow,
  view: Conversation,
  activeAt: number | undefined,
): ListedConversation {
  const { conversationId, source, title, cwd, updatedAt, migration } = view;
  const isIndexing = !row.findings && !migration;
  const status = isIndexing ? "indexing" : view.status;
  const realCwd = cwd === row.facts.cwd ? (row.realCwd ?? undefined) : undefined;
  return { conversationId, source, title, cwd, updatedAt, migration, status, activeAt, realCwd };
}

export async function readListing(services: IndexServices, machineState: MachineState): Promise<Listing> {
  const summaries = await readConversationRows(services, undefined, (row) => {
    const view = toConversationView(row, buildSituation(row, machineState));
    const listed = toListedConversation(row, view, readLastLaterTurnTime(services.db, row));
    return {
      listed: hasRowOfItsOwn(row) && !isUnusedChat(row) ? [listed] : [],
      ownership: toSessionOwnership(row),
      released: row.findings?.released ?? [],
      candidates: view.candidates.map(({ id }) => id),
    };
  });
  const [hidden, replaced, attempts] = await services.store.read(
    (sql) => [readHiddenRows(sql), readReplacedThreads(sql), readOpenAttempts(sql)] as const,
  );
  const owners = mapSessionsToOwners(summaries.map(({ ownership }) => ownership));
  const released = new Set(summaries.flatMap((summary) => summary.released));
  // The copies of migrations that are not recorded yet, and may never be.
  const drafts = attempts.flatMap(({ path, sessionId }) => (path ? [sessionId] : []));
  return {
    rows: buildListRows(
      summaries.flatMap(({ listed }) => listed),
      hidden,
    ),
    hasConversations: summaries.length > 0,
    owners,
    unlisted: [...Object.keys(owners).filter((id) => !released.has(id)), ...drafts, ...hidden.keys()],
    released: [...released],
    candidates: summaries.flatMap(({ candidates }) => candidates),
    replacedThreads: replaced,
  };
}
