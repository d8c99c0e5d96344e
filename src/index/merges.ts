// Finds the rollouts that the user had made decisions about before a host's conversation turned out to hold them.
import type { Resolution } from "../shared/resolution.ts";
import { awaitsMerge, merge } from "../store/merges.ts";
import { familyOf } from "./conversation-rows.ts";
import type { Work } from "./work.ts";

/** Says whether any was merged. If the store cannot be written, both stay as they are until the next change. */
export async function mergeClaimedRollouts(
  { db, store }: Work,
  resolutions: Map<string, Resolution>,
): Promise<boolean> {
  const claims = [...resolutions].flatMap(([conversationId, { links }]) =>
    links.map((link) => ({ conversationId, link, isLast: link === links.at(-1) })),
  );
  const waiting = await store.read((sql) =>
    claims.filter(({ conversationId, link }) => awaitsMerge(sql, link.id, conversationId)),
  );
  if (waiting.length === 0) return false;
  const merged = await store.tryWrite((sql) =>
    waiting.filter(({ conversationId, link, isLast }) => {
      const [firstId = ""] = db.sql.column("SELECT firstId FROM conversations WHERE id = ?", conversationId);
      const host = familyOf(db, sql, firstId).members.find((member) => member.conversationId === conversationId);
      if (host) merge(sql, host, link, isLast);
      return host !== undefined;
    }),
  );
  return (merged?.length ?? 0) > 0;
}
