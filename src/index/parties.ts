// Gathers the conversations that must be resolved together because they compete for sessions. Each is a party, with its
// claims on those sessions.
import { chunk, memoize, union } from "es-toolkit";
import { allowForClock, offsetShownBy } from "../resolver/clock.ts";
import { type Claimant, claimantAmong, claimantOf } from "../resolver/resolve.ts";
import { type Lookup, lookUpSessions, type TurnIndex } from "../resolver/session-lookup.ts";
import { type Prepared, prepare } from "../resolver/subject.ts";
import { mayBeLegacySource, type NativeSession } from "../shared/native-session.ts";
import { isOwnRollout } from "../sources/hosts.ts";
import {
  type Decisions,
  decisionReader,
  decisionsOf,
  pinsOf,
  sessionsNamedIn,
  standingsOf,
} from "../store/decisions.ts";
import type { SelfDescription } from "../store/migrations.ts";
import { type Health, healthOf } from "./acp-chats.ts";
import { possibleOwnersOf } from "./added-chats.ts";
import { inBatches } from "./batches.ts";
import { clockOffsetOf, recordWitnesses, type Witness } from "./clocks.ts";
import { subjectOf } from "./conversation-rows.ts";
import { describeNewestCopy, forgottenRejections, rivalsOf } from "./copy-memory.ts";
import type { IndexDatabase } from "./database.ts";
import { ReadAhead } from "./readings.ts";
import { stitchesFor } from "./rollout-rows.ts";
import { openTurnIndex } from "./session-keys.ts";
import { readSession } from "./sessions.ts";
import { sessionsUsedBy, usersOf } from "./uses.ts";
import { Wordings } from "./wordings.ts";
import type { Update, Work } from "./work.ts";

const SEEKERS_PER_STEP = 200;

/** A conversation whose keys have been looked up, before any of the sessions that were found is read. */
type Seeker = {
  subject: Prepared;
  decisions: Decisions;
  /** The rejections that the store has lost, and that only the conversation's newest copy remembers. */
  forgotten: string[];
  copy: SelfDescription | undefined;
  health: Health;
  lookup: Lookup;
};

/**
 * `uses` are the sessions that the conversation claims, that its host or a decision names, or that are copies of it.
 */
export type Party = Claimant & Pick<Seeker, "decisions" | "forgotten" | "health"> & { uses: string[] };

/** Lets each session be read once, however many conversations find it. */
type Sessions = { index: TurnIndex; read: Map<string, NativeSession | undefined>; fullTexts: Wordings };

function openSessions(services: Work): Sessions {
  return { index: openTurnIndex(services.db), read: new Map(), fullTexts: new Wordings(services) };
}

async function readFound(services: Work, conversations: Seeker[], { read }: Sessions): Promise<void> {
  const unread = conversations.flatMap(({ lookup }) => lookup.sessionIds).filter((id) => !read.has(id));
  const sessionDecisions = await services.store.read((sql) => standingsOf(sql, unread));
  await inBatches(services.db, sessionDecisions, async ([id, decisions]) => {
    read.set(id, await readSession(services, id, decisions));
    return undefined;
  });
}

function lookUpFor(subject: Prepared, health: Health, index: TurnIndex): Lookup {
  const limitTo = (sessionIds: string[]): Lookup => ({ sessionIds, isSampled: false, crowded: new Set() });
  // A conversation with no host claims nothing, so that a host's conversation which turns out to hold its rollout can
  // have it.
  if (isOwnRollout(subject)) return limitTo([]);
  return health === "healthy" ? limitTo(subject.named) : lookUpSessions(subject, index);
}

/** Undefined if the conversation is gone. */
async function seekerOf(
  services: Work,
  id: string,
  storedDecisions: Decisions,
  index: TurnIndex,
): Promise<Seeker | undefined> {
  const stored = subjectOf(services.db, id);
  if (!stored) return undefined;
  const copy = await describeNewestCopy(services, stored, storedDecisions);
  const forgotten = forgottenRejections(copy, storedDecisions);
  const decisions = { ...storedDecisions, rejected: [...storedDecisions.rejected, ...forgotten] };
  const isStoreLost = copy !== undefined && decisions.migrations.length === 0;
  const pinned = union(pinsOf(decisions), isStoreLost ? copy.sources.map((source) => source.id) : []);
  const subject = prepare({ ...stored, pinned, rejected: decisions.rejected });
  const health = await healthOf(services, subject);
  return { subject, decisions, forgotten, copy, health, lookup: lookUpFor(subject, health, index) };
}

async function claimantFor(
  { subject, health, lookup }: Seeker,
  { index, read, fullTexts }: Sessions,
): Promise<Claimant> {
  // A healthy or added chat can only have been given a legacy session to continue, so it must not take that from its
  // owner.
  const leavesLegacyAlone = health === "healthy" || health === "added";
  const found = lookup.sessionIds.toSorted().flatMap((id) => read.get(id) ?? []);
  const sessions = found.filter(({ source }) => !(leavesLegacyAlone && mayBeLegacySource(source)));
  if (health === "healthy") return claimantAmong(subject, sessions);
  const worded = await fullTexts.add(subject, sessions);
  return claimantOf(worded.subject, worded.sessions, index, lookup);
}

