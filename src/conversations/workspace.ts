// Chooses the folder that a conversation goes on in.
import type { CheckedChat } from "../index/added-chats.ts";
import type { PlannedWorkspace } from "../migration/situation.ts";
import { isStandIn, standsInFor } from "../shared/stand-in.ts";
import { migrationInForce } from "../store/decisions.ts";
import type { MigrationRecord } from "../store/migrations.ts";
import type { Row } from "./rows.ts";
import type { Surroundings } from "./surroundings.ts";

type Place = Pick<PlannedWorkspace, "path" | "realPath" | "isNamed">;

/** The folders to which the user has moved the conversation's added chats, away from where the bridge put them. */
function foldersChosenInApps({ facts, findings, decisions: { migrations } }: Row): string[] {
  const isWhereBridgePutIt = ({ cwd, sessionId }: CheckedChat): boolean => {
    const own = migrations.filter((record) => record.sessionId === sessionId);
    return (own.length > 0 ? own : [...migrations, facts]).some((record) => record.cwd === cwd);
  };
  return findings?.addedChats.filter((chat) => !isWhereBridgePutIt(chat)).map(({ cwd }) => cwd) ?? [];
}

/** Whether no migration gave the conversation a real folder before one gave it a stand-in. */
function beganInStandIn({ decisions }: Row): boolean {
  const areStandIns = decisions.migrations.map(({ cwd }) => isStandIn(cwd));
  return areStandIns.slice(0, areStandIns.lastIndexOf(true) + 1).every(Boolean);
}

/**
 * A conversation goes on in the folder to which the user has moved its added chat, or else in that of its migration.
 * While that folder exists, `wanted` is ignored. A stand-in is the exception: it gives way to `wanted`, and to the
 * folder that it stood in for, once that is back. Any other conversation gets `wanted`, or the host's folder.
 */
function choosePlace(row: Row, { namedFolders }: Surroundings, wanted: string | undefined): Place {
  const { facts, realCwd, decisions } = row;
  const inHost: Place = { path: facts.cwd, realPath: realCwd, isNamed: false };
  const named = (path: string): Place => ({ path, realPath: namedFolders.get(path) ?? null, isNamed: true });
  const folderOfMigration = ({ cwd, lastRun }: MigrationRecord): Place => {
    const isNamed = lastRun.isFolderNamed;
    return cwd === facts.cwd && !isNamed ? inHost : { ...named(cwd), isNamed };
  };
  const inForce = migrationInForce(decisions.migrations);
  const own = inForce ? folderOfMigration(inForce) : inHost;
  const chosenInApps = foldersChosenInApps(row).map(named);
  const moved = chosenInApps.find(({ realPath }) => realPath !== null && realPath !== own.realPath);
  const current = moved ?? (inForce ? own : undefined);
  if (current?.realPath && !isStandIn(current.path)) return current;
  if (wanted) return named(wanted);
  if (!current?.isNamed) return inHost;
  const earlier = [inHost, ...decisions.migrations.map(folderOfMigration)];
  return earlier.findLast(({ path, realPath }) => realPath !== null && standsInFor(current.path, path)) ?? current;
}

/** `wanted` is a folder that the user is naming for this migration, as with `--cwd`. */
export function workspaceOf(row: Row, machineState: Surroundings, wanted?: string): PlannedWorkspace {
  const folder = choosePlace(row, machineState, wanted);
  const past = { beganInStandIn: beganInStandIn(row) };
  const remade = folder.realPath === null ? machineState.remadeFolders.get(folder.path) : undefined;
  if (!remade) return { ...folder, isToBeMade: false, ...past };
  return { ...remade, isNamed: folder.isNamed || remade.path !== folder.path, ...past };
}
