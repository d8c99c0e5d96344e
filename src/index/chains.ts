// Builds a conversation's chain from the sessions that the resolver found and those that the bridge captured.
import { capturedLink } from "../capture/captured-link.ts";
import { type ChainLink, chainLinkOf, type ReadRollout } from "../migration/chain.ts";
import { saidOrder } from "../migration/said-order.ts";
import { summaryOf } from "../rollouts/reading.ts";
import type { Link } from "../shared/resolution.ts";
import { capturedIdsOf, type Decisions, type SessionStanding } from "../store/decisions.ts";
import { withLossesOfFork } from "./fork-losses.ts";
import { readThoroughly } from "./readings.ts";
import type { StoredSubject } from "./row-types.ts";
import type { Work } from "./work.ts";

type ChainInputs = {
  subject: StoredSubject;
  decisions: Decisions;
  links: Link[];
  /** What the store says of each link, and of each session that the bridge captured for the conversation. */
  sessionDecisions: Map<string, SessionStanding>;
  /** For each session, the index of the last of its turns that any conversation shows. */
  lastClaimedTurns: Map<string, number>;
};

/**
 * The index of the first turn after `lastOwn`, the host's last, that is no review. Some programs continue a session and
 * leave no mark in it, so every prompt from there on counts as made since.
 */
function firstPromptAfter(lastOwn: number, { reading }: ReadRollout): number {
  const { turns } = summaryOf(reading);
  const found = turns.findIndex(({ isReview }, index) => index > lastOwn && !isReview);
  return found < 0 ? turns.length : found;
}

function linkOf(inputs: ChainInputs, link: Link, rollout: ReadRollout): ChainLink {
  const { subject, decisions, lastClaimedTurns } = inputs;
  const { takeoverEnd, takenBy, lastTakenBy } = inputs.sessionDecisions.get(link.id) as SessionStanding;
  // A conversation with no host is its own rollout, and owns every turn in it, whoever made the turn.
  const isItself = link.id === subject.conversationId;
  const ownsLaterTurns = isItself || lastTakenBy === subject.conversationId;
  const lastOwn = link.pairs.at(-1)?.[1] ?? -1;
  // The turns since another conversation took the session over belong to that one, unless this one's host shows them.
  const wasTakenByOther = takeoverEnd !== undefined && takeoverEnd.turns > lastOwn && !ownsLaterTurns;
  const holdsTurns = link.pairs.length > 0;
  const hasOthersTurnsAfter = holdsTurns && (lastClaimedTurns.get(link.id) ?? 0) > lastOwn;
  const takeover = decisions.migrations.find(({ sessionId }) => sessionId === link.id);
  return chainLinkOf(link, rollout, {
    frozenEnd: wasTakenByOther ? takeoverEnd : undefined,
    foreignFrom: hasOthersTurnsAfter ? lastOwn + 1 : undefined,
    isTaken: takenBy !== undefined && takenBy !== subject.conversationId,
    laterFrom: holdsTurns ? firstPromptAfter(lastOwn, rollout) : 0,
    migratedAfter: takeover?.legacyTurns ?? null,
    migratedAt: takeover?.createdAt ?? null,
    answersOf: (turn) => subject.turns[turn]?.replies ?? [],
  });
}

/** The links are sorted by their last turns, so that the last link is the one in which the conversation left off. */
export async function chainOf(services: Work, inputs: ChainInputs): Promise<ChainLink[]> {
  const { subject, decisions, links } = inputs;
  const chain: ChainLink[] = [];
  for (const link of links) {
    const rollout = await readThoroughly(services, link.id);
    if (rollout) chain.push(await withLossesOfFork(linkOf(inputs, link, rollout), services.places.codexHome));
  }
  for (const id of capturedIdsOf(decisions)) {
    const rollout = await readThoroughly(services, id);
    if (!rollout) continue;
    const pairing = capturedLink(id, summaryOf(rollout.reading).turns, decisions.turns, subject.turns.length);
    chain.push(linkOf(inputs, pairing, rollout));
  }
  const order = saidOrder(subject.turns.length, decisions.turns).map(({ turn }) => turn);
  const positionOf = ({ held }: ChainLink): number => order.indexOf(held.at(-1)?.turn ?? 0);
  const holdsAny = ({ id, held }: ChainLink): boolean => held.length > 0 || id === subject.conversationId;
  return chain.filter(holdsAny).toSorted((one, other) => positionOf(one) - positionOf(other));
}
