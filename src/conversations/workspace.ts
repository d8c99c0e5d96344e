// Chooses the folder that a conversation goes on in.
import type { CheckedAddedChat } from "../index/added-chats.ts";
import type { PlannedWorkspace } from "../migration/situation.ts";
import { isStandIn, isStandInFor } from "../shared/stand-in.ts";
import { pickMigrationInForce } from "../store/decisions.ts";
import type { MigrationRecord } from "../store/migrations.ts";
import type { MachineState } from "./machine-state.ts";
import type { ConversationRow } from "./rows.ts";

type ChosenFolder = Pick<PlannedWorkspace, "path" | "realPath" | "isNamed">;

/** The folders to which the user has moved the conversation's added chats, away from where the bridge put them. */
function listFoldersChosenInApps({ facts, findings, decisions: { migrations } }: ConversationRow): string[] {
  const isWhereBridgePutIt = ({ cwd, sessionId }: CheckedAddedChat): boolean => {
    const own = migrations.filter((record) => record.sessionId === sessionId);
    return (own.length > 0 ? own : [...migrations, facts]).some((record) => record.cwd === cwd);
  };
  return findings?.addedChats.filter((chat) => !isWhereBridgePutIt(chat)).map(({ cwd }) => cwd) ?? [];
}

/** Whether no migration gave the conversation a real folder before one gave it a stand-in. */
function hasBegunInStandIn({ decisions }: ConversationRow): boolean {
  const areStandIns = decisions.migrations.map(({ cwd }) => isStandIn(cwd));
  return areStandIns.slice(0, areStandIns.lastIndexOf(true) + 1).every(Boolean);
}

/**
 * A conversation goes on in the folder to which the user has moved its added chat, or else in that of its migration.
 * While that folder exists, `wanted` is ignored. A stand-in is the exception: it gives way to `wanted`, and to the
 * folder that it stood in for, once that is back. Any other conversation gets `wanted`, or the host's folder.
 */
function chooseFolder(row: ConversationRow, { namedFolders }: MachineState, wanted: string | undefined): ChosenFolder {
  const { facts, realCwd, decisions } = row;
  const inHost: ChosenFolder = { path: facts.cwd, realPath: realCwd, isNamed: false };
  const named = (path: string): ChosenFolder => ({ path, realPath: namedFolders.get(path) ?? null, isNamed: true });
  const folderOfMigration = ({ cwd, lastRun }: MigrationRecord): ChosenFolder => {
    const isNamed = lastRun.isFolderNamed;
    return cwd === facts.cwd && !isNamed ? inHost : { ...named(cwd), isNamed };
  };
  const inForce = pickMigrationInForce(decisions.migrations);
  const own = inForce ? folderOfMigration(inForce) : inHost;
  const chosenInApps = listFoldersChosenInApps(row).map(named);
  const moved = chosenInApps.find(({ realPath }) => realPath !== null && realPath !== own.realPath);
  const current = moved ?? (inForce ? own : undefined);
  if (current?.realPath && !isStandIn(current.path)) return current;
  if (wanted) return named(wanted);
  if (!current?.isNamed) return inHost;
  const earlier = [inHost, ...decisions.migrations.map(folderOfMigration)];
  return earlier.findLast(({ path, realPath }) => realPath !== null && isStandInFor(current.path, path)) ?? current;
}

/** `wanted` is a folder that the user is naming for this migration, as with `--cwd`. */
export function planWorkspace(row: ConversationRow, machineState: MachineState, wanted?: string): PlannedWorkspace {
  const folder = chooseFolder(row, machineState, wanted);
  const past = { beganInStandIn: hasBegunInStandIn(row) };
  const remade = folder.realPath === null ? machineState.remadeFolders.get(folder.path) : undefined;
  if (!remade) return { ...folder, isToBeMade: false, ...past };
  return { ...remade, isNamed: folder.isNamed || remade.path !== folder.path, ...past };
}
