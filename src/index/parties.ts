// Gathers the conversations that must be resolved together because they compete for sessions. Each is a party, with its
// claims on those sessions.
import { chunk, memoize, union } from "es-toolkit";
import { allowForClock, findShownClockOffset } from "../resolver/clock.ts";
import { buildClaimant, buildClaimantOfKnownSessions, type Claimant } from "../resolver/resolve.ts";
import { lookUpSessions, type SessionLookup, type TurnIndex } from "../resolver/session-lookup.ts";
import { type PreparedSubject, prepareSubject } from "../resolver/subject.ts";
import { mayBeLegacySource, type NativeSession } from "../shared/native-session.ts";
import { isOwnRollout } from "../sources/hosts.ts";
import {
  type ConversationDecisions,
  listDecidedSessions,
  listPinnedSessions,
  openDecisionReader,
  readConversationDecisions,
  readManySessionDecisions,
} from "../store/decisions.ts";
import type { SelfDescription } from "../store/migrations.ts";
import { findPossibleOwners } from "./added-chats.ts";
import { runInBatches } from "./batches.ts";
import { type ChatHealth, checkChatHealth } from "./chat-health.ts";
import { type ClockReport, readAgreedClockOffset, storeClockReports } from "./clock-offsets.ts";
import { readStoredSubject } from "./conversation-rows.ts";
import type { IndexDatabase } from "./database.ts";
import { FullTextReader } from "./full-texts.ts";
import { readClaimableSession } from "./native-sessions.ts";
import { findCopyDescription, findRivalsOfCopy, listForgottenRejections } from "./newest-copy.ts";
import { ReadAhead } from "./readings.ts";
import { findStitchIds } from "./rollout-rows.ts";
import type { IndexServices, UpdateServices } from "./services.ts";
import { openTurnIndex } from "./session-keys.ts";
import { findConversationsUsing, findSessionsUsedBy } from "./session-uses.ts";

const LOOKUPS_PER_STEP = 200;

/** A conversation whose keys have been looked up, before any of the sessions that were found is read. */
type LookedUpConversation = {
  subject: PreparedSubject;
  decisions: ConversationDecisions;
  /** The rejections that the store has lost, and that only the conversation's newest copy remembers. */
  forgotten: string[];
  copy: SelfDescription | undefined;
  health: ChatHealth;
  lookup: SessionLookup;
};

/**
 * `uses` are the sessions that the conversation claims, that its host or a decision names, or that are copies of it.
 */
export type ResolutionParty = Claimant &
  Pick<LookedUpConversation, "decisions" | "forgotten" | "health"> & { uses: string[] };

/** Lets each session be read once, however many conversations find it. */
type SessionCache = { index: TurnIndex; read: Map<string, NativeSession | undefined>; fullTexts: FullTextReader };

function openSessionCache(services: IndexServices): SessionCache {
  return { index: openTurnIndex(services.db), read: new Map(), fullTexts: new FullTextReader(services) };
}

async function readFoundSessions(
  services: IndexServices,
  conversations: LookedUpConversation[],
  { read }: SessionCache,
): Promise<void> {
  const unread = conversations.flatMap(({ lookup }) => lookup.sessionIds).filter((id) => !read.has(id));
  const sessionDecisions = await services.store.read((sql) => readManySessionDecisions(sql, unread));
  await runInBatches(services.db, sessionDecisions, async ([id, decisions]) => {
    read.set(id, await readClaimableSession(services, id, decisions));
    return undefined;
  });
}

function lookUpCandidateSessions(subject: PreparedSubject, health: ChatHealth, index: TurnIndex): SessionLookup {
  const limitTo = (sessionIds: string[]): SessionLookup => ({ sessionIds, isSampled: false, crowded: new Set() });
  // A conversation with no host claims nothing, so that a host's conversation which turns out to hold its rollout can
  // have it.
  if (isOwnRollout(subject)) return limitTo([]);
  return health === "healthy" ? limitTo(subject.named) : lookUpSessions(subject, index);
}

/** Undefined if the conversation is gone. */
async function lookUpConversation(
  services: IndexServices,
  id: string,
  storedDecisions: ConversationDecisions,
  index: TurnIndex,
): Promise<LookedUpConversation | undefined> {
  const stored = readStoredSubject(services.db, id);
  if (!stored) return undefined;
  const copy = await findCopyDescription(services, stored, storedDecisions);
  const forgotten = listForgottenRejections(copy, storedDecisions);
  const decisions = { ...storedDecisions, rejected: [...storedDecisions.rejected, ...forgotten] };
  const isStoreLost = copy !== undefined && decisions.migrations.length === 0;
  const pinned = union(listPinnedSessions(decisions), isStoreLost ? copy.sources.map((source) => source.id) : []);
  const subject = prepareSubject({ ...stored, pinned, rejected: decisions.rejected });
  const health = await checkChatHealth(services, subject);
  return { subject, decisions, forgotten, copy, health, lookup: lookUpCandidateSessions(subject, health, index) };
}

async function weighClaims(
  { subject, health, lookup }: LookedUpConversation,
  { index, read, fullTexts }: SessionCache,
): Promise<Claimant> {
  // A healthy or added chat can only have been given a legacy session to continue, so it must not take that from its
  // owner.
  const leavesLegacyAlone = health === "healthy" || health === "added";
  const found = lookup.sessionIds.toSorted().flatMap((id) => read.get(id) ?? []);
  const sessions = found.filter(({ source }) => !(leavesLegacyAlone && mayBeLegacySource(source)));
  if (health === "healthy") return buildClaimantOfKnownSessions(subject, sessions);
  const worded = await fullTexts.addFullTexts(subject, sessions);
  return buildClaimant(worded.subject, worded.sessions, index, lookup);
}

