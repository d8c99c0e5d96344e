// Resolves the conversations that are waiting, together with every other that claims one of their sessions.
import { memoize } from "es-toolkit";
import type { ChainLink } from "../migration/chain.ts";
import { type Claimant, claimantOf, resolve } from "../resolver/resolve.ts";
import { sessionIdsFor } from "../resolver/session-lookup.ts";
import { type Prepared, prepare } from "../resolver/subject.ts";
import type { Resolution } from "../shared/resolution.ts";
import { capturedIdsOf, type Decisions, decisionsOf, pinsOf } from "../store/decisions.ts";
import { chainOf, releasedSessions } from "./chains.ts";
import { subjectOf } from "./conversation-rows.ts";
import type { IndexDatabase } from "./database.ts";
import { sessionOf, turnIndexOf } from "./sessions.ts";
import { sessionsUsedBy, usersOf } from "./uses.ts";
import { type Changes, inBatches, type Work } from "./work.ts";

export type Findings = {
  /** `resolvedAt` is when the chain was first found to be what it is now. */
  resolution: Resolution & { resolvedAt: number };
  chain: ChainLink[];
  /** Sessions of its undone migrations that gained turns. */
  released: string[];
};

/** `uses` are the sessions that it claims, or that a decision about it names. */
type Party = Claimant & { decisions: Decisions; uses: string[] };

function findingsOf(db: IndexDatabase, conversationId: string): Findings | undefined {
  return db.json("SELECT json FROM findings WHERE id = ?", conversationId);
}

export function sessionsNamedIn(decisions: Decisions): string[] {
  return [...pinsOf(decisions), ...capturedIdsOf(decisions), ...decisions.migrations.map(({ sessionId }) => sessionId)];
}

/** Every session whose file has a say in a conversation's findings. */
export function sessionsAround(db: IndexDatabase, conversationId: string): string[] {
  const subject = subjectOf(db, conversationId);
  const found = subject ? sessionIdsFor(prepare({ ...subject, pinned: [] }), turnIndexOf(db)) : [];
  return [...found, ...sessionsUsedBy(db, conversationId)];
}

/** By conversation. One that is gone has no party. */
async function gatherParties({ db, store }: Work): Promise<Map<string, Party | undefined>> {
  const sessionWith = memoize((id: string) => sessionOf(db, id));
  const partyOf = (subject: Prepared, decisions: Decisions): Party => {
    const sessions = sessionIdsFor(subject, turnIndexOf(db)).flatMap((id) => sessionWith(id) ?? []);
    const claimant = claimantOf(subject, sessions);
    return {
      ...claimant,
      decisions,
      uses: [...claimant.claims.map(({ session }) => session.id), ...sessionsNamedIn(decisions)],
    };
  };
  const parties = new Map<string, Party | undefined>();
  const reached = new Set<string>();
  // It grows while it is gone through.
  const conversationIds = new Set(db.todo("conversation"));
  await inBatches(db, conversationIds, async (id) => {
    const subject = subjectOf(db, id);
    const decisions = await store.read((sql) => decisionsOf(sql, id));
    const party = subject && partyOf(prepare({ ...subject, pinned: pinsOf(decisions) }), decisions);
    parties.set(id, party);
    for (const sessionId of [...sessionsUsedBy(db, id), ...(party?.uses ?? [])]) {
      if (reached.has(sessionId)) continue;
      reached.add(sessionId);
      for (const other of usersOf(db, sessionId)) conversationIds.add(other);
    }
    return undefined;
  });
  return parties;
}

function lastClaimedTurnsIn(resolutions: Iterable<Resolution>): Map<string, number> {
  const lastTurns = new Map<string, number>();
  for (const { id, pairs } of [...resolutions].flatMap(({ links }) => links)) {
    lastTurns.set(id, Math.max(lastTurns.get(id) ?? 0, pairs.at(-1)?.[1] ?? 0));
  }
  return lastTurns;
}

function resolvedAtOf(resolution: Resolution, before: Findings["resolution"] | undefined): number {
  const linkIdsOf = ({ links }: Resolution): string => links.map(({ id }) => id).join();
  return before && linkIdsOf(before) === linkIdsOf(resolution) ? before.resolvedAt : Date.now();
}

function storing(db: IndexDatabase, id: string, uses: string[], findings: Findings | undefined): Changes {
  const json = JSON.stringify(findings);
  return () => {
    db.sql.run("DELETE FROM uses WHERE id = ?", id);
    for (const sessionId of uses) db.sql.run("INSERT OR IGNORE INTO uses VALUES (?, ?)", sessionId, id);
    if (findings) db.sql.run("INSERT OR REPLACE INTO findings (id, json) VALUES (?, ?)", id, json);
    db.markDone("conversation", id);
  };
}

export async function updateFindings(work: Work): Promise<void> {
  const { db } = work;
  const parties = await gatherParties(work);
  if (parties.size === 0) return;
  // Those that were only drawn in must not be forgotten if this is killed halfway.
  db.write(() => db.addTodo("conversation", [...parties.keys()]));
  const resolutions = resolve([...parties.values()].filter((party) => party !== undefined));
  const lastClaimedTurns = lastClaimedTurnsIn(resolutions.values());
  await inBatches(db, parties, async ([id, party]) => {
    const resolution = resolutions.get(id);
    if (!party || !resolution) return storing(db, id, [], undefined);
    const { subject, decisions, uses } = party;
    return storing(db, id, uses, {
      resolution: { ...resolution, resolvedAt: resolvedAtOf(resolution, findingsOf(db, id)?.resolution) },
      chain: await chainOf(work, { subject, decisions, links: resolution.links, lastClaimedTurns }),
      released: await releasedSessions(work, decisions),
    });
  });
}
