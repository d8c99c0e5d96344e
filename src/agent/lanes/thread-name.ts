import { AGENT_METHODS } from "@agentclientprotocol/sdk/unstable";
import { causeOf } from "../../codex/acp-errors.ts";
import { amendMigration } from "../../store/migrations.ts";
import type { MigratedVisit } from "./lane.ts";
import { readTitle } from "./title.ts";

/** codex-acp makes up a title for a thread that has no name. A session that was taken over gets its own at its first use. */
export async function nameOnce({ services, route: { origin, nativeId } }: MigratedVisit): Promise<void> {
  if (origin.kind !== "migration") return;
  const { conversationId, isNamed, undoneAt } = origin.record;
  // One with no host is known by whatever name Codex has for it.
  if (isNamed || undoneAt !== null || conversationId === nativeId) return;
  const { store, upstream, log } = services;
  const title = await readTitle(store, conversationId);
  try {
    await upstream.requestOnBehalf(
      { method: AGENT_METHODS.session_set_title, params: { title } },
      { sessionId: nativeId },
    );
    await store.tryWrite((sql) => amendMigration(sql, conversationId, { isNamed: true }));
  } catch (error) {
    log.debug(`Session ${nativeId} stays without a name: ${causeOf(error)}`);
  }
}
