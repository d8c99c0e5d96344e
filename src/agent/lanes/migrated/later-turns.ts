// Finds the turns that a migrated session lacks, and tells the user of them or joins them to it.
import { describeFidelity } from "../../../migration/describe-migration.ts";
import { lookAtConversation } from "../../../operations/look-at-catalog.ts";
import { hasTurnSince } from "../../../rollouts/read-rollout.ts";
import { untilAborted } from "../../../rpc/abort.ts";
import type { Precedent } from "../../../shared/permissions/turn-permissions.ts";
import { isOfOrdinarySession, type MigrationRecord, markTurnsAnnounced } from "../../../store/migrations.ts";
import { migrateInAgent } from "../../session/change-route.ts";
import type { AdmittedCall } from "../lane.ts";
import { laterTurnsNotice, partialNotice } from "../notices.ts";

/** The longest that a reply waits for the index. After that, a notice is shortened or left to the next reply. */
const LONGEST_WAIT_MS = 1000;

/**
 * Describes what the model lacks, if the migration left something out or the session has a summary. If the index is
 * slow to answer, only the losses that were recorded with the migration are named.
 */
export async function describeMissingContext(
  { services, signal }: AdmittedCall,
  record: MigrationRecord,
  { models }: Precedent,
): Promise<string | undefined> {
  const hadLosses = record.losses.length > 0;
  if (!hadLosses && !models?.hasSummary) return undefined;
  const deadline = AbortSignal.any([signal, AbortSignal.timeout(LONGEST_WAIT_MS)]);
  const inspecting = services.index.isScanning
    ? undefined
    : untilAborted(lookAtConversation(services.catalog, record.conversationId, "last"), deadline);
  const inspection = await inspecting?.catch(() => undefined);
  const present = inspection?.conversation.migration;
  if (!present) return hadLosses ? partialNotice({ losses: record.losses }) : undefined;
  return present.fidelity === "partial" ? partialNotice(present) : undefined;
}

/**
 * Joins the turns that a repaired session's original has gained. The original's id leads to the copy in the bridge, but
 * Codex's own apps can still go on in the original. Returns whether the thread is now in a new copy.
 */
export async function joinTurnsOfOriginal(admitted: AdmittedCall, record: MigrationRecord): Promise<boolean> {
  const { services, thread } = admitted;
  const { conversationId, sessionId, createdAt } = record;
  if (!isOfOrdinarySession(record) || sessionId === conversationId || thread.state.isIntroduced) return false;
  if (!(await hasTurnSince(services.places.codexHome, conversationId, createdAt))) return false;
  const migration = await migrateInAgent(admitted, conversationId, { runsIn: "bridge" });
  if (migration.sessionId === sessionId) return false;
  const joined = `The original session has gone on since its repair, so this thread has the turns of both: ${describeFidelity(migration)}.`;
  services.client.notice(thread.id, joined);
  return true;
}

/**
 * Tells the user once, after an answer, that the legacy conversation has gained turns since its migration. This comes
 * after the answer so that no prompt waits for the index.
 */
export async function announceLaterTurns(
  { services, thread, signal }: AdmittedCall,
  migration: MigrationRecord,
): Promise<void> {
  const { catalog, client, index, store } = services;
  const { conversationId, announcedTurns } = migration;
  const { generation } = index;
  if (thread.state.countedAt === generation || index.isScanning) return;
  const deadline = AbortSignal.any([signal, AbortSignal.timeout(LONGEST_WAIT_MS)]);
  const counting = catalog.refresh("changes", { ifQuick: true }).then(() => catalog.countTurns(conversationId));
  const total = await untilAborted(counting, deadline).catch(() => undefined);
  if (total === undefined) return;
  thread.apply({ type: "turnsCounted", generation });
  if (total <= announcedTurns) return;
  await store.tryWrite((sql) => markTurnsAnnounced(sql, conversationId, total));
  client.noticeAfterText(thread.id, laterTurnsNotice(migration, total));
}