async function buildParty(
  { db }: IndexServices,
  conversation: LookedUpConversation,
  sessions: SessionCache,
): Promise<ResolutionParty> {
  const { subject, decisions, forgotten, copy, health } = conversation;
  const unchecked = await weighClaims(conversation, sessions);
  const rivals = findRivalsOfCopy(copy, db, unchecked);
  const claims = unchecked.claims.filter(({ session }) => !rivals.includes(session.id));
  const claimed = claims.map(({ session }) => session.id);
  const uses = [
    ...claimed,
    ...subject.named,
    ...listDecidedSessions(decisions),
    ...findStitchIds(db, subject.conversationId),
  ];
  return { ...unchecked, claims, decisions, forgotten, health, uses };
}

/** One conversation's party, as it would be if the user confirmed these sessions. */
export async function buildSupposedParty(
  services: IndexServices,
  id: string,
  sessionIds: string[],
): Promise<ResolutionParty | undefined> {
  const sessions = openSessionCache(services);
  const decisions = await services.store.read((sql) => readConversationDecisions(sql, id));
  const confirmed = union(sessionIds, decisions.confirmed);
  const conversation = await lookUpConversation(services, id, { ...decisions, confirmed }, sessions.index);
  if (!conversation) return undefined;
  await readFoundSessions(services, [conversation], sessions);
  const party = await buildParty(services, conversation, sessions);
  return { ...party, claims: allowForClock(party.claims, readAgreedClockOffset(services.db, party.subject.origin)) };
}

/** Works in steps, so that workers read the sessions found in one step while this thread looks up those of the next. */
async function addParties(
  services: UpdateServices,
  ids: string[],
  sessions: SessionCache,
  parties: PartiesById,
): Promise<void> {
  const { db } = services;
  const readAhead = new ReadAhead(services);
  const steps: { conversations: LookedUpConversation[]; reading: Promise<void> }[] = [];
  for (const some of chunk(ids, LOOKUPS_PER_STEP)) {
    const conversations: LookedUpConversation[] = [];
    const decisions = await services.store.read((sql) => {
      const decisionsFor = openDecisionReader(sql, some.length);
      return some.map((id) => [id, decisionsFor(id)] as const);
    });
    await runInBatches(db, decisions, async ([id, own]) => {
      const conversation = await lookUpConversation(services, id, own, sessions.index);
      if (conversation) conversations.push(conversation);
      parties.set(id, undefined);
      return undefined;
    });
    steps.push({ conversations, reading: readAhead.start(conversations.flatMap(({ lookup }) => lookup.sessionIds)) });
  }
  for (const { conversations, reading } of steps) {
    await reading;
    await readFoundSessions(services, conversations, sessions);
    await runInBatches(db, conversations, async (conversation) => {
      parties.set(conversation.subject.conversationId, await buildParty(services, conversation, sessions));
      return undefined;
    });
  }
}

/** A conversation that is gone maps to undefined. */
type PartiesById = Map<string, ResolutionParty | undefined>;

function toClockReport(id: string, party: ResolutionParty | undefined): ClockReport {
  return { id, origin: party?.subject.origin, offset: party && findShownClockOffset(party.claims) };
}

/** Gathers the queued conversations, every other that uses one of their sessions, and so on until no more turn up. */
export async function gatherParties(services: UpdateServices): Promise<PartiesById> {
  const { db } = services;
  const sessions = openSessionCache(services);
  const parties: PartiesById = new Map();
  const reached = new Set<string>();
  const findRelated = (id: string): string[] => {
    const party = parties.get(id);
    const sessionIds = [...findSessionsUsedBy(db, id), ...(party?.uses ?? [])].filter((each) => !reached.has(each));
    for (const sessionId of sessionIds) reached.add(sessionId);
    const owners = party?.health === "added" ? findPossibleOwners(db, id) : [];
    return [...owners, ...sessionIds.flatMap((sessionId) => findConversationsUsing(db, sessionId))];
  };
  let waiting = db.readTodo("conversation");
  while (waiting.length > 0) {
    await addParties(services, waiting, sessions, parties);
    const clockReports = waiting.map((id) => toClockReport(id, parties.get(id)));
    waiting = union(waiting.flatMap(findRelated), storeClockReports(db, clockReports)).filter((id) => !parties.has(id));
  }
  const offsetOf = memoize((origin: string) => readAgreedClockOffset(db, origin));
  for (const party of parties.values()) {
    if (party) party.claims = allowForClock(party.claims, offsetOf(party.subject.origin));
  }
  return parties;
}

/** Every session whose file can affect the findings of these conversations. */
export function findSessionsAffecting(db: IndexDatabase, conversationIds: string[]): string[] {
  const index = openTurnIndex(db);
  return conversationIds.flatMap((id) => {
    const subject = readStoredSubject(db, id);
    const found = subject
      ? lookUpSessions(prepareSubject({ ...subject, pinned: [], rejected: [] }), index).sessionIds
      : [];
    return [...found, ...findSessionsUsedBy(db, id)];
  });
}
