// Makes the rows of a conversation for each rollout with no host that a request has reached.
import { NO_DECISIONS } from "../store/decisions.ts";
import { hasAddedChats } from "./added-chats.ts";
import { type IndexWrite, runInBatches } from "./batches.ts";
import type { IndexDatabase } from "./database.ts";
import { findLaterSessions } from "./later-sessions.ts";
import type { LoneSession, LoneSessionJob } from "./lone-session.ts";
import { removeRequestedRows } from "./reach.ts";
import { findStitchIds } from "./rollout-rows.ts";
import type { ConversationFindings } from "./row-types.ts";
import type { IndexServices, UpdateServices } from "./services.ts";

/** Adds any copies and added chats to the findings that a worker has made from the file alone. */
async function completeLoneFindings(
  services: IndexServices,
  { facts: { conversationId }, turns, findings }: LoneSession,
): Promise<string> {
  const mayHaveGoneOn = hasAddedChats(services.db) || findStitchIds(services.db, conversationId).length > 0;
  if (!mayHaveGoneOn) return findings;
  const { resolution, chain }: ConversationFindings = JSON.parse(findings);
  const inputs = { subject: { conversationId, turns }, decisions: NO_DECISIONS, chain, isContested: false };
  const { watched: _, ...sessions } = await findLaterSessions(services, inputs);
  return JSON.stringify({ resolution, chain, ...sessions } satisfies ConversationFindings);
}

function storeRequestedRows(
  db: IndexDatabase,
  { hash }: LoneSessionJob,
  { facts }: LoneSession,
  findings: string,
): void {
  const { conversationId: id, source, title, cwd } = facts;
  const isKnown = "SELECT 1 FROM conversations JOIN findings USING (id) WHERE id = ? AND hash = ? AND json = ?";
  // Rewriting unchanged findings would raise their version, and make the next search gather the text again.
  if (db.sql.get(isKnown, id, hash, findings)) return;
  const insert = "INSERT OR REPLACE INTO conversations VALUES (?, 'requested', ?, NULL, ?, ?, ?, ?, ?, NULL)";
  db.sql.run(insert, id, source, id, title, cwd, hash, JSON.stringify(facts));
  db.sql.run("INSERT OR REPLACE INTO findings (id, json) VALUES (?, ?)", id, findings);
}

async function prepareRequestedWrite(
  services: IndexServices,
  job: LoneSessionJob,
  session: LoneSession | undefined,
): Promise<IndexWrite> {
  if (!session) return () => removeRequestedRows(services.db, job.file.threadId);
  const findings = await completeLoneFindings(services, session);
  return () => storeRequestedRows(services.db, job, session, findings);
}

export async function makeRequestedRows(services: UpdateServices, jobs: LoneSessionJob[]): Promise<void> {
  const { db, openPool, onProgress } = services;
  const pool = await openPool();
  let done = 0;
  await pool.run("lone", jobs, async (batch, sessions) => {
    await runInBatches(db, batch.entries(), ([index, job]) => prepareRequestedWrite(services, job, sessions[index]));
    done += batch.length;
    onProgress?.(done, jobs.length);
  });
}