async function partyOf({ db }: Work, conversation: Seeker, sessions: Sessions): Promise<Party> {
  const { subject, decisions, forgotten, copy, health } = conversation;
  const unchecked = await claimantFor(conversation, sessions);
  const rivals = rivalsOf(copy, db, unchecked);
  const claims = unchecked.claims.filter(({ session }) => !rivals.includes(session.id));
  const claimed = claims.map(({ session }) => session.id);
  const uses = [
    ...claimed,
    ...subject.named,
    ...sessionsNamedIn(decisions),
    ...stitchesFor(db, subject.conversationId),
  ];
  return { ...unchecked, claims, decisions, forgotten, health, uses };
}

/** One conversation's party, as it would be if the user confirmed these sessions. */
export async function supposedParty(services: Work, id: string, sessionIds: string[]): Promise<Party | undefined> {
  const sessions = openSessions(services);
  const decisions = await services.store.read((sql) => decisionsOf(sql, id));
  const confirmed = union(sessionIds, decisions.confirmed);
  const conversation = await seekerOf(services, id, { ...decisions, confirmed }, sessions.index);
  if (!conversation) return undefined;
  await readFound(services, [conversation], sessions);
  const party = await partyOf(services, conversation, sessions);
  return { ...party, claims: allowForClock(party.claims, clockOffsetOf(services.db, party.subject.origin)) };
}

/** Works in steps, so that workers read the sessions found in one step while this thread looks up those of the next. */
async function addParties(services: Update, ids: string[], sessions: Sessions, parties: Parties): Promise<void> {
  const { db } = services;
  const readAhead = new ReadAhead(services);
  const steps: { conversations: Seeker[]; reading: Promise<void> }[] = [];
  for (const some of chunk(ids, SEEKERS_PER_STEP)) {
    const conversations: Seeker[] = [];
    const decisions = await services.store.read((sql) => {
      const decisionsFor = decisionReader(sql, some.length);
      return some.map((id) => [id, decisionsFor(id)] as const);
    });
    await inBatches(db, decisions, async ([id, own]) => {
      const conversation = await seekerOf(services, id, own, sessions.index);
      if (conversation) conversations.push(conversation);
      parties.set(id, undefined);
      return undefined;
    });
    steps.push({ conversations, reading: readAhead.start(conversations.flatMap(({ lookup }) => lookup.sessionIds)) });
  }
  for (const { conversations, reading } of steps) {
    await reading;
    await readFound(services, conversations, sessions);
    await inBatches(db, conversations, async (conversation) => {
      parties.set(conversation.subject.conversationId, await partyOf(services, conversation, sessions));
      return undefined;
    });
  }
}

/** A conversation that is gone maps to undefined. */
type Parties = Map<string, Party | undefined>;

function witnessOf(id: string, party: Party | undefined): Witness {
  return { id, origin: party?.subject.origin, offset: party && offsetShownBy(party.claims) };
}

/** Gathers the queued conversations, every other that uses one of their sessions, and so on until no more turn up. */
export async function gatherParties(services: Update): Promise<Parties> {
  const { db } = services;
  const sessions = openSessions(services);
  const parties: Parties = new Map();
  const reached = new Set<string>();
  const findRelated = (id: string): string[] => {
    const party = parties.get(id);
    const sessionIds = [...sessionsUsedBy(db, id), ...(party?.uses ?? [])].filter((each) => !reached.has(each));
    for (const sessionId of sessionIds) reached.add(sessionId);
    const owners = party?.health === "added" ? possibleOwnersOf(db, id) : [];
    return [...owners, ...sessionIds.flatMap((sessionId) => usersOf(db, sessionId))];
  };
  let waiting = db.todo("conversation");
  while (waiting.length > 0) {
    await addParties(services, waiting, sessions, parties);
    const clockReports = waiting.map((id) => witnessOf(id, parties.get(id)));
    waiting = union(waiting.flatMap(findRelated), recordWitnesses(db, clockReports)).filter((id) => !parties.has(id));
  }
  const offsetOf = memoize((origin: string) => clockOffsetOf(db, origin));
  for (const party of parties.values()) {
    if (party) party.claims = allowForClock(party.claims, offsetOf(party.subject.origin));
  }
  return parties;
}

/** Every session whose file can affect the findings of these conversations. */
export function sessionsAround(db: IndexDatabase, conversationIds: string[]): string[] {
  const index = openTurnIndex(db);
  return conversationIds.flatMap((id) => {
    const subject = subjectOf(db, id);
    const found = subject ? lookUpSessions(prepare({ ...subject, pinned: [], rejected: [] }), index).sessionIds : [];
    return [...found, ...sessionsUsedBy(db, id)];
  });
}
