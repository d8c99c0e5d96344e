// Looks: joins a conversation's row with its surroundings, into all that a plan needs.
import { isMisfiled } from "../codex/thread-index.ts";
import { type CheckedChat, countLostTurns } from "../index/added-chats.ts";
import type { ChainLink } from "../migration/chain.ts";
import { saidOrder } from "../migration/said-order.ts";
import type { Situation } from "../migration/situation.ts";
import { migrationInForce } from "../store/decisions.ts";
import type { MigrationRecord } from "../store/migrations.ts";
import { presenceInCodex, presenceInHost } from "./presences.ts";
import type { Row } from "./rows.ts";
import type { Surroundings } from "./surroundings.ts";

/** The folders of the added chats that are no longer where the bridge put them. */
function foldersChosenInApps({ facts, findings, decisions: { migrations } }: Row): string[] {
  const wasPutThere = ({ cwd, sessionId }: CheckedChat): boolean => {
    const own = migrations.filter((record) => record.sessionId === sessionId);
    return (own.length > 0 ? own : [...migrations, facts]).some((record) => record.cwd === cwd);
  };
  return findings?.addedChats.filter((chat) => !wasPutThere(chat)).map(({ cwd }) => cwd) ?? [];
}

/** A migrated conversation follows its chat, and otherwise stays for as long as its folder exists, whatever is `wanted`. */
function workspaceOf(row: Row, { namedFolders }: Surroundings, wanted?: string): Situation["workspace"] {
  const { facts, realCwd, decisions } = row;
  const at = (path: string, isNamed: boolean): Situation["workspace"] => {
    const realPath = path === facts.cwd && !isNamed ? realCwd : (namedFolders.get(path) ?? null);
    return { path, realPath, isNamed };
  };
  const inForce = migrationInForce(decisions.migrations);
  // Format 1 did not record whether the user gave it.
  const migrated = inForce && at(inForce.cwd, inForce.lastRun?.isFolderNamed ?? inForce.cwd !== facts.cwd);
  const own = migrated ?? at(facts.cwd, false);
  const chosenInApp = foldersChosenInApps(row).map((path) => at(path, true));
  const moved = chosenInApp.find(({ realPath }) => realPath !== null && realPath !== own.realPath);
  if (moved) return moved;
  if (migrated?.realPath) return migrated;
  if (wanted) return at(wanted, true);
  return migrated?.isNamed ? migrated : at(facts.cwd, false);
}

/** Of the sessions that have vanished, those that the bridge or Codex remembers running a turn in. */
function goneSessionsOf({ findings, decisions }: Row, { lastTurnTimeOf }: Surroundings): string[] {
  const hadTurns = ({ sessionId, wasContinued, createdAt }: MigrationRecord): boolean =>
    wasContinued || (lastTurnTimeOf(sessionId) ?? 0) > createdAt;
  const recordsOf = (id: string): MigrationRecord[] => decisions.migrations.filter(({ sessionId }) => sessionId === id);
  return findings?.vanished.filter((id) => recordsOf(id).some(hadTurns)) ?? [];
}

/** `cwd` is a folder that the user is naming now. */
export function situationOf(row: Row, surroundings: Surroundings, cwd?: string): Situation {
  const { facts, findings, decisions } = row;
  const { holders, indexed } = surroundings;
  const asOfNow = <Link extends ChainLink>(link: Link): Link => {
    const inIndex = indexed.get(link.id);
    const isPaginated = link.header.format === "paginated";
    return {
      ...link,
      holders: holders.pids.get(link.id) ?? [],
      isMisfiled: isMisfiled(inIndex?.path, link.file, isPaginated),
      resumesOn: isPaginated && inIndex ? inIndex.provider : link.resumesOn,
    };
  };
  const holdings = {
    chain: findings?.chain.map(asOfNow) ?? [],
    stitches: findings?.stitches.map(asOfNow) ?? [],
    legacyTurns: saidOrder(facts.hostTurns, decisions.turns),
  };
  const workspace = workspaceOf(row, surroundings, cwd);
  return {
    ...holdings,
    conversationId: facts.conversationId,
    title: decisions.choices.title ?? facts.title,
    hostTurns: facts.hostTurns,
    isContested: findings?.resolution.isContested ?? false,
    inForce: migrationInForce(decisions.migrations),
    workspace,
    settings: surroundings.settingsIn(workspace.realPath),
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
