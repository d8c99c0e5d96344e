// Finds where a conversation has gone on beside its chain: its copies, its added chats, and the sessions of those.
import { difference, sortBy, uniq, uniqBy } from "es-toolkit";
import { type ChainLink, laterTurnsOf, rolloutToLaterLink } from "../migration/chain.ts";
import { indexAfterFirstTurns, isAmongFirstTurns } from "../migration/first-turns.ts";
import type { EarlierStitch } from "../migration/material.ts";
import { recoverDescription } from "../migration/recovered-description.ts";
import { orderAsSaid } from "../migration/said-order.ts";
import {
  buildTimeline,
  findCarriedTurns,
  identifyLegacyTurns,
  type TimelineTurn,
  withCarriedAsLater,
} from "../migration/timeline.ts";
import { summaryOfReading } from "../rollouts/reading.ts";
import type { TurnIdentity } from "../shared/shown-turns.ts";
import { pickMigrationInForce, readSessionDecisions } from "../store/decisions.ts";
import { type FirstTurns, type MigrationRecord, readOpenAttempts } from "../store/migrations.ts";
import {
  addedForId,
  checkAddedChat,
  findAddedChats,
  findHostBegunLinks,
  type ResolvedAddedChat,
} from "./added-chats.ts";
import {
  type ConversationWithChain,
  judgeEarlierStitch,
  readEarlierStitch,
  type UnjudgedStitch,
} from "./earlier-stitches.ts";
import { readRolloutCached } from "./readings.ts";
import { findIndexedFile, findStitchIds } from "./rollout-rows.ts";
import type { LaterSessions } from "./row-types.ts";
import type { IndexServices } from "./services.ts";

/** `watched` are the ids of the other sessions whose changes affect the conversation. */
type LaterSessionsAndWatched = LaterSessions & { watched: string[] };

function isMigrationToCopy({ sessionId, links }: MigrationRecord): boolean {
  return !links.some(({ id }) => id === sessionId);
}

/**
 * Reads a session that is neither a link nor a copy. Only its turns after the `earlier` ones count, and the result is
 * empty if it has none.
 */
async function readOtherSession(
  services: IndexServices,
  id: string,
  earlier: FirstTurns,
  since: MigrationRecord | undefined,
): Promise<EarlierStitch[]> {
  const rollout = await readRolloutCached(services, id);
  if (!rollout) return [];
  const laterFrom = indexAfterFirstTurns(earlier, summaryOfReading(rollout.reading).turns);
  const migration = { migratedAfter: since?.legacyTurns ?? null, migratedAt: since?.createdAt ?? null };
  const link = rolloutToLaterLink(id, rollout, { laterFrom, ...migration });
  if (laterTurnsOf(link).length === 0) return [];
  return [{ ...link, description: null, isFaithful: false, isIrreplaceable: false, isAbridged: false, carried: [] }];
}

/**
 * Reads the sessions that a migration once took over, and that have left the chain because another link has turned out
 * to hold their legacy turns. The turns made in them since still belong to the conversation.
 */
async function readDisplacedTakeovers(
  services: IndexServices,
  { subject, decisions, chain }: ConversationWithChain,
): Promise<EarlierStitch[]> {
  const isDisplaced = ({ sessionId }: MigrationRecord): boolean =>
    !chain.some(({ id }) => id === sessionId) && !decisions.rejected.includes(sessionId);
  const undone = decisions.migrations.filter((record) => !isMigrationToCopy(record) && record.undoneAt !== null);
  const sessions: EarlierStitch[] = [];
  for (const record of uniqBy(undone.filter(isDisplaced), ({ sessionId }) => sessionId)) {
    const { takeoverEnd, lastTakenBy } = await services.store.read((sql) =>
      readSessionDecisions(sql, record.sessionId),
    );
    if (!takeoverEnd || lastTakenBy !== subject.conversationId) continue;
    sessions.push(...(await readOtherSession(services, record.sessionId, takeoverEnd, record)));
  }
  return sessions;
}

/** Reads all the copies of a conversation, oldest first. `aliases` are the ids that a copy may have been made for. */
async function readEarlierStitches(
  services: IndexServices,
  inputs: ConversationWithChain,
  aliases: string[],
  chats: ResolvedAddedChat[],
): Promise<UnjudgedStitch[]> {
  const { decisions, chain } = inputs;
  const recorded = decisions.migrations.filter(isMigrationToCopy).map(({ sessionId }) => sessionId);
  // Once Codex has rewritten a copy of release 0.2.0, only its added chat still says whose it is.
  const named = chats.flatMap(({ madeFor }) => ("sessionId" in madeFor ? madeFor.sessionId : []));
  const ids = uniq([...recorded, ...aliases.flatMap((id) => findStitchIds(services.db, id)), ...named]);
  const attempts = ids.length > 0 ? await services.store.read(readOpenAttempts) : [];
  const takenOver = decisions.migrations
    .filter((record) => !isMigrationToCopy(record))
    .map(({ sessionId }) => sessionId);
  const excluded = [...decisions.rejected, ...chain.map((link) => link.id)];
  const stitches: UnjudgedStitch[] = [];
  // The set grows by each copy's sources, because one of them may be an older copy that nothing else names any more.
  const wanted = new Set(difference(ids, excluded));
  for (const id of wanted) {
    const stitch = await readEarlierStitch(services, inputs, id);
    const isUnverified = attempts.some(({ sessionId, path }) => sessionId === id && path !== null);
    if (!stitch || (isUnverified && laterTurnsOf(stitch).length === 0)) continue;
    stitches.push(stitch);
    const sourceIds = stitch.description?.sources.map((source) => source.id) ?? [];
    for (const sourceId of difference(sourceIds, [...excluded, ...takenOver])) wanted.add(sourceId);
  }
  // The ids of copies are UUIDv7, and so sort by age.
  return sortBy(stitches, ["id"]);
}

