// Resolves the conversations that are waiting, together with every other that claims one of their sessions.
import { memoize, union } from "es-toolkit";
import type { ChainLink } from "../migration/chain.ts";
import { type Claimant, claimantAmong, claimantOf, resolve, type SessionReader } from "../resolver/resolve.ts";
import { lookUpSessions } from "../resolver/session-lookup.ts";
import { type Prepared, prepare } from "../resolver/subject.ts";
import { mayBeLegacySource } from "../shared/native-session.ts";
import type { Resolution } from "../shared/resolution.ts";
import { isHostless } from "../sources/hosts.ts";
import { capturedIdsOf, type Decisions, decisionsOf, migratedSessionsIn, pinsOf } from "../store/decisions.ts";
import { type Health, healthOf } from "./acp-chats.ts";
import { possibleOwnersOf, storeLinksOfChat } from "./added-chats.ts";
import { chainOf } from "./chains.ts";
import { setListed, subjectOf } from "./conversation-rows.ts";
import { describeNewestCopy, rivalsOf, withRejectionsOf } from "./copy-memory.ts";
import type { IndexDatabase } from "./database.ts";
import { ownResolution } from "./hostless.ts";
import { noteLaterTurns } from "./later-notes.ts";
import { findLaterSessions, type LaterSessions } from "./later-sessions.ts";
import { mergeClaimedRollouts } from "./merges.ts";
import { recoverConversations } from "./orphans.ts";
import { stitchesFor } from "./rollout-rows.ts";
import { sessionOf, turnIndexOf } from "./sessions.ts";
import { sessionsUsedBy, usersOf } from "./uses.ts";
import { type Changes, inBatches, type Work } from "./work.ts";

export type Findings = LaterSessions & {
  /** `resolvedAt` is when the chain was first found to be what it is now. */
  resolution: Resolution & { resolvedAt: number };
  chain: ChainLink[];
};

/** `uses` are the sessions that it claims, that a decision about it names, or that were stitched for it. */
type Party = Claimant & { decisions: Decisions; uses: string[]; health: Health };

type Stored = { uses: string[]; held: string[]; isListed: boolean; findings?: Findings };

type Resolved = { resolution: Resolution; lastClaimedTurns: Map<string, number> };

const GONE: Stored = { uses: [], held: [], isListed: true };

function findingsOf(db: IndexDatabase, conversationId: string): Findings | undefined {
  return db.json("SELECT json FROM findings WHERE id = ?", conversationId);
}

export function sessionsNamedIn(decisions: Decisions): string[] {
  return [...pinsOf(decisions), ...capturedIdsOf(decisions), ...migratedSessionsIn(decisions)];
}

/** Every session whose file has a say in a conversation's findings. */
export function sessionsAround(db: IndexDatabase, conversationId: string): string[] {
  const subject = subjectOf(db, conversationId);
  const found = subject
    ? lookUpSessions(prepare({ ...subject, pinned: [], rejected: [] }), turnIndexOf(db)).sessionIds
    : [];
  return [...found, ...sessionsUsedBy(db, conversationId)];
}

function withoutLegacy(sessionWith: SessionReader): SessionReader {
  return (id) => {
    const session = sessionWith(id);
    return session && !mayBeLegacySource(session.source) ? session : undefined;
  };
}

function claimantFor(db: IndexDatabase, subject: Prepared, health: Health, sessionWith: SessionReader): Claimant {
  // It must not stand in the way of a host's conversation that turns out to hold its rollout.
  if (isHostless(subject)) return claimantAmong(subject, []);
  if (health === "added") return claimantOf(subject, turnIndexOf(db), withoutLegacy(sessionWith));
  if (health !== "healthy") return claimantOf(subject, turnIndexOf(db), sessionWith);
  // It only keeps others from taking its session, unless that is a legacy one which it was given to continue.
  return claimantAmong(
    subject,
    subject.named.flatMap((id) => withoutLegacy(sessionWith)(id) ?? []),
  );
}

/** `supposed` are sessions that count as confirmed. */
async function partyOf(
  work: Work,
  id: string,
  sessionWith: SessionReader,
  supposed: string[] = [],
): Promise<Party | undefined> {
  const { db, store } = work;
  const stored = subjectOf(db, id);
  if (!stored) return undefined;
  const { confirmed, ...others } = await store.read((sql) => decisionsOf(sql, id));
  const storedDecisions = { ...others, confirmed: union(supposed, confirmed) };
  const copy = await describeNewestCopy(work, stored, storedDecisions);
  const decisions = await withRejectionsOf(copy, work, id, storedDecisions);
  const isStoreLost = copy !== undefined && decisions.migrations.length === 0;
  const pinned = union(pinsOf(decisions), isStoreLost ? copy.sources.map((source) => source.id) : []);
  const subject = prepare({ ...stored, pinned, rejected: decisions.rejected });
  const health = await healthOf(work, subject);
  const unchecked = claimantFor(db, subject, health, sessionWith);
  const rivals = rivalsOf(copy, db, unchecked);
  const claimant = { ...unchecked, claims: unchecked.claims.filter(({ session }) => !rivals.includes(session.id)) };
  const claimed = claimant.claims.map(({ session }) => session.id);
  const uses = [...claimed, ...subject.named, ...sessionsNamedIn(decisions), ...stitchesFor(db, id)];
  return { ...claimant, decisions, uses, health };
}

