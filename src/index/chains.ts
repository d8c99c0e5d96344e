// Builds a conversation's chain from the sessions that the resolver found and those that the bridge captured.
import { pairCapturedTurns } from "../capture/captured-link.ts";
import { type ChainLink, type RolloutWithReading, rolloutToChainLink } from "../migration/chain.ts";
import { orderAsSaid } from "../migration/said-order.ts";
import { summaryOfReading } from "../rollouts/reading.ts";
import type { ResolvedLink } from "../shared/resolution.ts";
import { type ConversationDecisions, listCapturedIds, type SessionDecisions } from "../store/decisions.ts";
import { loadInheritedLosses } from "./fork-losses.ts";
import { readRolloutCached } from "./readings.ts";
import type { StoredSubject } from "./row-types.ts";
import type { IndexServices } from "./services.ts";

type ChainInputs = {
  subject: StoredSubject;
  decisions: ConversationDecisions;
  links: ResolvedLink[];
  /** What the store says of each link, and of each session that the bridge captured for the conversation. */
  sessionDecisions: Map<string, SessionDecisions>;
  /** For each session, the index of the last of its turns that any conversation shows. */
  lastClaimedTurns: Map<string, number>;
};

/**
 * The index of the first turn after `lastOwn`, the host's last, that is no review. Some programs continue a session and
 * leave no mark in it, so every prompt from there on counts as made since.
 */
function findFirstLaterTurn(lastOwn: number, { reading }: RolloutWithReading): number {
  const { turns } = summaryOfReading(reading);
  const found = turns.findIndex(({ isReview }, index) => index > lastOwn && !isReview);
  return found < 0 ? turns.length : found;
}

function buildLinkOfConversation(inputs: ChainInputs, link: ResolvedLink, rollout: RolloutWithReading): ChainLink {
  const { subject, decisions, lastClaimedTurns } = inputs;
  const { takeoverEnd, takenBy, lastTakenBy } = inputs.sessionDecisions.get(link.id) as SessionDecisions;
  // A conversation with no host is its own rollout, and owns every turn in it, whoever made the turn.
  const isItself = link.id === subject.conversationId;
  const ownsLaterTurns = isItself || lastTakenBy === subject.conversationId;
  const lastOwn = link.pairs.at(-1)?.[1] ?? -1;
  // The turns since another conversation took the session over belong to that one, unless this one's host shows them.
  const wasTakenByOther = takeoverEnd !== undefined && takeoverEnd.turns > lastOwn && !ownsLaterTurns;
  const holdsTurns = link.pairs.length > 0;
  const hasOthersTurnsAfter = holdsTurns && (lastClaimedTurns.get(link.id) ?? 0) > lastOwn;
  const takeover = decisions.migrations.find(({ sessionId }) => sessionId === link.id);
  return rolloutToChainLink(link, rollout, {
    frozenEnd: wasTakenByOther ? takeoverEnd : undefined,
    foreignFrom: hasOthersTurnsAfter ? lastOwn + 1 : undefined,
    isTaken: takenBy !== undefined && takenBy !== subject.conversationId,
    laterFrom: holdsTurns ? findFirstLaterTurn(lastOwn, rollout) : 0,
    migratedAfter: takeover?.legacyTurns ?? null,
    migratedAt: takeover?.createdAt ?? null,
    answersOf: (turn) => subject.turns[turn]?.replies ?? [],
  });
}

/** The links are sorted by their last turns, so that the last link is the one in which the conversation left off. */
export async function readChain(services: IndexServices, inputs: ChainInputs): Promise<ChainLink[]> {
  const { subject, decisions, links } = inputs;
  const chain: ChainLink[] = [];
  for (const link of links) {
    const rollout = await readRolloutCached(services, link.id);
    if (rollout)
      chain.push(await loadInheritedLosses(buildLinkOfConversation(inputs, link, rollout), services.places.codexHome));
  }
  for (const id of listCapturedIds(decisions)) {
    const rollout = await readRolloutCached(services, id);
    if (!rollout) continue;
    const pairing = pairCapturedTurns(
      id,
      summaryOfReading(rollout.reading).turns,
      decisions.turns,
      subject.turns.length,
    );
    chain.push(buildLinkOfConversation(inputs, pairing, rollout));
  }
  const order = orderAsSaid(subject.turns.length, decisions.turns).map(({ turn }) => turn);
  const positionOf = ({ held }: ChainLink): number => order.indexOf(held.at(-1)?.turn ?? 0);
  const holdsAny = ({ id, held }: ChainLink): boolean => held.length > 0 || id === subject.conversationId;
  return chain.filter(holdsAny).toSorted((one, other) => positionOf(one) - positionOf(other));
}
