// Resolves the queued conversations, together with every other that claims one of their sessions, and stores their
// findings.
import { resolveChains } from "../resolver/resolve.ts";
import type { Resolution, ResolvedLink } from "../shared/resolution.ts";
import { isOwnRollout } from "../sources/hosts.ts";
import {
  listCapturedIds,
  listDecidedSessions,
  readManySessionDecisions,
  type SessionDecisions,
} from "../store/decisions.ts";
import type { Statements } from "../store/sqlite.ts";
import { findPossibleOwners, storeLinksOfChat } from "./added-chats.ts";
import { type Amendment, noteAmendments } from "./amendments.ts";
import { type IndexWrite, runInBatches } from "./batches.ts";
import { readChain } from "./chains.ts";
import { setConversationListed } from "./conversation-rows.ts";
import type { IndexDatabase } from "./database.ts";
import { findLaterTurnsAmendments, findMerges } from "./find-amendments.ts";
import { findLaterSessions } from "./later-sessions.ts";
import { resolveToOwnRollout } from "./lone-session.ts";
import { buildSupposedParty, gatherParties, type ResolutionParty } from "./parties.ts";
import { forgetCompleteSources, isRequested } from "./reach.ts";
import type { ConversationFindings } from "./row-types.ts";
import type { IndexServices, UpdateServices } from "./services.ts";

/**
 * All that is stored for one resolved conversation. `uses` are the sessions whose changes affect it. `held` are those
 * that it has a claim or a decision on, and that therefore are not offered as conversations with no host.
 */
type ResolvedRows = {
  uses: string[];
  held: string[];
  isListed: boolean;
  findings?: ConversationFindings;
  amendments: Amendment[];
};

/**
 * What the store says of the sessions of the conversations that are resolved together, and the merges that each awaits.
 */
type BatchDecisions = { sessionDecisions: Map<string, SessionDecisions>; merges: Map<string, Amendment[]> };

type ResolutionInputs = BatchDecisions & { resolution: Resolution; lastClaimedTurns: Map<string, number> };

const ROWS_OF_GONE_CONVERSATION: ResolvedRows = { uses: [], held: [], isListed: true, amendments: [] };

function readStoredFindings(db: IndexDatabase, conversationId: string): ConversationFindings | undefined {
  return db.readJson("SELECT json FROM findings WHERE id = ?", conversationId);
}

function mapLastClaimedTurns(resolutions: Iterable<Resolution>): Map<string, number> {
  const lastTurns = new Map<string, number>();
  for (const { id, pairs } of [...resolutions].flatMap(({ links }) => links)) {
    lastTurns.set(id, Math.max(lastTurns.get(id) ?? 0, pairs.at(-1)?.[1] ?? 0));
  }
  return lastTurns;
}

/** The time of the earlier resolution is kept for as long as the links stay the same. */
function chooseResolvedAt(resolution: Resolution, before: ConversationFindings["resolution"] | undefined): number {
  const linkIdsOf = ({ links }: Resolution): string => links.map(({ id }) => id).join();
  return before && linkIdsOf(before) === linkIdsOf(resolution) ? before.resolvedAt : Date.now();
}

function prepareFindingsWrite(
  db: IndexDatabase,
  id: string,
  { uses, held, isListed, findings, amendments }: ResolvedRows,
): IndexWrite {
  const json = JSON.stringify(findings);
  return () => {
    db.sql.run("DELETE FROM uses WHERE id = ?", id);
    for (const sessionId of held) db.sql.run("INSERT OR IGNORE INTO uses VALUES (?, ?, 1)", sessionId, id);
    for (const sessionId of uses) db.sql.run("INSERT OR IGNORE INTO uses VALUES (?, ?, 0)", sessionId, id);
    if (findings) db.sql.run("INSERT OR REPLACE INTO findings (id, json) VALUES (?, ?)", id, json);
    else if (!isRequested(db, id)) db.sql.run("DELETE FROM findings WHERE id = ?", id);
    setConversationListed(db, id, isListed);
    noteAmendments(db, { id, step: "conversation", amendments });
    db.markDone("conversation", id);
  };
}

function shouldBeListed({ health }: ResolutionParty, { links }: Resolution): boolean {
  return health === "needsBridge" || (health === "unknown" && links.length > 1);
}

/** Only a host's conversation that needs the bridge takes its links away from other conversations. */
function ownsItsLinks({ subject, health }: ResolutionParty): boolean {
  return !isOwnRollout(subject) && health === "needsBridge";
}

function readBatchDecisions(
  sql: Statements,
  parties: ResolutionParty[],
  resolutions: Map<string, Resolution>,
): BatchDecisions {
  const linksOf = ({ subject }: ResolutionParty): ResolvedLink[] =>
    resolutions.get(subject.conversationId)?.links ?? [];
  const sessionIds = parties.flatMap((party) => [
    ...linksOf(party).map(({ id }) => id),
    ...listCapturedIds(party.decisions),
  ]);
  const merges = parties.filter(ownsItsLinks).map((party) => {
    const { conversationId } = party.subject;
    return [conversationId, findMerges(sql, conversationId, linksOf(party))] as const;
  });
  return { sessionDecisions: readManySessionDecisions(sql, sessionIds), merges: new Map(merges) };
}

