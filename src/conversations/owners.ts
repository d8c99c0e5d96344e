// Which native sessions are conversations', and so must not be listed or deleted as ordinary ones.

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

/** `owns` are its links and migrated sessions, and `taken` the one that it is migrated to now. */
type Ownership = { conversationId: string; owns: string[]; taken: string | undefined };

/** A conversation with no host keeps codex-acp's row, except while it is migrated. */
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

/** Where copies of a conversation share a session, it is the one's that is migrated to it. */
export function ownersAmong(ownerships: Ownership[]): Record<string, string> {
  const owned = ownerships.flatMap(({ conversationId, owns }) => owns.map((id) => [id, conversationId]));
  const taken = ownerships.flatMap(({ conversationId, taken }) => (taken ? [[taken, conversationId]] : []));
  return Object.fromEntries([...owned, ...taken]);
}

/** Opening a session writes to its file too, so the file's own time would not do. */
function lastLaterTurnAt(db: IndexDatabase, { findings, decisions }: Row): number | undefined {
  const record = migrationInForce(decisions.migrations);
  const file = record && fileOf(db, record.sessionId);
  if (!record || !file) return undefined;
  const hasCarriedTurnsOver = record.turns.total > record.legacyTurns;
  const after = hasCarriedTurnsOver ? 0 : record.createdAt;
  if (!isCompressed(file.path)) return lastSaidAt(file.path, after);
  // Its end cannot be read by itself, but it has been idle for long enough to be in the index.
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
  const [hidden, replacedThreads, attempts] = await services.store.read(
    (sql) => [hiddenRows(sql), threadsByStandIn(sql), openAttempts(sql)] as const,
  );
  const owners = ownersAmong(summaries.map(({ ownership }) => ownership));
  const released = new Set(summaries.flatMap((summary) => summary.released));
  // Stitched sessions that are not recorded yet, and may never be.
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
    standIns: replacedThreads,
  };
}