/**
 * Judges each copy against the sessions before it. A copy with no description cannot be taken whole into a new one, so
 * the turns that only it has are treated as if they had been said in it.
 */
function judgeEarlierStitches(
  services: IndexServices,
  inputs: ConversationWithChain,
  found: { others: EarlierStitch[]; copies: UnjudgedStitch[]; legacy: TurnIdentity[] },
): EarlierStitch[] {
  const { chain, isContested } = inputs;
  const { others, copies, legacy } = found;
  const ownIds = [...chain, ...others, ...copies].map(({ id }) => id);
  const judged = [...others];
  for (const copy of copies) {
    const mayRecover = !copy.description && !isContested;
    const recovered = mayRecover ? recoverDescription(copy, [...chain, ...judged], legacy) : undefined;
    const described = recovered ? { ...copy, description: recovered, migratedAfter: recovered.host.turns } : copy;
    const stitch = judgeEarlierStitch(services, described, ownIds, inputs);
    const mayCarry = stitch.isFaithful && stitch.isIrreplaceable;
    const carried = mayCarry ? findCarriedTurns(stitch, [...chain, ...judged], legacy) : [];
    const carrying = { ...stitch, carried };
    judged.push(stitch.description ? carrying : withCarriedAsLater(carrying));
  }
  return judged;
}

function listReleasedSessions(sessions: ChainLink[], inForce: MigrationRecord | undefined): string[] {
  const hasTurnsOfItsOwn = (link: ChainLink): boolean => {
    const carriedOver = inForce?.description?.sources.find((source) => source.id === link.id) ?? { turns: 0 };
    return laterTurnsOf(link).some((turn) => !isAmongFirstTurns(carriedOver, turn));
  };
  return sessions.filter((link) => link.id !== inForce?.sessionId && hasTurnsOfItsOwn(link)).map(({ id }) => id);
}

export async function findLaterSessions(
  services: IndexServices,
  inputs: ConversationWithChain,
): Promise<LaterSessionsAndWatched> {
  const { subject, decisions, chain } = inputs;
  const hostTurns = subject.turns.length;
  const legacy = identifyLegacyTurns(subject.turns, decisions.turns);
  const legacyTurns = orderAsSaid(hostTurns, decisions.turns);
  const aliases = uniq([subject.conversationId, ...chain.map(({ id }) => id)]);
  const firstMark = legacy[legacyTurns[0]?.turn ?? 0]?.mark;
  const chats = findAddedChats(services.db, aliases, firstMark);
  const copies = await readEarlierStitches(services, inputs, aliases, chats);
  const others = await readDisplacedTakeovers(services, inputs);
  const timelineWith = (stitches: EarlierStitch[]): TimelineTurn[] =>
    buildTimeline({ chain, stitches, legacyTurns, hostTurns }, legacy);

  const addHostSession = async (id: string, laterFrom: number): Promise<void> => {
    const isNew = ![...aliases, ...decisions.rejected, ...others.map((other) => other.id)].includes(id);
    if (isNew) others.push(...(await readOtherSession(services, id, { turns: laterFrom }, decisions.migrations[0])));
  };
  const noted = decisions.migrations.flatMap(({ hostSessions = {} }) => Object.entries(hostSessions));
  for (const [id, laterFrom] of noted) await addHostSession(id, laterFrom);
  for (const chat of chats.filter(({ links }) => links.length > 0)) {
    const withoutCarried = copies.map((copy) => ({ ...copy, isFaithful: false, isIrreplaceable: false }));
    const links = findHostBegunLinks(chat, timelineWith([...others, ...withoutCarried]));
    for (const { id, pairs } of links) await addHostSession(id, pairs[0]?.[1] ?? 0);
  }
  const stitches = judgeEarlierStitches(services, inputs, { others, copies, legacy });
  const timeline = chats.length > 0 ? timelineWith(stitches) : [];
  const inForce = pickMigrationInForce(decisions.migrations);
  const copied = stitches.flatMap(({ description }) => description?.sources.map(({ id }) => id) ?? []);
  const migrated = uniq(decisions.migrations.map(({ sessionId }) => sessionId));
  return {
    stitches,
    inForceId: inForce?.sessionId ?? null,
    released: listReleasedSessions([...chain, ...stitches], inForce),
    vanished: difference(migrated, [...copied, ...decisions.rejected]).filter(
      (id) => !findIndexedFile(services.db, id),
    ),
    addedChats: chats.map((chat) => checkAddedChat(chat, timeline)),
    watched: difference([...stitches.map(({ id }) => id), ...chats.map(addedForId)], [subject.conversationId]),
  };
}
