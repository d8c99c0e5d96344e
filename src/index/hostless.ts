// The legacy rollouts that no host holds. There may be tens of thousands, so each is read only when someone asks for it.

import { chainLinkOf, type ReadRollout } from "../migration/chain.ts";
import { readRollout, summaryOf } from "../rollouts/read-rollout.ts";
import { stampOf } from "../rollouts/rollout-files.ts";
import type { RolloutSummary, SummaryTurn } from "../rollouts/summary.ts";
import { findWorkspace } from "../shared/find-workspace.ts";
import type { Resolution } from "../shared/resolution.ts";
import { identified } from "../sources/conversation-ids.ts";
import { ADOPTER } from "../sources/hosts.ts";
import { type OutlineTurn, outlineOf } from "../sources/outline.ts";
import { NO_DECISIONS } from "../store/decisions.ts";
import type { Facts } from "./conversation-rows.ts";
import type { IndexDatabase } from "./database.ts";
import type { Findings } from "./findings.ts";
import { findLaterSessions } from "./later-sessions.ts";
import type { Progress } from "./rollout-folders.ts";
import { fileOf } from "./rollout-rows.ts";
import { type Changes, inBatches, type Work } from "./work.ts";

/** Ids are lower-case hexadecimal, so all that have a prefix sort between it and this. */
const UNDER_PREFIX = "id >= @prefix AND id < @prefix || '~'";
const UNHELD = `SELECT id, legacyStamp AS stamp FROM rollouts
  WHERE legacyStamp NOT NULL AND NOT EXISTS (SELECT 1 FROM uses WHERE sessionId = rollouts.id AND isHeld)`;
/** A stitch that a lost store no longer names can grow with no change to the rollout that it was made from. */
const OUTDATED = `SELECT id, stamp FROM (${UNHELD}) AS unheld WHERE ${UNDER_PREFIX} AND (
  @isForced OR id IN (SELECT conversationId FROM stitches UNION SELECT madeFor FROM added_chats)
  OR NOT EXISTS (SELECT 1 FROM hostless WHERE hostless.id = unheld.id AND hostless.stamp = unheld.stamp))`;
const NO_LONGER_HOSTLESS = `SELECT id FROM hostless WHERE ${UNDER_PREFIX} AND id NOT IN (SELECT id FROM (${UNHELD}))`;

/** Such a conversation needs no resolver. Its turns are the rollout's first ones. */
export function ownResolution(id: string, turns: OutlineTurn[]): Resolution {
  const hostTurns = turns.map((_, index) => index);
  const evidence = ["It is this session, which no host's conversation holds"];
  const [first] = turns;
  return {
    links: [{ id, pairs: hostTurns.map((turn) => [turn, turn]) }],
    isContested: false,
    isSampled: false,
    confidence: 1,
    candidates: [
      { id, confidence: 1, evidence, startedAt: first?.time ?? null, firstWords: first?.prompt ?? "", hostTurns },
    ],
  };
}

/** What was said after a newer Codex resumed it counts as turns made since, as in any conversation's link. */
function legacyTurnsOf({ turns, resumedAfter }: RolloutSummary): SummaryTurn[] {
  return turns.slice(0, resumedAfter || undefined);
}

function factsOf(id: string, summary: RolloutSummary, modifiedAt: number): Facts {
  const { header, turns, opening } = summary;
  const chat = ADOPTER.adopt({
    id,
    firstWords: opening?.words ?? "",
    cwd: header.cwd,
    model: turns.at(-1)?.model ?? null,
    // The earliest files have no times in them.
    times: turns.map(({ time }) => time ?? modifiedAt),
  });
  const { turns: _, ...facts } = outlineOf(identified({ ...chat, opening: [], turns: [] }, ADOPTER.name, ADOPTER.name));
  return { ...facts, hostTurns: legacyTurnsOf(summary).length };
}

async function findingsOf(work: Work, conversationId: string, rollout: ReadRollout): Promise<Findings> {
  const turns = legacyTurnsOf(summaryOf(rollout.reading)).map(
    ({ prompts: [prompt = ""], time }): OutlineTurn => ({
      prompt,
      time,
      startsRuntime: false,
      replies: [],
      callIds: [],
      timeouts: 0,
    }),
  );
  const resolution = ownResolution(conversationId, turns);
  const situation = {
    isTaken: false,
    laterFrom: turns.length,
    migratedAfter: null,
    migratedAt: null,
    answersOf: () => [],
  };
  const chain = resolution.links.map((link) => chainLinkOf(link, rollout, situation));
  const subject = { conversationId, turns };
  const { watched: _, ...sessions } = await findLaterSessions(work, {
    subject,
    decisions: NO_DECISIONS,
    chain,
    isContested: false,
  });
  return { resolution: { ...resolution, resolvedAt: turns[0]?.time ?? 0 }, chain, ...sessions };
}

