// The sessions that a conversation's migrations left: the one in force, and those that hold turns made since.
import { difference, union, uniqBy } from "es-toolkit";
import type { MigratedSession } from "../migration/blockers.ts";
import { type ChainLink, laterLinkOf, laterTurnsOf } from "../migration/chain.ts";
import type { EarlierStitch } from "../migration/material.ts";
import { digestOfPrompts, readSelfDescription } from "../migration/self-description.ts";
import { parseHeader } from "../rollouts/header.ts";
import { summaryOf } from "../rollouts/read-rollout.ts";
import { firstLine } from "../rollouts/rollout-lines.ts";
import { copiedTurnsOf } from "../rollouts/summary.ts";
import { type Decisions, migrationInForce, standingOf } from "../store/decisions.ts";
import { type MigrationRecord, openAttempts, type SelfDescription } from "../store/migrations.ts";
import { readThoroughly } from "./chains.ts";
import type { StoredSubject } from "./conversation-rows.ts";
import { fileOf, stitchesFor } from "./rollout-rows.ts";
import type { Work } from "./work.ts";

export type MigratedSessions = {
  /** Oldest first. The one in force is among them only while it is being migrated again. */
  stitches: EarlierStitch[];
  inForce: MigratedSession | null;
  /** Those that hold turns which no migration in force has, and so are ordinary sessions too. */
  released: string[];
  goneSessions: string[];
};

/** `readsAll`: the stitch in force is read too, which is otherwise not worth doing again after each of its turns. */
export type SessionInputs = {
  subject: Pick<StoredSubject, "conversationId" | "turns">;
  decisions: Decisions;
  chain: ChainLink[];
  readsAll: boolean;
};

function isStitchOf({ sessionId, links }: MigrationRecord): boolean {
  return !links.some(({ id }) => id === sessionId);
}

/** For a stitch of the first release, whose header names only its sources. */
function describedBy(
  { links, legacyTurns, turns, losses, gaps }: MigrationRecord,
  sourceIds: string[],
): SelfDescription {
  const copied = links.filter(({ id }) => sourceIds.length === 0 || sourceIds.includes(id));
  const sources = copied.map(({ id, turns }) => ({ id, turns, isCaptured: false }));
  return { sources, host: { turns: legacyTurns, digest: "" }, turns, losses, gaps };
}

/** Hosts use an id again for other text, so a stitch that no record vouches for has to fit the conversation. */
function fitsConversation(sourceIds: string[], whole: SelfDescription | undefined, inputs: SessionInputs): boolean {
  if (!whole) return inputs.chain.some(({ id }) => sourceIds.includes(id));
  const prompts = inputs.subject.turns.slice(0, whole.host.turns).map(({ prompt }) => prompt);
  return digestOfPrompts(prompts) === whole.host.digest;
}

async function stitchOf(
  work: Work,
  inputs: SessionInputs,
  id: string,
  ownIds: string[],
): Promise<EarlierStitch | undefined> {
  const rollout = await readThoroughly(work, id);
  if (!rollout) return undefined;
  const record = inputs.decisions.migrations.find(({ sessionId }) => sessionId === id);
  const { sourceIds, whole } = await readSelfDescription(rollout.file.path).catch(() => ({
    sourceIds: [],
    whole: undefined,
  }));
  if (!record && !fitsConversation(sourceIds, whole, inputs)) return undefined;

  const ownDescription = record?.description ?? whole;
  const description = ownDescription ?? (record && describedBy(record, sourceIds)) ?? null;
  const link = laterLinkOf(id, rollout, {
    laterFrom: copiedTurnsOf(summaryOf(rollout.reading)),
    migratedAfter: record?.legacyTurns ?? whole?.host.turns ?? inputs.subject.turns.length,
  });
  const absent = description?.sources.filter((source) => !ownIds.includes(source.id)) ?? [];
  const mayBeOwn = (source: SelfDescription["sources"][number]): boolean =>
    !inputs.decisions.rejected.includes(source.id) && (source.isCaptured || !fileOf(work.db, source.id));
  return {
    ...link,
    description,
    isFaithful: absent.every(mayBeOwn),
    isIrreplaceable: !record || absent.length > 0,
    isAbridged: !ownDescription || ownDescription.losses.length > 0,
  };
}

