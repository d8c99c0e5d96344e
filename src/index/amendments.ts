// The index never writes to the store. What it finds that the store should know, it notes here for an operation.
import type { Link } from "../shared/resolution.ts";
import type { MigrationFacts } from "../store/migrations.ts";
import type { IndexDatabase } from "./database.ts";

export type Amendment =
  /** A source has extended a conversation that the bridge keeps. */
  | { kind: "grown"; firstId: string }
  /** A lost store had these when a copy was made. */
  | { kind: "rejections"; conversationId: string; sessionIds: string[] }
  /** Which sessions have turns that would be forgotten with a deleted file or chat. */
  | {
      kind: "laterTurns";
      conversationId: string;
      sessionId: string;
      facts: Pick<MigrationFacts, "wasContinued" | "hostSessions">;
    }
  /** Only this added chat still has its conversation's text. */
  | { kind: "orphan"; addedId: string }
  /** The user made decisions about a rollout before this conversation turned out to hold it. */
  | { kind: "merge"; conversationId: string; link: Link; isLastLink: boolean };

/** Each step of an update replaces what it noted for an id the last time. */
type Step = "hostId" | "conversation";

type Noted = { id: string; step: Step; amendments: Amendment[] };

export function noteAmendments(db: IndexDatabase, { id, step, amendments }: Noted): void {
  if (amendments.length === 0) db.sql.run("DELETE FROM amendments WHERE id = ? AND step = ?", id, step);
  else db.sql.run("INSERT OR REPLACE INTO amendments VALUES (?, ?, ?)", id, step, JSON.stringify(amendments));
}

export function notedAmendments({ sql }: IndexDatabase): Noted[] {
  const rows = sql.tuples<[string, Step, string]>("SELECT id, step, json FROM amendments");
  return rows.map(([id, step, json]) => ({ id, step, amendments: JSON.parse(json) }));
}
