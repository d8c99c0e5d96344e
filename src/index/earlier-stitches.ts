// Reads the copies that were made for a conversation, whether or not the store still remembers them.
import { type ChainLink, rolloutToLaterLink } from "../migration/chain.ts";
import type { EarlierStitch } from "../migration/material.ts";
import { describesTurns, readSelfDescription } from "../migration/self-description.ts";
import { summaryOfReading } from "../rollouts/reading.ts";
import { countCopiedTurns } from "../rollouts/summary.ts";
import { creationTimeOfId } from "../shared/ids.ts";
import { keyOfTurn, markOfImprint } from "../shared/shown-turns.ts";
import type { OutlineTurn } from "../sources/outline.ts";
import type { ConversationDecisions } from "../store/decisions.ts";
import { type SelfDescription, UNKNOWN_DIGEST } from "../store/migrations.ts";
import { readRolloutCached } from "./readings.ts";
import { findIndexedFile } from "./rollout-rows.ts";
import type { IndexServices } from "./services.ts";

export type ConversationWithChain = {
  subject: { conversationId: string; turns: Pick<OutlineTurn, "prompt" | "time">[] };
  decisions: ConversationDecisions;
  chain: ChainLink[];
  /** Some turns have candidates, but none is certain. */
  isContested: boolean;
};

/**
 * A copy that has not yet been compared with the conversation's other sessions. `isOnRecord`: the store has its
 * migration.
 */
export type UnjudgedStitch = Omit<EarlierStitch, "isFaithful" | "isIrreplaceable"> & { isOnRecord: boolean };

/**
 * Whether a copy with neither a record nor a description is this conversation's. It has to have the first turn of some
 * link or, if no link is left, to begin with the conversation's own prompts.
 */
function hasTurnsOfConversation(
  { liveTurns }: ChainLink,
  { subject, chain, isContested }: ConversationWithChain,
): boolean {
  const copiedKeys = new Set(liveTurns.map(keyOfTurn));
  if (chain.length > 0) {
    return chain.some(({ liveTurns: [first] }) => first !== undefined && copiedKeys.has(keyOfTurn(first)));
  }
  const isInPlace = ({ prompt }: { prompt: string }, index: number): boolean =>
    liveTurns[index]?.mark === markOfImprint(prompt);
  return !isContested && subject.turns.length > 0 && subject.turns.every(isInPlace);
}

function mayLackSomething({ losses, host }: SelfDescription): boolean {
  return losses.length > 0 || host.digest === UNKNOWN_DIGEST;
}

/** Undefined if the session is gone, is no copy, or is a copy of another conversation. */
export async function readEarlierStitch(
  services: IndexServices,
  inputs: ConversationWithChain,
  id: string,
): Promise<UnjudgedStitch | undefined> {
  const rollout = await readRolloutCached(services, id);
  if (!rollout) return undefined;
  const summary = summaryOfReading(rollout.reading);
  const record = inputs.decisions.migrations.find(({ sessionId }) => sessionId === id);
  if (!record && !summary.header.isStitch) return undefined;
  const description = record?.description ?? (await readSelfDescription(rollout.file.path).catch(() => undefined));
  const isForOther = !record && description && !describesTurns(description, inputs.subject.turns);
  // A copy may have been made for one link, before that link's host was known. It counts, but its description does not,
  // because it numbers the turns differently and may lack older ones.
  const isForLink = inputs.chain.some((link) => link.id === summary.header.stitchedFor);
  if (isForOther && !isForLink) return undefined;
  const ownDescription = isForOther ? undefined : description;
  const timeInId = ownDescription ? creationTimeOfId(id) : null;
  const link = rolloutToLaterLink(id, rollout, {
    laterFrom: countCopiedTurns(summary),
    migratedAfter: record?.legacyTurns ?? ownDescription?.host.turns ?? null,
    migratedAt: isForLink ? null : (record?.createdAt ?? timeInId),
  });
  if (!record && !ownDescription && !hasTurnsOfConversation(link, inputs)) return undefined;
  return {
    ...link,
    description: ownDescription ?? null,
    isAbridged: !ownDescription || mayLackSomething(ownDescription),
    isOnRecord: record !== undefined,
    carried: [],
  };
}

/**
 * Whether the chain has a link that the copy was not made from, and that holds one of the turns which it was made for.
 */
function lacksNewerFoundLink({ sources, host }: SelfDescription, chain: ChainLink[]): boolean {
  const isSource = (link: ChainLink): boolean => sources.some(({ id }) => id === link.id);
  return chain.some((link) => !isSource(link) && link.held.some(({ turn }) => turn < host.turns));
}

/**
 * Decides whether a copy is still true to the conversation, and whether a new copy could replace it. `ownIds` are the
 * sessions that the conversation has at present.
 */
export function judgeEarlierStitch(
  { db }: IndexServices,
  read: UnjudgedStitch,
  ownIds: string[],
  { chain, decisions: { rejected } }: ConversationWithChain,
): EarlierStitch {
  const { isOnRecord, ...stitch } = read;
  const absent = stitch.description?.sources.filter((source) => !ownIds.includes(source.id)) ?? [];
  const isFaithful = absent.every(
    ({ id, isCaptured }) => !rejected.includes(id) && (isCaptured || !findIndexedFile(db, id)),
  );
  const hasGainedLink = stitch.description !== null && lacksNewerFoundLink(stitch.description, chain);
  return { ...stitch, isFaithful, isIrreplaceable: absent.length > 0 || (!isOnRecord && !hasGainedLink) };
}
