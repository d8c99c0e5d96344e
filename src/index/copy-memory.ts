// What a conversation's newest copy says of its sessions. That outranks a fresh match, which may be a look-alike.
import { difference } from "es-toolkit";
import { describesTurns, readSelfDescription } from "../migration/self-description.ts";
import type { Claimant } from "../resolver/resolve.ts";
import { type Decisions, migrationInForce } from "../store/decisions.ts";
import type { SelfDescription } from "../store/migrations.ts";
import type { IndexDatabase } from "./database.ts";
import { fileOf, stitchesFor } from "./rollout-rows.ts";
import type { StoredSubject } from "./row-types.ts";
import type { Work } from "./work.ts";

async function readNewestCopy(db: IndexDatabase, subject: StoredSubject): Promise<SelfDescription | undefined> {
  // Their ids are UUIDv7, and so sort by age.
  const files = stitchesFor(db, subject.conversationId)
    .sort()
    .map((id) => fileOf(db, id));
  const newest = files.findLast((file) => file && !file.isArchived);
  const description = newest && (await readSelfDescription(newest.path).catch(() => undefined));
  return description && describesTurns(description, subject.turns) ? description : undefined;
}

/** Undefined if there is no copy, or the user has rejected one of its sessions. */
export async function describeNewestCopy(
  { db }: Work,
  subject: StoredSubject,
  { migrations, rejected }: Decisions,
): Promise<SelfDescription | undefined> {
  const copy = migrations.length > 0 ? migrationInForce(migrations)?.description : await readNewestCopy(db, subject);
  const hasRejectedSource = copy?.sources.some(({ id }) => rejected.includes(id));
  return hasRejectedSource ? undefined : copy;
}

/** The rejections that a lost store had when the copy was made. */
export function forgottenRejections(copy: SelfDescription | undefined, decisions: Decisions): string[] {
  const { migrations, confirmed, rejected } = decisions;
  return migrations.length > 0 ? [] : difference(copy?.rejected ?? [], [...confirmed, ...rejected]);
}

/** The sessions that claim a turn which the copy has from another, once a source is gone and cannot claim it back. */
export function rivalsOf(
  copy: SelfDescription | undefined,
  db: IndexDatabase,
  { subject, claims }: Claimant,
): string[] {
  if (!copy || copy.sources.every(({ id }) => fileOf(db, id))) return [];
  const gaps = copy.gaps.map(({ turn }) => "host" in turn && turn.host);
  const isInCopy = (turn: number): boolean => turn < copy.host.turns && !gaps.includes(turn);
  const claiming = claims.filter(({ pairs }) => pairs.some(({ host }) => isInCopy(host.index)));
  return difference(
    claiming.map(({ session }) => session.id),
    subject.pinned,
  );
}