/** A session that was taken over, and whose turns another link has since turned out to hold. Only its later turns count. */
async function displacedTakeoverOf(work: Work, record: MigrationRecord): Promise<EarlierStitch | undefined> {
  const { sessionId: id, conversationId, legacyTurns } = record;
  const { takeoverEnd, lastTakenBy } = await work.store.read((sql) => standingOf(sql, id));
  const rollout = lastTakenBy === conversationId ? await readThoroughly(work, id) : undefined;
  if (!rollout || !takeoverEnd) return undefined;
  const link = laterLinkOf(id, rollout, { laterFrom: takeoverEnd.turns, migratedAfter: legacyTurns });
  if (laterTurnsOf(link).length === 0) return undefined;
  return { ...link, description: null, isFaithful: false, isIrreplaceable: false, isAbridged: false };
}

async function displacedTakeoversOf(work: Work, { decisions, chain }: SessionInputs): Promise<EarlierStitch[]> {
  const isDisplaced = (record: MigrationRecord): boolean =>
    !isStitchOf(record) && record.undoneAt !== null && !chain.some(({ id }) => id === record.sessionId);
  const records = decisions.migrations.filter(
    (each) => isDisplaced(each) && !decisions.rejected.includes(each.sessionId),
  );
  const found = await Promise.all(
    uniqBy(records, ({ sessionId }) => sessionId).map((each) => displacedTakeoverOf(work, each)),
  );
  return found.filter((each) => each !== undefined);
}

async function sessionInForce(
  { db }: Work,
  { sessionId: id }: MigrationRecord,
  chain: ChainLink[],
): Promise<MigratedSession> {
  const file = fileOf(db, id);
  const header = file && (await firstLine(file.path).then(parseHeader, () => undefined));
  const provider = chain.find((link) => link.id === id)?.provider ?? header?.provider ?? null;
  return {
    id,
    file: (header && file) ?? null,
    isPaginated: header?.format === "paginated",
    provider,
    isMisfiled: false,
  };
}

function releasedAmong(sessions: ChainLink[], inForce: MigrationRecord | undefined): string[] {
  const carriedOver = (id: string): number =>
    inForce?.description?.sources.find((source) => source.id === id)?.turns ?? 0;
  const hasTurnsOfItsOwn = (link: ChainLink): boolean =>
    laterTurnsOf(link).some(({ index }) => index >= carriedOver(link.id));
  return sessions.filter((link) => link.id !== inForce?.sessionId && hasTurnsOfItsOwn(link)).map(({ id }) => id);
}

export async function migratedSessionsOf(work: Work, inputs: SessionInputs): Promise<MigratedSessions> {
  const { subject, decisions, chain, readsAll } = inputs;
  const record = migrationInForce(decisions.migrations);
  const recordedIds = decisions.migrations.filter(isStitchOf).map(({ sessionId }) => sessionId);
  // Their ids are UUIDv7, and so sort by age.
  const stitchIds = difference(
    union(recordedIds, stitchesFor(work.db, subject.conversationId)),
    decisions.rejected,
  ).sort();
  const stitches = await displacedTakeoversOf(work, inputs);
  const ownIds = [...chain.map(({ id }) => id), ...stitchIds.filter((id) => fileOf(work.db, id))];
  const attempts = stitchIds.length > 0 ? await work.store.read(openAttempts) : [];

  for (const id of stitchIds.filter((each) => readsAll || each !== record?.sessionId)) {
    const stitch = await stitchOf(work, inputs, id, ownIds);
    const isUnverified = attempts.some(({ sessionId, path }) => sessionId === id && path !== null);
    if (stitch && !(isUnverified && laterTurnsOf(stitch).length === 0)) stitches.push(stitch);
  }
  const continued = decisions.migrations.filter(({ wasContinued }) => wasContinued).map(({ sessionId }) => sessionId);
  const copied = stitches.flatMap(({ description }) => description?.sources.map(({ id }) => id) ?? []);
  return {
    stitches,
    inForce: record ? await sessionInForce(work, record, chain) : null,
    released: releasedAmong([...chain, ...stitches], record),
    goneSessions: difference([...new Set(continued)], [...copied, ...decisions.rejected]).filter(
      (id) => !fileOf(work.db, id),
    ),
  };
}
