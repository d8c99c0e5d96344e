// Which native sessions are conversations', and so must not be listed or deleted as ordinary ones.

import { statSync } from "node:fs";
import type { IndexDatabase } from "../index/database.ts";
import { fileOf } from "../index/rollout-rows.ts";
import type { Work } from "../index/work.ts";
import { capturedIdsOf, migrationInForce } from "../store/decisions.ts";
import { openAttempts } from "../store/migrations.ts";
import { hiddenRows, threadsByStandIn } from "../store/routes.ts";
import { type Listed, type Listing, listRows } from "./listing.ts";
import { type Row, readRows, type Surroundings, situationOf } from "./rows.ts";
import { viewOf } from "./view.ts";

/** `owns` are its links and migrated sessions, and `taken` the one that it is migrated to now. */
export type Ownership = { conversationId: string; owns: string[]; taken: string | undefined };

export function ownershipOf({ facts, findings, decisions }: Row): Ownership {
  const migrated = decisions.migrations.flatMap(({ sessionId, links }) => [sessionId, ...links.map(({ id }) => id)]);
  const owns = [...(findings?.chain.map(({ id }) => id) ?? []), ...capturedIdsOf(decisions), ...migrated];
  return { conversationId: facts.conversationId, owns, taken: migrationInForce(decisions.migrations)?.sessionId };
}

/** Where copies of a conversation share a session, it is the one's that is migrated to it. */
export function ownersAmong(ownerships: Ownership[]): Record<string, string> {
  const owned = ownerships.flatMap(({ conversationId, owns }) => owns.map((id) => [id, conversationId]));
  const taken = ownerships.flatMap(({ conversationId, taken }) => (taken ? [[taken, conversationId]] : []));
  return Object.fromEntries([...owned, ...taken]);
}

function lastWriteTo(db: IndexDatabase, sessionId: string | undefined): number | undefined {
  const file = sessionId === undefined ? undefined : fileOf(db, sessionId);
  return file && statSync(file.path, { throwIfNoEntry: false })?.mtimeMs;
}

export async function listingOf(work: Work, surroundings: Surroundings): Promise<Listing> {
  const summaries = await readRows(work, undefined, (row) => {
    const { conversationId, title, cwd, updatedAt, migration, status, candidates } = viewOf(
      row,
      situationOf(row, surroundings),
    );
    const listed: Listed = {
      ...{ conversationId, title, cwd, updatedAt, migration },
      status: row.findings || migration ? status : "indexing",
      activeAt: lastWriteTo(work.db, migration?.sessionId),
      realCwd: cwd === row.facts.cwd ? (row.realCwd ?? undefined) : undefined,
    };
    return {
      listed,
      ownership: ownershipOf(row),
      released: row.findings?.released ?? [],
      candidates: candidates.map(({ id }) => id),
    };
  });
  const [hidden, standIns, attempts] = await work.store.read(
    (sql) => [hiddenRows(sql), threadsByStandIn(sql), openAttempts(sql)] as const,
  );
  const owners = ownersAmong(summaries.map(({ ownership }) => ownership));
  const released = new Set(summaries.flatMap((summary) => summary.released));
  // Stitched sessions that are not recorded yet, and may never be.
  const drafts = attempts.flatMap(({ path, sessionId }) => (path ? [sessionId] : []));
  return {
    rows: listRows(
      summaries.map(({ listed }) => listed),
      hidden,
    ),
    hasConversations: summaries.length > 0,
    owners,
    unlisted: [...Object.keys(owners).filter((id) => !released.has(id)), ...drafts, ...hidden.keys()],
    released: [...released],
    candidates: summaries.flatMap(({ candidates }) => candidates),
    standIns,
  };
}
