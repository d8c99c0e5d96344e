import { AGENT_METHODS } from "@agentclientprotocol/sdk/unstable";
import { describeAcpError } from "../../../codex/acp-errors.ts";
import { amendMigration } from "../../../store/migrations.ts";
import type { MigratedCall } from "../lane.ts";
import { readStoredConversationTitle } from "../title.ts";

/**
 * Gives a session that was taken over its conversation's title, at its first use. Otherwise codex-acp would make up a
 * title for it.
 */
export async function nameSessionOnce({ services, route: { origin, nativeId } }: MigratedCall): Promise<void> {
  if (origin.kind !== "migration") return;
  const { conversationId, isNamed, undoneAt } = origin.record;
  // A conversation with no host goes by its native id, and keeps whatever name Codex has for it.
  if (isNamed || undoneAt !== null || conversationId === nativeId) return;
  const { store, upstream, log } = services;
  const title = await readStoredConversationTitle(store, conversationId);
  try {
    await upstream.requestOnBehalf(
      { method: AGENT_METHODS.session_set_title, params: { title } },
      { sessionId: nativeId },
    );
    await store.tryWrite((sql) => amendMigration(sql, conversationId, { isNamed: true }));
  } catch (error) {
    log.debug(`Session ${nativeId} stays without a name: ${describeAcpError(error)}`);
  }
}
