// The "look" step of a migration: joins a conversation's row with the machine's state, into all that a plan needs.
import { union } from "es-toolkit";
import { isMisfiled } from "../codex/thread-index.ts";
import { countLostTurns } from "../index/added-chats.ts";
import type { ChainLink } from "../migration/chain.ts";
import { timeOfRefusedPrompt, withoutResent } from "../migration/repair/resent.ts";
import { orderAsSaid } from "../migration/said-order.ts";
import { type Situation, sessionInUse } from "../migration/situation.ts";
import { isOrdinarySession, isOwnRollout } from "../sources/hosts.ts";
import { pickMigrationInForce } from "../store/decisions.ts";
import type { MigrationRecord } from "../store/migrations.ts";
import { findPresenceInCodex, findPresenceInHost } from "./app-presences.ts";
import type { MachineState } from "./machine-state.ts";
import type { ConversationRow } from "./rows.ts";
import type { Suppositions } from "./suppositions.ts";
import { planWorkspace } from "./workspace.ts";

/** The migrated sessions whose files are gone, although the store or Codex's database shows that a turn ran in them. */
function findLostContinuedSessions(
  { findings, decisions }: ConversationRow,
  { lastTurnTimeOf }: MachineState,
): string[] {
  const hadTurns = ({ sessionId, wasContinued, createdAt }: MigrationRecord): boolean =>
    wasContinued || (lastTurnTimeOf(sessionId) ?? 0) > createdAt;
  const recordsOf = (id: string): MigrationRecord[] => decisions.migrations.filter(({ sessionId }) => sessionId === id);
  return findings?.vanished.filter((id) => recordsOf(id).some(hadTurns)) ?? [];
}

/**
 * For an ordinary session, Codex's name comes first, because the user can rename it, or its copy, in any of Codex's
 * apps.
 */
function chooseConversationTitle({ facts, decisions }: ConversationRow, { threadNames }: MachineState): string {
  const storedTitle = decisions.choices.title ?? facts.title;
  if (!isOrdinarySession(facts)) return storedTitle;
  const copyId = pickMigrationInForce(decisions.migrations)?.sessionId;
  const nameOfCopy = copyId && threadNames.get(copyId);
  return nameOfCopy || threadNames.get(facts.conversationId) || storedTitle;
}

export function buildSituation(
  row: ConversationRow,
  machineState: MachineState,
  { cwd, resends }: Suppositions = {},
): Situation {
  const { facts, findings, decisions } = row;
  const { holders, indexed } = machineState;
  const withMachineState = <Link extends ChainLink>(link: Link): Link => {
    const inCodexIndex = indexed.get(link.id);
    const isPaginated = link.header.format === "paginated";
    return {
      ...link,
      holders: holders.pids.get(link.id) ?? [],
      isMisfiled: isMisfiled(inCodexIndex?.path, link.file, isPaginated),
      hasGoal: machineState.threadsWithGoal.has(link.id),
      resumesOn: isPaginated && inCodexIndex ? inCodexIndex.provider : link.resumesOn,
    };
  };
  const inForce = pickMigrationInForce(decisions.migrations);
  const withResent = {
    chain: findings?.chain.map(withMachineState) ?? [],
    stitches: findings?.stitches.map(withMachineState) ?? [],
    legacyTurns: orderAsSaid(facts.hostTurns, decisions.turns),
    hostTurns: facts.hostTurns,
    hasNoHost: isOwnRollout(facts),
  };
  const refusedAt = resends ? timeOfRefusedPrompt(sessionInUse({ ...withResent, inForce })) : undefined;
  const resent = union(decisions.migrations.at(-1)?.resent ?? [], refusedAt === undefined ? [] : [refusedAt]);
  const holdings = {
    ...withResent,
    chain: withResent.chain.map((link) => withoutResent(link, resent)),
    stitches: withResent.stitches.map((stitch) => withoutResent(stitch, resent)),
  };
  const workspace = planWorkspace(row, machineState, cwd ?? undefined);
  return {
    ...holdings,
    conversationId: facts.conversationId,
    title: chooseConversationTitle(row, machineState),
    quotables: row.quotables,
    isContested: findings?.resolution.isContested ?? false,
    hasFoundLink: Boolean(findings?.resolution.links.length),
    inForce,
    resent,
    workspace,
    settings: machineState.settingsIn(workspace.isToBeMade ? null : workspace.realPath),
    choices: decisions.choices,
    goneSessions: findLostContinuedSessions(row, machineState),
    lostTurns: countLostTurns(findings?.addedChats ?? []),
    seesAllWriters: holders.isComplete,
    apps: [
      ...machineState.hosts.map((host) => findPresenceInHost(row, host)),
      findPresenceInCodex(row, holdings, machineState.codexHome),
    ],
  };
}