function removing(db: IndexDatabase, id: string): Changes {
  return () => {
    db.sql.run("DELETE FROM hostless WHERE id = ?", id);
    db.sql.run("DELETE FROM texts WHERE id = ?", id);
  };
}

async function changesFor(work: Work, id: string, stamp: string): Promise<Changes | undefined> {
  const { db, places } = work;
  const file = fileOf(db, id);
  // The next look at its file reports why it cannot be read.
  const reading = file && (await readRollout(file.path, places.codexHome, { isThorough: true }).catch(() => undefined));
  if (!file || !reading || summaryOf(reading).turns.length === 0) return removing(db, id);
  const facts = factsOf(id, summaryOf(reading), stampOf(file.path).modifiedAt);
  const values = [
    id,
    stamp,
    facts.cwd,
    JSON.stringify(facts),
    JSON.stringify(await findingsOf(work, id, { file, reading })),
  ];
  const isKnown = db.sql.get(
    "SELECT 1 FROM hostless WHERE id = ? AND stamp = ? AND cwd = ? AND facts = ? AND findings = ?",
    ...values,
  );
  if (isKnown) return undefined;
  return () =>
    db.sql.run("INSERT OR REPLACE INTO hostless (id, stamp, cwd, facts, findings) VALUES (?, ?, ?, ?, ?)", ...values);
}

/** A workspace can come or go with no change to any rollout. */
async function placeWorkspaces(db: IndexDatabase, prefix: string): Promise<void> {
  type Placed = { id: string; cwd: string; realCwd: string | null };
  const rows = db.sql.all<Placed>(`SELECT id, cwd, realCwd FROM hostless WHERE ${UNDER_PREFIX}`, { prefix });
  const folders = [...new Set(rows.map(({ cwd }) => cwd))];
  const realPaths = new Map(
    await Promise.all(folders.map(async (cwd) => [cwd, (await findWorkspace(cwd)) ?? null] as const)),
  );
  const moved = rows.filter(({ cwd, realCwd }) => realCwd !== realPaths.get(cwd));
  await inBatches(
    db,
    moved,
    ({ id, cwd }) =>
      () =>
        db.sql.run("UPDATE hostless SET realCwd = ? WHERE id = ?", realPaths.get(cwd), id),
  );
}

/** Brings those up to date whose ids begin with `prefix`. With `isForced`, each is read again. */
export async function updateHostless(
  work: Work,
  prefix: string,
  isForced: boolean,
  onProgress?: Progress,
): Promise<void> {
  const { db } = work;
  await inBatches(db, db.sql.column(NO_LONGER_HOSTLESS, { prefix }), (id) => removing(db, id));
  const outdated = db.sql.all<{ id: string; stamp: string }>(OUTDATED, { prefix, isForced: Number(isForced) });
  let done = 0;
  const read = ({ id, stamp }: { id: string; stamp: string }): Promise<Changes | undefined> => {
    done++;
    return changesFor(work, id, stamp);
  };
  await inBatches(db, outdated, read, () => onProgress?.(done, outdated.length));
  await placeWorkspaces(db, prefix);
}

/** As of the last update that covered them. */
export function hostlessIds(db: IndexDatabase, prefix: string): string[] {
  return db.sql.column(`SELECT id FROM hostless WHERE ${UNDER_PREFIX}`, { prefix });
}

export function hasHostless(db: IndexDatabase): boolean {
  return db.sql.get("SELECT 1 FROM hostless") !== undefined;
}

/** As of the last update that covered them, less those that a host has claimed since. */
export function hostlessIdsIn(db: IndexDatabase, isWanted: (folder: string) => boolean): string[] {
  const folders = db.sql.column("SELECT DISTINCT cwd FROM hostless").filter(isWanted);
  const query = `SELECT id FROM hostless WHERE cwd IN (SELECT value FROM json_each(?)) AND id IN (SELECT id FROM (${UNHELD}))`;
  return db.sql.column(query, JSON.stringify(folders));
}
