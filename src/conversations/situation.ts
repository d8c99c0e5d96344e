// Looks: joins a conversation's row with its surroundings, into all that a plan needs.
import { union } from "es-toolkit";
import { isMisfiled } from "../codex/thread-index.ts";
import { countLostTurns } from "../index/added-chats.ts";
import type { ChainLink } from "../migration/chain.ts";
import { timeOfRefusedPrompt, withoutResent } from "../migration/repair/resent.ts";
import { saidOrder } from "../migration/said-order.ts";
import { type Situation, sessionInUse } from "../migration/situation.ts";
import { isOrdinarySession, isOwnRollout } from "../sources/hosts.ts";
import { migrationInForce } from "../store/decisions.ts";
import type { MigrationRecord } from "../store/migrations.ts";
import { presenceInCodex, presenceInHost } from "./presences.ts";
import type { Row } from "./rows.ts";
import type { Suppositions } from "./supposing.ts";
import type { Surroundings } from "./surroundings.ts";
import { workspaceOf } from "./workspace.ts";

/** Of the sessions that have vanished, those that the bridge or Codex remembers running a turn in. */
function goneSessionsOf({ findings, decisions }: Row, { lastTurnTimeOf }: Surroundings): string[] {
  const hadTurns = ({ sessionId, wasContinued, createdAt }: MigrationRecord): boolean =>
    wasContinued || (lastTurnTimeOf(sessionId) ?? 0) > createdAt;
  const recordsOf = (id: string): MigrationRecord[] => decisions.migrations.filter(({ sessionId }) => sessionId === id);
  return findings?.vanished.filter((id) => recordsOf(id).some(hadTurns)) ?? [];
}

/** The user can rename an ordinary session, or its copy, in any of Codex's apps. */
function titleOf({ facts, decisions }: Row, { threadNames }: Surroundings): string {
  const ids = isOrdinarySession(facts) ? [migrationInForce(decisions.migrations)?.sessionId, facts.conversationId] : [];
  return ids.map((id) => id && threadNames.get(id)).find(Boolean) ?? decisions.choices.title ?? facts.title;
}

export function situationOf(row: Row, surroundings: Surroundings, { cwd, resends }: Suppositions = {}): Situation {
  const { facts, findings, decisions } = row;
  const { holders, indexed } = surroundings;
  const asOfNow = <Link extends ChainLink>(link: Link): Link => {
    const inIndex = indexed.get(link.id);
    const isPaginated = link.header.format === "paginated";
    return {
      ...link,
      holders: holders.pids.get(link.id) ?? [],
      isMisfiled: isMisfiled(inIndex?.path, link.file, isPaginated),
      hasGoal: surroundings.threadsWithGoal.has(link.id),
      resumesOn: isPaginated && inIndex ? inIndex.provider : link.resumesOn,
    };
  };
  const inForce = migrationInForce(decisions.migrations);
  const whole = {
    chain: findings?.chain.map(asOfNow) ?? [],
    stitches: findings?.stitches.map(asOfNow) ?? [],
    legacyTurns: saidOrder(facts.hostTurns, decisions.turns),
    hostTurns: facts.hostTurns,
    hasNoHost: isOwnRollout(facts),
  };
  const refusedAt = resends ? timeOfRefusedPrompt(sessionInUse({ ...whole, inForce })) : undefined;
  const resent = union(decisions.migrations.at(-1)?.resent ?? [], refusedAt === undefined ? [] : [refusedAt]);
  const holdings = {
    ...whole,
    chain: whole.chain.map((link) => withoutResent(link, resent)),
    stitches: whole.stitches.map((stitch) => withoutResent(stitch, resent)),
  };
  const workspace = workspaceOf(row, surroundings, cwd ?? undefined);
  return {
    ...holdings,
    conversationId: facts.conversationId,
    title: titleOf(row, surroundings),
    quotables: row.quotables,
    isContested: findings?.resolution.isContested ?? false,
    hasFoundLink: Boolean(findings?.resolution.links.length),
    inForce,
    resent,
    workspace,
    settings: surroundings.settingsIn(workspace.isToBeMade ? null : workspace.realPath),
    choices: decisions.choices,
    goneSessions: goneSessionsOf(row, surroundings),
    lostTurns: countLostTurns(findings?.addedChats ?? []),
    seesAllWriters: holders.isComplete,
    apps: [
      ...surroundings.hosts.map((host) => presenceInHost(row, host)),
      presenceInCodex(row, holdings, surroundings.codexHome),
    ],
  };
}
