// Adds to a row what differs from one bridge or moment to the next, and so is never in the index.
import { GATEWAY_PROVIDER } from "../codex/provider.ts";
import { type CodexSettings, UNKNOWN_SETTINGS } from "../codex/settings.ts";
import { indexedPaths, isMisfiled } from "../codex/thread-index.ts";
import { hasHostless } from "../index/hostless.ts";
import { fileOf } from "../index/rollout-rows.ts";
import { usersOf } from "../index/uses.ts";
import type { Work } from "../index/work.ts";
import type { MigratedSession } from "../migration/blockers.ts";
import type { ChainLink } from "../migration/chain.ts";
import type { Situation } from "../migration/plan.ts";
import { saidOrder } from "../migration/said-order.ts";
import { familyOf, listProcesses } from "../process/process-table.ts";
import { systemOf } from "../process/system.ts";
import { findHolders, type Holders } from "../rollouts/holders/find.ts";
import { UNKNOWN_PROCESS } from "../rollouts/holders/sighting.ts";
import type { Problem } from "../shared/conversation.ts";
import type { Row } from "./rows.ts";
import type { SettingsSource } from "./settings-cache.ts";

/** The bridge on whose behalf the index is read. `hasGateway`: its client has replaced the configured provider. */
export type Reader = { pid: number; settings: SettingsSource; hasGateway: () => boolean | Promise<boolean> };

export type Surroundings = {
  settingsIn: (folder: string | null) => CodexSettings;
  holders: Holders;
  /** Where Codex expects each session. */
  indexed: Map<string, string>;
  problem?: Problem;
};

/** `session` is that of the migration in force. */
export type RowSituation = Situation & { session: MigratedSession | null };

export const NO_SURROUNDINGS: Surroundings = {
  settingsIn: () => UNKNOWN_SETTINGS,
  holders: { pids: new Map(), isComplete: true },
  indexed: new Map(),
};

const WORKSPACES = "SELECT DISTINCT realPath FROM listed JOIN workspaces ON path = cwd WHERE realPath IS NOT NULL";
const AMONG_IDS = "id IN (SELECT value FROM json_each(@ids))";
const WORKSPACES_OF_IDS = `${WORKSPACES} AND ${AMONG_IDS}
  UNION SELECT realCwd FROM hostless WHERE realCwd IS NOT NULL AND ${AMONG_IDS}`;
const SESSIONS_OF_IDS = `SELECT sessionId FROM uses WHERE ${AMONG_IDS} UNION ALL SELECT id FROM hostless WHERE ${AMONG_IDS}`;

/** The children of `bridgePid` do not count as other programs. */
async function otherHolders({ db, places }: Work, bridgePid: number, ids: Set<string>): Promise<Holders> {
  const system = systemOf(places.machine.platform);
  const pathIfUsed = (threadId: string): string | undefined =>
    ids.has(threadId) || usersOf(db, threadId).length > 0 ? fileOf(db, threadId)?.path : undefined;
  const { pids, isComplete } = await findHolders(system, places.codexHome, pathIfUsed);
  const isAnyKnown = [...pids.values()].flat().some((pid) => pid !== UNKNOWN_PROCESS);
  const processes = isAnyKnown ? await listProcesses(system) : [];
  const own = new Set(familyOf([bridgePid], processes, "descent"));
  const others = [...pids].map(([threadId, all]) => [threadId, all.filter((pid) => !own.has(pid))] as const);
  return { pids: new Map(others.filter(([, remaining]) => remaining.length > 0)), isComplete };
}

function isAnySessionUsed({ db }: Work): boolean {
  return db.sql.get("SELECT 1 FROM uses JOIN listed USING (id)") !== undefined;
}

/** The other programs that hold a session of any listed conversation. */
export async function holdersOfListed(work: Work, reader: Reader): Promise<Holders> {
  return isAnySessionUsed(work) ? otherHolders(work, reader.pid, new Set()) : NO_SURROUNDINGS.holders;
}

/** With no ids, for all of `listedIds`. `holders` are sought unless they are given. */
export async function surroundingsOf(
  work: Work,
  reader: Reader,
  ids?: string[],
  holders?: Holders,
): Promise<Surroundings> {
  const { db, places } = work;
  const among = ids && { ids: JSON.stringify(ids) };
  const mayUseSessions = isAnySessionUsed(work) || (ids?.length && hasHostless(db));
  if (!mayUseSessions) return NO_SURROUNDINGS;
  const folders = among ? db.sql.column(WORKSPACES_OF_IDS, among) : db.sql.column(WORKSPACES);
  const [known, hasGateway] = await Promise.all([reader.settings.get(db, folders), reader.hasGateway()]);
  const settingsIn = (folder: string | null): CodexSettings =>
    hasGateway ? { ...known.in(folder), provider: GATEWAY_PROVIDER } : known.in(folder);
  const sessionIds = (): string[] =>
    among ? db.sql.column(SESSIONS_OF_IDS, among) : db.sql.column("SELECT sessionId FROM uses");
  return {
    settingsIn,
    holders: holders ?? (await otherHolders(work, reader.pid, new Set(ids))),
    indexed: indexedPaths(known.in(null).sqliteHome ?? places.codexHome, sessionIds),
    problem: known.problem,
  };
}

export function situationOf(row: Row, { settingsIn, holders, indexed }: Surroundings): RowSituation {
  const { facts, realCwd, findings, decisions } = row;
  const asOfNow = <Link extends ChainLink>(link: Link): Link => ({
    ...link,
    holders: holders.pids.get(link.id) ?? [],
    isMisfiled: isMisfiled(indexed.get(link.id), link.file, link.header.format === "paginated"),
  });
  const session = findings?.inForce ?? null;
  const hasMoved = session?.file && isMisfiled(indexed.get(session.id), session.file, session.isPaginated);
  return {
    chain: findings?.chain.map(asOfNow) ?? [],
    stitches: findings?.stitches.map(asOfNow) ?? [],
    legacyTurns: saidOrder(facts.hostTurns, decisions.turns),
    goneSessions: findings?.goneSessions ?? [],
    session: session && { ...session, isMisfiled: Boolean(hasMoved) },
    workspace: { path: facts.cwd, exists: realCwd !== null },
    settings: settingsIn(realCwd),
    chosenModel: decisions.model,
    seesAllWriters: holders.isComplete,
  };
}
