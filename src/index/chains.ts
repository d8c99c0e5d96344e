// Puts a conversation's chain together: what the resolver found and what the bridge captured, checked on disk.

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
  /** Of its links, and of the sessions that the bridge captured for it. */
  sessionDecisions: Map<string, SessionStanding>;
  /** For each session, the last of its turns that any conversation shows. */
  lastClaimedTurns: Map<string, number>;
};

/** Some programs go on in a session and leave no mark, so any prompt after the host's last one is a later turn. */
function firstPromptAfter(lastOwn: number, { reading }: ReadRollout): number {
  const { turns } = summaryOf(reading);
  const found = turns.findIndex(({ isReview }, index) => index > lastOwn && !isReview);
  return found < 0 ? turns.length : found;
}

function linkOf(inputs: ChainInputs, link: Link, rollout: ReadRollout): ChainLink {
  const { subject, decisions, lastClaimedTurns } = inputs;
  const { takeoverEnd, takenBy, lastTakenBy } = inputs.sessionDecisions.get(link.id) as SessionStanding;
  // A conversation with no host is its rollout, whoever has gone on in that.
  const isItself = link.id === subject.conversationId;
  const ownsLaterTurns = isItself || lastTakenBy === subject.conversationId;
  const lastOwn = link.pairs.at(-1)?.[1] ?? -1;
  // What was said after another conversation took it over is that one's, unless this one's host shows it.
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

/** In the order of their last turns, so that the last link is the one that the conversation left off in. */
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
