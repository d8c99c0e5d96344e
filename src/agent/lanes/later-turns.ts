import { untilAborted } from "../../rpc/abort.ts";
import { type MigrationRecord, markAnnounced } from "../../store/migrations.ts";
import type { Arrival } from "./lane.ts";
import { laterTurnsNotice } from "./notices.ts";

/** Past this the reply ends without the notice, and the next one has it. */
const LONGEST_WAIT_MS = 1000;

/** Says once, after an answer, that the legacy side has gone on. The prompt itself never waits for the index. */
export async function announceLaterTurns(
  { bridge, thread, signal }: Arrival,
  migration: MigrationRecord,
): Promise<void> {
  const { catalog, client, index, store } = bridge;
  const { conversationId, announcedTurns } = migration;
  const { generation } = index;
  if (thread.state.countedAt === generation || index.isScanning) return;
  const patience = AbortSignal.any([signal, AbortSignal.timeout(LONGEST_WAIT_MS)]);
  const total = await untilAborted(catalog.countTurns(conversationId), patience).catch(() => undefined);
  if (total === undefined) return;
  thread.apply({ type: "turnsCounted", generation });
  if (total <= announcedTurns) return;
  await store.tryWrite((sql) => markAnnounced(sql, conversationId, total));
  client.notice(thread.id, laterTurnsNotice(migration, total));
}