function findAmendments(
  db: IndexDatabase,
  { subject, forgotten, health }: ResolutionParty,
  { merges }: BatchDecisions,
): Amendment[] {
  const { conversationId } = subject;
  const amendments = [...(merges.get(conversationId) ?? [])];
  if (forgotten.length > 0) amendments.push({ kind: "rejections", conversationId, sessionIds: forgotten });
  const isOrphan = health === "added" && findPossibleOwners(db, conversationId).length === 0;
  if (isOrphan) amendments.push({ kind: "orphan", addedId: conversationId });
  return amendments;
}

async function buildResolvedRows(
  services: IndexServices,
  party: ResolutionParty,
  inputs: ResolutionInputs,
): Promise<ResolvedRows> {
  const { subject, decisions, uses } = party;
  const { resolution, sessionDecisions, lastClaimedTurns } = inputs;
  const decided = [...subject.named, ...listDecidedSessions(decisions)];
  const amendments = findAmendments(services.db, party, inputs);
  if (!shouldBeListed(party, resolution)) return { uses, held: decided, isListed: false, amendments };

  const chain = await readChain(services, {
    subject,
    decisions,
    links: resolution.links,
    sessionDecisions,
    lastClaimedTurns,
  });
  const { isContested } = resolution;
  const { watched, ...sessions } = await findLaterSessions(services, { subject, decisions, chain, isContested });
  // A copy's sources are watched too, because they decide whether it can be replaced, and a lost store would not name
  // them.
  const sources = sessions.stitches.flatMap(({ description }) => description?.sources ?? []);
  const captured = sources.filter(({ id, isCaptured }) => isCaptured && !decisions.rejected.includes(id));
  const resolvedAt = chooseResolvedAt(resolution, readStoredFindings(services.db, subject.conversationId)?.resolution);
  return {
    uses: [...uses, ...watched, ...sources.map(({ id }) => id)],
    held: [...decided, ...[...resolution.candidates, ...captured].map(({ id }) => id)],
    isListed: true,
    findings: { resolution: { ...resolution, resolvedAt }, chain, ...sessions },
    amendments: [...amendments, ...findLaterTurnsAmendments(decisions, [...chain, ...sessions.stitches])],
  };
}

function resolveParties(parties: ResolutionParty[]): Map<string, Resolution> {
  const resolutions = resolveChains(parties);
  for (const { subject } of parties.filter((party) => isOwnRollout(party.subject))) {
    resolutions.set(subject.conversationId, resolveToOwnRollout(subject.conversationId, subject.turns));
  }
  return resolutions;
}

/**
 * The findings that confirming these sessions would give. Nothing is stored, and other conversations' claims are
 * ignored.
 */
export async function findIfConfirmed(
  services: IndexServices,
  id: string,
  sessionIds: string[],
): Promise<ConversationFindings | undefined> {
  const party = await buildSupposedParty(services, id, sessionIds);
  const resolution = party && resolveParties([party]).get(id);
  if (!party || !resolution) return undefined;
  const { subject, decisions } = party;
  const { links, isContested } = resolution;
  const { sessionDecisions } = await services.store.read((sql) =>
    readBatchDecisions(sql, [party], new Map([[id, resolution]])),
  );
  const chain = await readChain(services, { subject, decisions, links, sessionDecisions, lastClaimedTurns: new Map() });
  const { watched: _, ...sessions } = await findLaterSessions(services, { subject, decisions, chain, isContested });
  return { resolution: { ...resolution, resolvedAt: Date.now() }, chain, ...sessions };
}

export async function updateFindings(services: UpdateServices): Promise<void> {
  const { db } = services;
  const parties = await gatherParties(services);
  // The workers are stopped here, to give back their memory before the step that needs the most.
  services.closePool();
  // Conversations that only share a session were not queued. They are queued here, in case the update is killed
  // halfway.
  db.write(() => {
    db.addTodo("conversation", [...parties.keys()]);
    db.noteAnyResolved();
    forgetCompleteSources(db);
  });
  const present = [...parties.values()].filter((party) => party !== undefined);
  const resolutions = resolveParties(present);
  const addedIds = present.filter(({ health }) => health === "added").map(({ subject }) => subject.conversationId);
  // The links of added chats are stored first, because the conversations that they were added for read them.
  await runInBatches(db, addedIds, (id) => () => storeLinksOfChat(db, id, resolutions.get(id)?.links ?? []));
  const owning = present.filter(ownsItsLinks).flatMap(({ subject }) => resolutions.get(subject.conversationId) ?? []);
  const lastClaimedTurns = mapLastClaimedTurns(owning);
  const view = await services.store.read((sql) => readBatchDecisions(sql, present, resolutions));
  await runInBatches(db, parties, async ([id, party]) => {
    const resolution = resolutions.get(id);
    if (!party || !resolution) return prepareFindingsWrite(db, id, ROWS_OF_GONE_CONVERSATION);
    return prepareFindingsWrite(
      db,
      id,
      await buildResolvedRows(services, party, { ...view, resolution, lastClaimedTurns }),
    );
  });
}
