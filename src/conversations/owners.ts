// Says which native sessions belong to conversations, and so must not be listed or deleted as ordinary ones. The
// session list is built from that.
import { difference } from "es-toolkit";
import type { IndexDatabase } from "../index/database.ts";
import { fileOf } from "../index/rollout-rows.ts";
import type { Work } from "../index/work.ts";
import type { Conversation } from "../protocol/schemas.ts";
import { lastSaidAt } from "../rollouts/last-said.ts";
import { isCompressed } from "../rollouts/rollout-files.ts";
import { isOwnRollout } from "../sources/hosts.ts";
import { capturedIdsOf, migrationInForce, sessionsNamedIn } from "../store/decisions.ts";
import { openAttempts } from "../store/migrations.ts";
import { hiddenRows, threadsByStandIn } from "../store/routes.ts";
import { type Listed, type Listing, listRows } from "./listing.ts";
import { isEmpty, type Row, readRows } from "./rows.ts";
import { situationOf } from "./situation.ts";
import type { Surroundings } from "./surroundings.ts";
import { viewOf } from "./view.ts";

/**
 * `owns` are a conversation's links and migrated sessions. `taken` is the session that it is migrated to at present.
 */
type Ownership = { conversationId: string; owns: string[]; taken: string | undefined };

/**
 * Whether the bridge lists a conversation. One with no host is left to codex-acp's list, except while it is migrated.
 */
function hasRowOfItsOwn({ facts, decisions }: Row): boolean {
  return !isOwnRollout(facts) || migrationInForce(decisions.migrations) !== undefined;
}

export function ownershipOf(row: Row): Ownership {
  const { facts, findings, decisions } = row;
  const inForce = migrationInForce(decisions.migrations);
  const migrated = inForce ? [inForce.sessionId, ...inForce.links.map(({ id }) => id)] : [];
  const found = findings ? [...findings.chain, ...findings.stitches].map(({ id }) => id) : sessionsNamedIn(decisions);
  const disowned = hasRowOfItsOwn(row) ? decisions.rejected : [facts.conversationId];
  const owns = difference([...found, ...capturedIdsOf(decisions), ...migrated], disowned);
  return { conversationId: facts.conversationId, owns, taken: inForce?.sessionId };
}

/**
 * Maps each session to its conversation. If duplicates of a conversation share a session, the one that is migrated to
 * it wins.
 */
export function ownersAmong(ownerships: Ownership[]): Record<string, string> {
  const owned = ownerships.flatMap(({ conversationId, owns }) => owns.map((id) => [id, conversationId]));
  const taken = ownerships.flatMap(({ conversationId, taken }) => (taken ? [[taken, conversationId]] : []));
  return Object.fromEntries([...owned, ...taken]);
}

/**
 * The time of the last turn made since the migration. The file's own time would not do, because merely opening a
 * session writes to its file.
 */
function lastLaterTurnAt(db: IndexDatabase, { findings, decisions }: Row): number | undefined {
  const record = migrationInForce(decisions.migrations);
  const file = record && fileOf(db, record.sessionId);
  if (!record || !file) return undefined;
  const hasCarriedTurnsOver = record.turns.total > record.legacyTurns;
  const after = hasCarriedTurnsOver ? 0 : record.createdAt;
  if (!isCompressed(file.path)) return lastSaidAt(file.path, after);
  // The end of a compressed file cannot be read by itself. But Codex compresses only idle files, so the index has its
  // last turn.
  const session = [...(findings?.chain ?? []), ...(findings?.stitches ?? [])].find(({ id }) => id === record.sessionId);
  const time = session?.liveTurns.at(-1)?.time ?? 0;
  return time > after ? time : undefined;
}

function toListedConversation(row: Row, view: Conversation, activeAt: number | undefined): Listed {
  const { conversationId, source, title, cwd, updatedAt, migration } = view;
  const isIndexing = !row.findings && !migration;
  const status = isIndexing ? "indexing" : view.status;
  const realCwd = cwd === row.facts.cwd ? (row.realCwd ?? undefined) : undefined;
  return { conversationId, source, title, cwd, updatedAt, migration, status, activeAt, realCwd };
}

export async function listingOf(services: Work, machineState: Surroundings): Promise<Listing> {
  const summaries = await readRows(services, undefined, (row) => {
    const view = viewOf(row, situationOf(row, machineState));
    const listed = toListedConversation(row, view, lastLaterTurnAt(services.db, row));
    return {
      listed: hasRowOfItsOwn(row) && !isEmpty(row) ? [listed] : [],
      ownership: ownershipOf(row),
      released: row.findings?.released ?? [],
      candidates: view.candidates.map(({ id }) => id),
    };
  });
  const [hidden, replaced, attempts] = await services.store.read(
    (sql) => [hiddenRows(sql), threadsByStandIn(sql), openAttempts(sql)] as const,
  );
  const owners = ownersAmong(summaries.map(({ ownership }) => ownership));
  const released = new Set(summaries.flatMap((summary) => summary.released));
  // The copies of migrations that are not recorded yet, and may never be.
  const drafts = attempts.flatMap(({ path, sessionId }) => (path ? [sessionId] : []));
  return {
    rows: listRows(
      summaries.flatMap(({ listed }) => listed),
      hidden,
    ),
    hasConversations: summaries.length > 0,
    owners,
    unlisted: [...Object.keys(owners).filter((id) => !released.has(id)), ...drafts, ...hidden.keys()],
    released: [...released],
    candidates: summaries.flatMap(({ candidates }) => candidates),
    standIns: replaced,
  };
}
