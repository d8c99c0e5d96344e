// Puts a conversation's chain together: what the resolver found and what the bridge captured, checked on disk.
import { capturedLink } from "../capture/captured-link.ts";
import { type ChainLink, chainLinkOf, type ReadRollout } from "../migration/chain.ts";
import { readRollout, summaryOf } from "../rollouts/read-rollout.ts";
import { stampOf } from "../rollouts/rollout-files.ts";
import type { Link } from "../shared/resolution.ts";
import { capturedIdsOf, type Decisions, standingOf } from "../store/decisions.ts";
import { sqliteCode } from "../store/sqlite.ts";
import type { StoredSubject } from "./conversation-rows.ts";
import { isSameFile, storedReading, storingOf } from "./readings.ts";
import { fileOf } from "./rollout-rows.ts";
import type { Work } from "./work.ts";

export type ChainInputs = {
  subject: StoredSubject;
  decisions: Decisions;
  links: Link[];
  /** For each session, the last of its turns that any conversation shows. */
  lastClaimedTurns: Map<string, number>;
};

/** A thread with every line checked. Undefined if it cannot be read, which the next look at its file reports. */
async function readThoroughly({ db, places }: Work, threadId: string): Promise<ReadRollout | undefined> {
  const file = fileOf(db, threadId);
  if (!file) return undefined;
  const stored = storedReading(db, threadId);
  try {
    const seen = { path: file.path, ...stampOf(file.path) };
    if (stored?.reading.isThorough && isSameFile(stored.seen, seen)) return { file, reading: stored.reading };
    const reading = await readRollout(file.path, places.codexHome, { isThorough: true });
    db.write(storingOf(db, threadId, { reading, seen }));
    return { file, reading };
  } catch (error) {
    if (sqliteCode(error)) throw error;
    return undefined;
  }
}

async function linkOf({ store }: Work, inputs: ChainInputs, link: Link, rollout: ReadRollout): Promise<ChainLink> {
  const { subject, decisions, lastClaimedTurns } = inputs;
  const { takeoverEnd, takenBy } = await store.read((sql) => standingOf(sql, link.id));
  const ownEnd = decisions.migrations.flatMap(({ links }) => links).find(({ id }) => id === link.id);
  const lastOwn = link.pairs.at(-1)?.[1] ?? 0;
  return chainLinkOf(link, rollout, {
    frozenEnd: ownEnd ?? takeoverEnd,
    foreignFrom: (lastClaimedTurns.get(link.id) ?? 0) > lastOwn ? lastOwn + 1 : undefined,
    isTaken: takenBy !== undefined && takenBy !== subject.conversationId,
    answersOf: (turn) => subject.turns[turn]?.replies ?? [],
  });
}

export async function chainOf(work: Work, inputs: ChainInputs): Promise<ChainLink[]> {
  const { subject, decisions, links } = inputs;
  const chain: ChainLink[] = [];
  for (const link of links) {
    const rollout = await readThoroughly(work, link.id);
    if (rollout) chain.push(await linkOf(work, inputs, link, rollout));
  }
  for (const id of capturedIdsOf(decisions)) {
    const rollout = await readThoroughly(work, id);
    if (!rollout) continue;
    const pairing = capturedLink(id, summaryOf(rollout.reading).turns, decisions.turns, subject.turns.length);
    const link = await linkOf(work, inputs, pairing, rollout);
    // The host may have gone on with the conversation after the bridge did.
    const later = chain.findIndex((other) => (other.startedAt ?? 0) > (link.startedAt ?? 0));
    chain.splice(later === -1 ? chain.length : later, 0, link);
  }
  return chain.filter((link) => link.held.length > 0);
}

/** The sessions of undone migrations that gained turns, and so are ordinary sessions too. */
export async function releasedSessions(work: Work, { migrations }: Decisions): Promise<string[]> {
  const released: string[] = [];
  for (const { sessionId, nativeTurns } of migrations) {
    const { takenBy } = await work.store.read((sql) => standingOf(sql, sessionId));
    const rollout = takenBy ? undefined : await readThoroughly(work, sessionId);
    if (rollout && summaryOf(rollout.reading).turns.length > nativeTurns) released.push(sessionId);
  }
  return released;
}
