// Reads what a plan needs to know of the machine: Codex's settings, which folders exist, and who has a session open.
// That differs from one bridge or moment to the next, and so is not among the index's rows.
import { difference, uniq } from "es-toolkit";
import { type CodexSettings, settingsOnGateway, UNKNOWN_SETTINGS } from "../codex/settings.ts";
import type { KeptSettings, KnownSettings, SettingsMemory, SettingsSource } from "../codex/settings-service.ts";
import {
  type IndexedThread,
  readIndexedThreads,
  readLastTurnTime,
  readThreadsWithGoal,
} from "../codex/thread-index.ts";
import { readAddedChatFolders } from "../index/added-chats.ts";
import type { IndexDatabase } from "../index/database.ts";
import { hasRequestedRows } from "../index/reach.ts";
import { findIndexedFile } from "../index/rollout-rows.ts";
import type { IndexServices } from "../index/services.ts";
import { findConversationsUsing } from "../index/session-uses.ts";
import { realSystem } from "../process/system.ts";
import { findOtherHolders, type RolloutHolders } from "../rollouts/holders/find.ts";
import type { RecentHolderScan } from "../rollouts/holders/recent-scan.ts";
import type { Problem } from "../shared/conversation.ts";
import { probeWorkspace, type WorkspaceProbe } from "../shared/find-workspace.ts";
import { parseNativeId } from "../shared/ids.ts";
import { ORDINARY_SESSION_SOURCE } from "../sources/codex/own-sources.ts";
import { readMigratedFolders } from "../store/migrations.ts";
import { type HostStores, readHostStores } from "./app-presences.ts";
import { findPlaceToRemake, type RemadeFolder } from "./remade-folders.ts";

/**
 * The bridge on whose behalf the index is read. `hasGateway` says whether its client has replaced the configured
 * provider.
 */
export type RequestingBridge = {
  pid: number;
  settings: SettingsSource;
  hasGateway: () => boolean | Promise<boolean>;
  recentLook?: RecentHolderScan;
};

export type MachineState = {
  codexHome: string;
  settingsIn: (folder: string | null) => CodexSettings;
  /** Each folder that the user has named, with its links resolved, or null if it does not exist. */
  namedFolders: Map<string, string | null>;
  /** For each missing folder that the bridge makes again without asking, where it is made. */
  remadeFolders: Map<string, RemadeFolder>;
  /** The other programs that have a session open. */
  holders: RolloutHolders;
  /** What Codex's own database says of each session. */
  indexed: Map<string, IndexedThread>;
  lastTurnTimeOf: (sessionId: string) => number | undefined;
  threadsWithGoal: Set<string>;
  /** The names that sessions have in Codex. They are read only if an ordinary session is among the conversations. */
  threadNames: Map<string, string>;
  hosts: HostStores[];
  problem?: Problem;
};

/** What `readMachineState` is to cover. */
export type MachineStateRequest = {
  /** The conversations. If absent, all that are listed. */
  ids?: string[];
  /** If the caller already knows who has sessions open, they are not looked for again. */
  holders?: RolloutHolders;
  /** Folders to check on disk again, such as one that the user is naming with `--cwd`. */
  folders?: string[];
  /** A session is about to be made or chosen, even for a conversation that has none. */
  makesSessions?: boolean;
};

export const EMPTY_MACHINE_STATE: MachineState = {
  codexHome: "",
  settingsIn: () => UNKNOWN_SETTINGS,
  namedFolders: new Map(),
  remadeFolders: new Map(),
  holders: { pids: new Map(), isComplete: true },
  indexed: new Map(),
  lastTurnTimeOf: () => undefined,
  threadsWithGoal: new Set(),
  threadNames: new Map(),
  hosts: [],
};

const SETTINGS_NOTE = "codexSettings";
const AMONG_IDS = "id IN (SELECT value FROM json_each(@ids))";
const SESSIONS_OF_IDS = `SELECT sessionId FROM uses WHERE ${AMONG_IDS} UNION ALL SELECT value FROM json_each(@ids)`;

/** What was seen of each folder, by its path as recorded. */
type FolderSightings = Map<string, WorkspaceProbe>;
type WorkspaceColumns = [path: string, realPath: string | null, isSilent: number];

/** Gives Codex's settings for these folders. The last answer is kept in the index, so Codex is seldom started. */
export async function askSettingsViaIndex(
  db: IndexDatabase,
  requester: RequestingBridge,
  folders: string[],
): Promise<KnownSettings> {
  const keep = (answer: KeptSettings): void => {
    try {
      db.write(() => db.setNote(SETTINGS_NOTE, answer));
    } catch {
      // The answer is good all the same, and Codex is asked again next time.
    }
  };
  const memory: SettingsMemory = { recall: () => db.readNote(SETTINGS_NOTE), keep };
  const [known, hasGateway] = await Promise.all([requester.settings.get(memory, folders), requester.hasGateway()]);
  return hasGateway ? { ...known, in: (folder) => settingsOnGateway(known.in(folder)) } : known;
}

/** Finds the other programs that have one of `ids` open, or a session that any conversation uses. */
function findSessionHolders(
  { db, places }: IndexServices,
  requester: RequestingBridge,
  ids: Set<string>,
): Promise<RolloutHolders> {
  const pathIfUsed = (threadId: string): string | undefined =>
    ids.has(threadId) || findConversationsUsing(db, threadId).length > 0
      ? findIndexedFile(db, threadId)?.path
      : undefined;
  const look = (): Promise<RolloutHolders> =>
    findOtherHolders(realSystem(places.machine.platform), places.codexHome, pathIfUsed, requester.pid);
  const ownSessions = [...ids].filter((id) => parseNativeId(id));
  return requester.recentLook?.reuseOrScan(ownSessions.join(), look) ?? look();
}

