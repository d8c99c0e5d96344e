// The index never writes to the store. When it finds something that the store should have, it notes an amendment here,
// and `operations/amend-store.ts` makes it.
import type { ResolvedLink } from "../shared/resolution.ts";
import type { MigrationFacts } from "../store/migrations.ts";
import type { IndexDatabase } from "./database.ts";

export type Amendment =
  /** A source has added turns to a conversation that the store keeps. */
  | { kind: "grown"; firstId: string }
  /** A copy's header lists sessions that the user had rejected, and the store has since been lost. */
  | { kind: "rejections"; conversationId: string; sessionIds: string[] }
  /**
   * Sessions have gained turns since a migration. The store must know, or deleting their file or chat would go
   * unnoticed.
   */
  | {
      kind: "laterTurns";
      conversationId: string;
      sessionId: string;
      facts: Pick<MigrationFacts, "wasContinued" | "hostSessions">;
    }
  /** An added chat's conversation is gone, so only that chat still has its text. */
  | { kind: "orphan"; addedId: string }
  /**
   * The user made decisions about a rollout with no host, and a host's conversation has since turned out to hold it.
   */
  | { kind: "merge"; conversationId: string; link: ResolvedLink; isLastLink: boolean };

/** The step of an update that noted an amendment. Each run of a step replaces what it noted for that id before. */
type AmendingStep = "hostId" | "conversation";

type NotedAmendments = { id: string; step: AmendingStep; amendments: Amendment[] };

export function noteAmendments(db: IndexDatabase, { id, step, amendments }: NotedAmendments): void {
  if (amendments.length === 0) db.sql.run("DELETE FROM amendments WHERE id = ? AND step = ?", id, step);
  else db.sql.run("INSERT OR REPLACE INTO amendments VALUES (?, ?, ?)", id, step, JSON.stringify(amendments));
}

export function readNotedAmendments({ sql }: IndexDatabase): NotedAmendments[] {
  const rows = sql.tuples<[string, AmendingStep, string]>("SELECT id, step, json FROM amendments");
  return rows.map(([id, step, json]) => ({ id, step, amendments: JSON.parse(json) }));
}
