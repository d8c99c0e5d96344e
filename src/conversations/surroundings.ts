// Reads what a plan needs to know of the machine: Codex's settings, which folders exist, and who has a session open.
// That differs from one bridge or moment to the next, and so is not among the index's rows.
import { difference, uniq } from "es-toolkit";
import { type CodexSettings, onGateway, UNKNOWN_SETTINGS } from "../codex/settings.ts";
import type { KeptSettings, KnownSettings, SettingsMemory, SettingsSource } from "../codex/settings-service.ts";
import { type IndexedThread, indexedThreads, lastTurnTime, readThreadsWithGoal } from "../codex/thread-index.ts";
import { foldersOfAddedChats } from "../index/added-chats.ts";
import type { IndexDatabase } from "../index/database.ts";
import { hasRequested } from "../index/reach.ts";
import { fileOf } from "../index/rollout-rows.ts";
import { usersOf } from "../index/uses.ts";
import type { Work } from "../index/work.ts";
import { systemOf } from "../process/system.ts";
import { findOtherHolders, type Holders } from "../rollouts/holders/find.ts";
import type { RecentLook } from "../rollouts/holders/recent-look.ts";
import type { Problem } from "../shared/conversation.ts";
import { lookAtWorkspace, type Sighting } from "../shared/find-workspace.ts";
import { nativeIdIn } from "../shared/ids.ts";
import { SESSION } from "../sources/codex/own-sources.ts";
import { migratedFolders } from "../store/migrations.ts";
import { type HostStores, readHostStores } from "./presences.ts";
import { findPlaceToRemake, type RemadeFolder } from "./remade-folders.ts";

/**
 * The bridge on whose behalf the index is read. `hasGateway` says whether its client has replaced the configured
 * provider.
 */
export type Reader = {
  pid: number;
  settings: SettingsSource;
  hasGateway: () => boolean | Promise<boolean>;
  recentLook?: RecentLook;
};