function isAnySessionUsed({ db }: IndexServices): boolean {
  return db.sql.get("SELECT 1 FROM uses JOIN listed USING (id)") !== undefined;
}

/** Finds the other programs that have a session of any listed conversation open. */
export async function findHoldersOfListed(
  services: IndexServices,
  requester: RequestingBridge,
): Promise<RolloutHolders> {
  return isAnySessionUsed(services) ? findSessionHolders(services, requester, new Set()) : EMPTY_MACHINE_STATE.holders;
}

function readIndexedWorkspaces({ sql }: IndexDatabase, ids: string[] | undefined): FolderSightings {
  const query = "SELECT path, realPath, isSilent FROM workspaces WHERE path IN";
  const rows = ids
    ? sql.tuples<WorkspaceColumns>(`${query} (SELECT cwd FROM conversations WHERE ${AMONG_IDS})`, {
        ids: JSON.stringify(ids),
      })
    : sql.tuples<WorkspaceColumns>(`${query} (SELECT cwd FROM listed)`);
  return new Map(rows.map(([path, realPath, isSilent]) => [path, { realPath, isSilent: isSilent === 1 }]));
}

/**
 * Checks the folders other than the hosts' own: those in the request, those of migrations, and those of added chats.
 * A migration's folder is not checked again if the index has it as a workspace.
 */
async function findNamedFolders(
  { db, store }: IndexServices,
  { ids, folders = [] }: MachineStateRequest,
  own: FolderSightings,
): Promise<FolderSightings> {
  const migrated = await store.read((sql) => readMigratedFolders(sql, ids));
  const toRecheck = new Set([...folders, ...difference(readAddedChatFolders(db, ids), migrated)]);
  const look = async (path: string): Promise<[string, WorkspaceProbe]> => {
    const known = toRecheck.has(path) ? undefined : own.get(path);
    return [path, known ?? (await probeWorkspace(path))];
  };
  return new Map(await Promise.all(uniq([...toRecheck, ...migrated]).map(look)));
}

async function findRemadeFolders(
  { places }: IndexServices,
  folders: [string, WorkspaceProbe][],
): Promise<MachineState["remadeFolders"]> {
  const found: MachineState["remadeFolders"] = new Map();
  const gonePaths = folders.filter(([, { realPath }]) => realPath === null).map(([path]) => path);
  for (const gone of uniq(gonePaths)) {
    const remade = await findPlaceToRemake(gone, places);
    if (remade) found.set(gone, remade);
  }
  return found;
}

async function readOrdinarySessionNames(
  { db, places }: IndexServices,
  ids: string[] | undefined,
): Promise<Map<string, string>> {
  const among = ids ? `conversations WHERE ${AMONG_IDS} AND` : "listed WHERE";
  const values = ids ? [{ ids: JSON.stringify(ids) }] : [];
  const hasOrdinarySession =
    db.sql.get(`SELECT 1 FROM ${among} source = '${ORDINARY_SESSION_SOURCE}'`, ...values) !== undefined;
  if (!hasOrdinarySession) return new Map();
  return (await import("../codex/thread-names.ts")).readThreadNames(places.codexHome);
}

/** If no session is in play there is nothing to plan, and Codex is not asked for anything. */
export async function readMachineState(
  services: IndexServices,
  requester: RequestingBridge,
  request: MachineStateRequest = {},
): Promise<MachineState> {
  const { db, places } = services;
  const { ids, holders } = request;
  const mayUseSessions = request.makesSessions || isAnySessionUsed(services) || (ids?.length && hasRequestedRows(db));
  if (!mayUseSessions) return EMPTY_MACHINE_STATE;
  const own = readIndexedWorkspaces(db, ids);
  const named = await findNamedFolders(services, request, own);
  const folders = [...own, ...named];
  // Codex would hang on the configuration of a folder that does not answer, such as one on a dead network mount.
  const silent = folders.flatMap(([, { realPath, isSilent }]) => (isSilent && realPath ? realPath : []));
  const present = uniq(folders.flatMap(([, { realPath }]) => realPath ?? []));
  const known = await askSettingsViaIndex(db, requester, difference(present, silent));
  const readSessionIds = (): string[] =>
    ids ? db.sql.column(SESSIONS_OF_IDS, { ids: JSON.stringify(ids) }) : db.sql.column("SELECT sessionId FROM uses");
  const sqliteHome = known.in(null).sqliteHome ?? places.codexHome;
  return {
    codexHome: places.codexHome,
    settingsIn: known.in,
    namedFolders: new Map([...named].map(([path, { realPath }]) => [path, realPath])),
    remadeFolders: await findRemadeFolders(services, folders),
    holders: holders ?? (await findSessionHolders(services, requester, new Set(ids))),
    indexed: readIndexedThreads(sqliteHome, readSessionIds),
    lastTurnTimeOf: (sessionId) => readLastTurnTime(sqliteHome, sessionId),
    threadsWithGoal: readThreadsWithGoal(sqliteHome),
    threadNames: await readOrdinarySessionNames(services, ids),
    hosts: readHostStores(db),
    problem: known.problem,
  };
}
