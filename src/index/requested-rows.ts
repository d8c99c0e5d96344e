// Makes the rows of a conversation for each rollout with no host that a request has reached.
import { NO_DECISIONS } from "../store/decisions.ts";
import { hasAddedChats } from "./added-chats.ts";
import { type Changes, inBatches } from "./batches.ts";
import type { IndexDatabase } from "./database.ts";
import { findLaterSessions } from "./later-sessions.ts";
import type { LoneJob, LoneSession } from "./lone-session.ts";
import { removeRequested } from "./reach.ts";
import { stitchesFor } from "./rollout-rows.ts";
import type { Findings } from "./row-types.ts";
import type { Update, Work } from "./work.ts";

/** Adds any copies and added chats to the findings that a worker has made from the file alone. */
async function findingsOf(
  services: Work,
  { facts: { conversationId }, turns, findings }: LoneSession,
): Promise<string> {
  const mayHaveGoneOn = hasAddedChats(services.db) || stitchesFor(services.db, conversationId).length > 0;
  if (!mayHaveGoneOn) return findings;
  const { resolution, chain }: Findings = JSON.parse(findings);
  const inputs = { subject: { conversationId, turns }, decisions: NO_DECISIONS, chain, isContested: false };
  const { watched: _, ...sessions } = await findLaterSessions(services, inputs);
  return JSON.stringify({ resolution, chain, ...sessions } satisfies Findings);
}

function storeRows(db: IndexDatabase, { hash }: LoneJob, { facts }: LoneSession, findings: string): void {
  const { conversationId: id, source, title, cwd } = facts;
  const isKnown = "SELECT 1 FROM conversations JOIN findings USING (id) WHERE id = ? AND hash = ? AND json = ?";
  // Rewriting unchanged findings would raise their version, and make the next search gather the text again.
  if (db.sql.get(isKnown, id, hash, findings)) return;
  const insert = "INSERT OR REPLACE INTO conversations VALUES (?, 'requested', ?, NULL, ?, ?, ?, ?, ?, NULL)";
  db.sql.run(insert, id, source, id, title, cwd, hash, JSON.stringify(facts));
  db.sql.run("INSERT OR REPLACE INTO findings (id, json) VALUES (?, ?)", id, findings);
}

async function changesFor(services: Work, job: LoneJob, session: LoneSession | undefined): Promise<Changes> {
  if (!session) return () => removeRequested(services.db, job.file.threadId);
  const findings = await findingsOf(services, session);
  return () => storeRows(services.db, job, session, findings);
}

export async function makeRows(services: Update, jobs: LoneJob[]): Promise<void> {
  const { db, openPool, onProgress } = services;
  const pool = await openPool();
  let done = 0;
  await pool.run("lone", jobs, async (batch, sessions) => {
    await inBatches(db, batch.entries(), ([index, job]) => changesFor(services, job, sessions[index]));
    done += batch.length;
    onProgress?.(done, jobs.length);
  });
}