/** By conversation. One that is gone has no party. */
async function gatherParties(work: Work): Promise<Map<string, Party | undefined>> {
  const { db } = work;
  const sessionWith = memoize((id: string) => sessionOf(db, id));
  const parties = new Map<string, Party | undefined>();
  const reached = new Set<string>();
  // It grows while it is gone through.
  const conversationIds = new Set(db.todo("conversation"));
  await inBatches(db, conversationIds, async (id) => {
    const party = await partyOf(work, id, sessionWith);
    parties.set(id, party);
    for (const owner of party?.health === "added" ? possibleOwnersOf(db, id) : []) conversationIds.add(owner);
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

function storing(db: IndexDatabase, id: string, { uses, held, isListed, findings }: Stored): Changes {
  const json = JSON.stringify(findings);
  return () => {
    db.sql.run("DELETE FROM uses WHERE id = ?", id);
    for (const sessionId of held) db.sql.run("INSERT OR IGNORE INTO uses VALUES (?, ?, 1)", sessionId, id);
    for (const sessionId of uses) db.sql.run("INSERT OR IGNORE INTO uses VALUES (?, ?, 0)", sessionId, id);
    if (findings) db.sql.run("INSERT OR REPLACE INTO findings (id, json) VALUES (?, ?)", id, json);
    else db.sql.run("DELETE FROM findings WHERE id = ?", id);
    setListed(db, id, isListed);
    db.markDone("conversation", id);
  };
}

function isListed({ health }: Party, { links }: Resolution): boolean {
  return health === "needsBridge" || (health === "unknown" && links.length > 1);
}

async function storedFor(work: Work, party: Party, inputs: Resolved): Promise<Stored> {
  const { subject, decisions, uses } = party;
  const { resolution, lastClaimedTurns } = inputs;
  const decided = [...subject.named, ...sessionsNamedIn(decisions)];
  if (!isListed(party, resolution)) return { uses, held: decided, isListed: false };

  const chain = await chainOf(work, { subject, decisions, links: resolution.links, lastClaimedTurns });
  const { isContested } = resolution;
  const { watched, ...sessions } = await findLaterSessions(work, { subject, decisions, chain, isContested });
  await noteLaterTurns(work.store, decisions, [...chain, ...sessions.stitches]);
  // Whether a stitch can be replaced depends on its sources, which a lost store no longer names.
  const sources = sessions.stitches.flatMap(({ description }) => description?.sources ?? []);
  const captured = sources.filter(({ id, isCaptured }) => isCaptured && !decisions.rejected.includes(id));
  const resolvedAt = resolvedAtOf(resolution, findingsOf(work.db, subject.conversationId)?.resolution);
  return {
    uses: [...uses, ...watched, ...sources.map(({ id }) => id)],
    held: [...decided, ...[...resolution.candidates, ...captured].map(({ id }) => id)],
    isListed: true,
    findings: { resolution: { ...resolution, resolvedAt }, chain, ...sessions },
  };
}

function resolutionsOf(parties: Party[]): Map<string, Resolution> {
  const resolutions = resolve(parties);
  for (const { subject } of parties.filter((party) => isHostless(party.subject))) {
    resolutions.set(subject.conversationId, ownResolution(subject.conversationId, subject.turns));
  }
  return resolutions;
}

/** What confirming these sessions would give. Nothing is stored, and other conversations' claims are not weighed. */
export async function findIfConfirmed(work: Work, id: string, sessionIds: string[]): Promise<Findings | undefined> {
  const party = await partyOf(work, id, (sessionId) => sessionOf(work.db, sessionId), sessionIds);
  const resolution = party && resolutionsOf([party]).get(id);
  if (!party || !resolution) return undefined;
  const { subject, decisions } = party;
  const { links, isContested } = resolution;
  const chain = await chainOf(work, { subject, decisions, links, lastClaimedTurns: new Map() });
  const { watched: _, ...sessions } = await findLaterSessions(work, { subject, decisions, chain, isContested });
  return { resolution: { ...resolution, resolvedAt: Date.now() }, chain, ...sessions };
}

/** Gives false, with nothing stored, if conversations were merged or recovered first: the index then has to follow the store again. */
export async function updateFindings(work: Work): Promise<boolean> {
  const { db } = work;
  const parties = await gatherParties(work);
  if (parties.size === 0) return true;
  // Those that were only drawn in must not be forgotten if this is killed halfway.
  db.write(() => db.addTodo("conversation", [...parties.keys()]));
  const present = [...parties.values()].filter((party) => party !== undefined);
  const resolutions = resolutionsOf(present);
  const ofHosts = present.filter(({ subject, health }) => !isHostless(subject) && health === "needsBridge");
  const claimed = ofHosts.map(
    ({ subject: { conversationId } }) => [conversationId, resolutions.get(conversationId) as Resolution] as const,
  );
  if (await mergeClaimedRollouts(work, new Map(claimed))) return false;
  const addedIds = present.filter(({ health }) => health === "added").map(({ subject }) => subject.conversationId);
  if (await recoverConversations(work, addedIds)) return false;

  // First, because the conversations that they were added for read them.
  await inBatches(db, addedIds, (id) => () => storeLinksOfChat(db, id, resolutions.get(id)?.links ?? []));
  const lastClaimedTurns = lastClaimedTurnsIn(claimed.map(([, resolution]) => resolution));
  await inBatches(db, parties, async ([id, party]) => {
    const resolution = resolutions.get(id);
    if (!party || !resolution) return storing(db, id, GONE);
    return storing(db, id, await storedFor(work, party, { resolution, lastClaimedTurns }));
  });
  return true;
}