export type Surroundings = {
  codexHome: string;
  settingsIn: (folder: string | null) => CodexSettings;
  /** Each folder that the user has named, with its links resolved, or null if it does not exist. */
  namedFolders: Map<string, string | null>;
  /** For each missing folder that the bridge makes again without asking, where it is made. */
  remadeFolders: Map<string, RemadeFolder>;
  /** The other programs that have a session open. */
  holders: Holders;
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
export type Interest = {
  /** The conversations. If absent, all that are listed. */
  ids?: string[];
  /** If the caller already knows who has sessions open, they are not looked for again. */
  holders?: Holders;
  /** Folders to check on disk again, such as one that the user is naming with `--cwd`. */
  folders?: string[];
  /** A session is about to be made or chosen, even for a conversation that has none. */
  makesSessions?: boolean;
};

export const NO_SURROUNDINGS: Surroundings = {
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
type Sightings = Map<string, Sighting>;
type WorkspaceRow = [path: string, realPath: string | null, isSilent: number];

/** Gives Codex's settings for these folders. The last answer is kept in the index, so Codex is seldom started. */
export async function askSettings(db: IndexDatabase, requester: Reader, folders: string[]): Promise<KnownSettings> {
  const keep = (answer: KeptSettings): void => {
    try {
      db.write(() => db.setNote(SETTINGS_NOTE, answer));
    } catch {
      // The answer is good all the same, and Codex is asked again next time.
    }
  };
  const memory: SettingsMemory = { recall: () => db.note(SETTINGS_NOTE), keep };
  const [known, hasGateway] = await Promise.all([requester.settings.get(memory, folders), requester.hasGateway()]);
  return hasGateway ? { ...known, in: (folder) => onGateway(known.in(folder)) } : known;
}

/** Finds the other programs that have one of `ids` open, or a session that any conversation uses. */
function otherHolders({ db, places }: Work, requester: Reader, ids: Set<string>): Promise<Holders> {
  const pathIfUsed = (threadId: string): string | undefined =>
    ids.has(threadId) || usersOf(db, threadId).length > 0 ? fileOf(db, threadId)?.path : undefined;
  const look = (): Promise<Holders> =>
    findOtherHolders(systemOf(places.machine.platform), places.codexHome, pathIfUsed, requester.pid);
  const ownSessions = [...ids].filter((id) => nativeIdIn(id));
  return requester.recentLook?.orElse(ownSessions.join(), look) ?? look();
}

function isAnySessionUsed({ db }: Work): boolean {
  return db.sql.get("SELECT 1 FROM uses JOIN listed USING (id)") !== undefined;
}

/** Finds the other programs that have a session of any listed conversation open. */
export async function holdersOfListed(services: Work, requester: Reader): Promise<Holders> {
  return isAnySessionUsed(services) ? otherHolders(services, requester, new Set()) : NO_SURROUNDINGS.holders;
}

function readOwnFolders({ sql }: IndexDatabase, ids: string[] | undefined): Sightings {
  const query = "SELECT path, realPath, isSilent FROM workspaces WHERE path IN";
  const rows = ids
    ? sql.tuples<WorkspaceRow>(`${query} (SELECT cwd FROM conversations WHERE ${AMONG_IDS})`, {
        ids: JSON.stringify(ids),
      })
    : sql.tuples<WorkspaceRow>(`${query} (SELECT cwd FROM listed)`);
  return new Map(rows.map(([path, realPath, isSilent]) => [path, { realPath, isSilent: isSilent === 1 }]));
}

/**
 * Checks the folders other than the hosts' own: those in the request, those of migrations, and those of added chats.
 * A migration's folder is not checked again if the index has it as a workspace.
 */
async function findNamedFolders(
  { db, store }: Work,
  { ids, folders = [] }: Interest,
  own: Sightings,
): Promise<Sightings> {
  const migrated = await store.read((sql) => migratedFolders(sql, ids));
  const toRecheck = new Set([...folders, ...difference(foldersOfAddedChats(db, ids), migrated)]);
  const look = async (path: string): Promise<[string, Sighting]> => {
    const known = toRecheck.has(path) ? undefined : own.get(path);
    return [path, known ?? (await lookAtWorkspace(path))];
  };
  return new Map(await Promise.all(uniq([...toRecheck, ...migrated]).map(look)));
}

async function findRemadeFolders(
  { places }: Work,
  folders: [string, Sighting][],
): Promise<Surroundings["remadeFolders"]> {
  const found: Surroundings["remadeFolders"] = new Map();
  const gonePaths = folders.filter(([, { realPath }]) => realPath === null).map(([path]) => path);
  for (const gone of uniq(gonePaths)) {
    const remade = await findPlaceToRemake(gone, places);
    if (remade) found.set(gone, remade);
  }
  return found;
}

async function readNamesOfSessions({ db, places }: Work, ids: string[] | undefined): Promise<Map<string, string>> {
  const among = ids ? `conversations WHERE ${AMONG_IDS} AND` : "listed WHERE";
  const values = ids ? [{ ids: JSON.stringify(ids) }] : [];
  const hasOrdinarySession = db.sql.get(`SELECT 1 FROM ${among} source = '${SESSION}'`, ...values) !== undefined;
  if (!hasOrdinarySession) return new Map();
  return (await import("../codex/thread-names.ts")).readThreadNames(places.codexHome);
}

/** If no session is in play there is nothing to plan, and Codex is not asked for anything. */
export async function surroundingsOf(services: Work, requester: Reader, request: Interest = {}): Promise<Surroundings> {
  const { db, places } = services;
  const { ids, holders } = request;
  const mayUseSessions = request.makesSessions || isAnySessionUsed(services) || (ids?.length && hasRequested(db));
  if (!mayUseSessions) return NO_SURROUNDINGS;
  const own = readOwnFolders(db, ids);
  const named = await findNamedFolders(services, request, own);
  const folders = [...own, ...named];
  // Codex would hang on the configuration of a folder that does not answer, such as one on a dead network mount.
  const silent = folders.flatMap(([, { realPath, isSilent }]) => (isSilent && realPath ? realPath : []));
  const present = uniq(folders.flatMap(([, { realPath }]) => realPath ?? []));
  const known = await askSettings(db, requester, difference(present, silent));
  const readSessionIds = (): string[] =>
    ids ? db.sql.column(SESSIONS_OF_IDS, { ids: JSON.stringify(ids) }) : db.sql.column("SELECT sessionId FROM uses");
  const sqliteHome = known.in(null).sqliteHome ?? places.codexHome;
  return {
    codexHome: places.codexHome,
    settingsIn: known.in,
    namedFolders: new Map([...named].map(([path, { realPath }]) => [path, realPath])),
    remadeFolders: await findRemadeFolders(services, folders),
    holders: holders ?? (await otherHolders(services, requester, new Set(ids))),
    indexed: indexedThreads(sqliteHome, readSessionIds),
    lastTurnTimeOf: (sessionId) => lastTurnTime(sqliteHome, sessionId),
    threadsWithGoal: readThreadsWithGoal(sqliteHome),
    threadNames: await readNamesOfSessions(services, ids),
    hosts: readHostStores(db),
    problem: known.problem,
  };
}
