// The read side. It joins the index's last rows with the user's decisions as they are now, and waits for no update.
import { type CodexConfig, readCodexConfig } from "../codex/codex-config.ts";
import { type Facts, familyOf } from "../index/conversation-rows.ts";
import type { IndexDatabase } from "../index/database.ts";
import type { Findings } from "../index/findings.ts";
import { fileOf } from "../index/rollout-rows.ts";
import { usersOf } from "../index/uses.ts";
import type { Work } from "../index/work.ts";
import type { Situation } from "../migration/plan.ts";
import { listProcesses, familyOf as processFamilyOf } from "../process/process-tree.ts";
import { findHolders, type Holders } from "../rollouts/holders.ts";
import type { HostConversation } from "../shared/conversation.ts";
import { firstIdOf } from "../sources/conversation-ids.ts";
import { type Decisions, decisionsOf } from "../store/decisions.ts";

/** `findings` is undefined until the conversation has been resolved. `realCwd` is null if its workspace is gone. */
export type Row = { facts: Facts; realCwd: string | null; findings: Findings | undefined; decisions: Decisions };

/** What differs from one bridge or moment to the next, and so is never in the index. */
export type Surroundings = { config: CodexConfig; holders: Holders };

type StoredRow = { id: string; facts: string; realCwd: string | null; findings: string | null };

const ROWS = `SELECT id, facts, realPath AS realCwd, findings.json AS findings
  FROM conversations LEFT JOIN findings USING (id) LEFT JOIN workspaces ON path = cwd`;

/** With no ids, all of them. */
export function readRows<Result>(
  { db, store }: Work,
  ids: string[] | undefined,
  use: (row: Row) => Result,
): Promise<Result[]> {
  return store.read((sql) => {
    const stored = ids
      ? ids.flatMap((id) => db.sql.all<StoredRow>(`${ROWS} WHERE id = ?`, id))
      : db.sql.all<StoredRow>(ROWS);
    return stored.map(({ id, facts, realCwd, findings }) =>
      use({
        facts: JSON.parse(facts),
        realCwd,
        findings: findings ? JSON.parse(findings) : undefined,
        decisions: decisionsOf(sql, id),
      }),
    );
  });
}

/** Undefined while only its preview has been read. */
export async function textOf({ db, store }: Work, facts: Facts): Promise<HostConversation | undefined> {
  const { members } = await store.read((sql) => familyOf(db, sql, firstIdOf(facts)));
  return members.find(({ conversationId }) => conversationId === facts.conversationId);
}

/** The children of `bridgePid` do not count as other programs. */
async function otherHolders(db: IndexDatabase, codexHome: string, bridgePid: number): Promise<Holders> {
  const pathIfUsed = (threadId: string): string | undefined =>
    usersOf(db, threadId).length > 0 ? fileOf(db, threadId)?.path : undefined;
  const holders = await findHolders(codexHome, pathIfUsed);
  const own = new Set(holders.size > 0 ? processFamilyOf([bridgePid], listProcesses(), "descent") : []);
  const others = [...holders].map(([threadId, pids]) => [threadId, pids.filter((pid) => !own.has(pid))] as const);
  return new Map(others.filter(([, pids]) => pids.length > 0));
}

export async function surroundingsOf({ db, places }: Work, bridgePid: number): Promise<Surroundings> {
  const usesAnySession = db.sql.get("SELECT 1 FROM uses") !== undefined;
  const holders = usesAnySession ? await otherHolders(db, places.codexHome, bridgePid) : new Map();
  return { config: readCodexConfig(places), holders };
}

export function totalTurnsOf({ facts, decisions }: Row): number {
  return facts.hostTurns + decisions.turns.length;
}

export function situationOf(row: Row, { config, holders }: Surroundings): Situation {
  const { facts, realCwd, findings } = row;
  return {
    chain: (findings?.chain ?? []).map((link) => ({ ...link, holders: holders.get(link.id) ?? [] })),
    totalTurns: totalTurnsOf(row),
    workspace: { path: facts.cwd, exists: realCwd !== null },
    config,
  };
}
