// A copy's header names the sessions that it was made from. That outranks a fresh match, which may be a look-alike, and
// it survives the loss of the store.
import { difference } from "es-toolkit";
import { describesTurns, readSelfDescription } from "../migration/self-description.ts";
import type { Claimant } from "../resolver/resolve.ts";
import { type ConversationDecisions, pickMigrationInForce } from "../store/decisions.ts";
import type { SelfDescription } from "../store/migrations.ts";
import type { IndexDatabase } from "./database.ts";
import { findIndexedFile, findStitchIds } from "./rollout-rows.ts";
import type { StoredSubject } from "./row-types.ts";
import type { IndexServices } from "./services.ts";

/** The description in the newest copy that is not archived, if that fits the conversation's present text. */
async function readNewestCopyHeader(db: IndexDatabase, subject: StoredSubject): Promise<SelfDescription | undefined> {
  // The ids of copies are UUIDv7, and so sort by age.
  const files = findStitchIds(db, subject.conversationId)
    .sort()
    .map((id) => findIndexedFile(db, id));
  const newest = files.findLast((file) => file && !file.isArchived);
  const description = newest && (await readSelfDescription(newest.path).catch(() => undefined));
  return description && describesTurns(description, subject.turns) ? description : undefined;
}

/**
 * The description of the conversation's copy: from the migration in force or, if the store has no migration of it, from
 * disk. Undefined if there is no copy, or if the user has rejected one of its sources.
 */
export async function findCopyDescription(
  { db }: IndexServices,
  subject: StoredSubject,
  { migrations, rejected }: ConversationDecisions,
): Promise<SelfDescription | undefined> {
  const copy =
    migrations.length > 0 ? pickMigrationInForce(migrations)?.description : await readNewestCopyHeader(db, subject);
  const hasRejectedSource = copy?.sources.some(({ id }) => rejected.includes(id));
  return hasRejectedSource ? undefined : copy;
}

/** The sessions that the user had rejected when the copy was made, and of which the present store knows nothing. */
export function listForgottenRejections(copy: SelfDescription | undefined, decisions: ConversationDecisions): string[] {
  const { migrations, confirmed, rejected } = decisions;
  return migrations.length > 0 ? [] : difference(copy?.rejected ?? [], [...confirmed, ...rejected]);
}

/**
 * The sessions that claim a turn which the copy has from another session. This matters only once one of the copy's
 * sources is gone, because a look-alike would then win that turn unopposed.
 */
export function findRivalsOfCopy(
  copy: SelfDescription | undefined,
  db: IndexDatabase,
  { subject, claims }: Claimant,
): string[] {
  if (!copy || copy.sources.every(({ id }) => findIndexedFile(db, id))) return [];
  const gaps = copy.gaps.map(({ turn }) => "host" in turn && turn.host);
  const isInCopy = (turn: number): boolean => turn < copy.host.turns && !gaps.includes(turn);
  const claiming = claims.filter(({ pairs }) => pairs.some(({ host }) => isInCopy(host.index)));
  return difference(
    claiming.map(({ session }) => session.id),
    subject.pinned,
  );
}
