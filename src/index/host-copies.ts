// Keeps the index's host copies in step with the hosts' stores. A host copy is one chat as one store has it, and is
// read again only if its fingerprint has changed.
import { existsSync, statSync } from "node:fs";
import { keepHeapSmallOnceLarge } from "../process/heap.ts";
import { messageOf } from "../rpc/errors.ts";
import type { HostConversation, Problem } from "../shared/conversation.ts";
import { readStampOfFiles } from "../shared/file-stamp.ts";
import type { StoreLimits } from "../sources/app.ts";
import { deriveFirstId, toHostConversation } from "../sources/conversation-ids.ts";
import type { HostStoreEntry, HostStoreReader, HostStoreScan } from "../sources/host.ts";
import { findHostNamed, type HostStore } from "../sources/hosts.ts";
import { promptMark } from "../sources/prompts.ts";
import { type IndexWrite, runInBatches } from "./batches.ts";
import type { IndexDatabase } from "./database.ts";
import type { IndexServices } from "./services.ts";

type HostStoreState = {
  /** The stamp of the store's files at the last scan. Null while the store has to be scanned again. */
  stamp: string | null;
  /** Lets the host's reader scan only what has changed since the last scan. */
  bookmark?: string;
  /** The last scan used no bookmark, and so looked at every chat. */
  isThorough: boolean;
  problems: Problem[];
  limits?: StoreLimits;
};

type HostScanOptions = {
  isThorough: boolean;
  /**
   * The first ids of the chats that a request is waiting for, which are read first. The set may grow during the scan.
   */
  wanted: Set<string>;
  /** Is called with previews of a store's chats, when the store is first seen and before their text is read. */
  onPreviews: (previews: HostConversation[]) => Promise<void>;
  onConversation: () => void;
  afterBatch: () => Promise<void>;
};

const STORE_ORDER = "storeOrder";

function readHostStoreState(db: IndexDatabase, path: string): HostStoreState | undefined {
  return db.readJson("SELECT json FROM stores WHERE path = ?", path);
}

function storeHostStoreState(db: IndexDatabase, path: string, state: HostStoreState): void {
  db.write(() => db.sql.run("INSERT OR REPLACE INTO stores VALUES (?, ?)", path, JSON.stringify(state)));
}

function removeHostCopies(db: IndexDatabase, path: string, stays: (firstId: string) => boolean): void {
  const gone = db.sql.column("SELECT firstId FROM copies WHERE store = ?", path).filter((firstId) => !stays(firstId));
  for (const firstId of gone) db.sql.run("DELETE FROM copies WHERE store = ? AND firstId = ?", path, firstId);
  db.addTodo("hostId", gone);
}

/**
 * Yields each entry once. Before each, it looks at `wanted` again, so that a chat which is asked for mid-scan comes
 * next.
 */
function* yieldWantedFirst(
  entries: Map<string, HostStoreEntry>,
  wanted: Set<string>,
): Generator<[string, HostStoreEntry]> {
  const waiting = new Map(entries);
  for (const next of waiting.keys()) {
    for (const firstId of [...wanted, next]) {
      const entry = waiting.get(firstId);
      waiting.delete(firstId);
      if (entry) yield [firstId, entry];
    }
  }
}

function prepareHostCopyWrite(
  db: IndexDatabase,
  { host, path, origin }: HostStore,
  firstId: string,
  entry: HostStoreEntry,
  { onConversation }: HostScanOptions,
): IndexWrite | undefined {
  const { fingerprint } = entry;
  const known = "SELECT 1 FROM copies WHERE store = ? AND firstId = ? AND fingerprint = ?";
  if (db.sql.get(known, path, firstId, fingerprint)) return undefined;
  const problems: Problem[] = [];
  const chat = entry.read(problems);
  if (chat) onConversation();
  const json = chat ? JSON.stringify(toHostConversation(chat, host.name, origin)) : null;
  const values = [path, firstId, fingerprint, problems.length > 0 ? JSON.stringify(problems) : null, json];
  return () => {
    db.sql.run("INSERT OR REPLACE INTO copies VALUES (?, ?, ?, ?, ?)", ...values);
    db.addTodo("hostId", [firstId]);
  };
}

async function copyScannedChats(
  db: IndexDatabase,
  store: HostStore,
  scan: HostStoreScan,
  options: HostScanOptions,
): Promise<void> {
  const { host, path, origin } = store;
  const entries = new Map(
    scan.entries.map((entry) => [deriveFirstId({ source: host.name, origin, sourceId: entry.sourceId }), entry]),
  );
  const ordered = yieldWantedFirst(entries, options.wanted);
  await runInBatches(
    db,
    ordered,
    ([firstId, entry]) => prepareHostCopyWrite(db, store, firstId, entry, options),
    options.afterBatch,
  );
  if (scan.isWhole) db.write(() => removeHostCopies(db, path, (firstId) => entries.has(firstId)));
}

/** A failure to read a host's store. It is reported as a problem, whereas a failure of the index itself is thrown. */
class UnreadableHostStore extends Error {}

async function callHostReader<Result>(read: () => Result | Promise<Result>): Promise<Result> {
  try {
    return await read();
  } catch (error) {
    throw new UnreadableHostStore(messageOf(error));
  }
}

async function scanHostStore({ db, places }: IndexServices, store: HostStore, options: HostScanOptions): Promise<void> {
  const { host, path, origin } = store;
  const before = readHostStoreState(db, path);
  const stamp = origin + readStampOfFiles(host.listFiles?.(path) ?? [path]);
  const isUpToDate = before?.stamp === stamp && (before.isThorough || !options.isThorough);
  if (isUpToDate) return;
  storeHostStoreState(db, path, { problems: [], ...before, stamp: null, isThorough: false });

  keepHeapSmallOnceLarge(await callHostReader(() => statSync(path).size));
  const reader: HostStoreReader = await callHostReader(() => host.open(path, places.stateFolder, promptMark));
  try {
    const previews = before?.bookmark ? [] : await callHostReader(() => reader.previews?.() ?? []);
    if (previews.length > 0)
      await options.onPreviews(previews.map((chat) => toHostConversation(chat, host.name, origin)));
    const bookmark = options.isThorough ? undefined : before?.bookmark;
    const scan = await callHostReader(() => reader.scan(bookmark));
    await copyScannedChats(db, store, scan, options);
    storeHostStoreState(db, path, {
      stamp,
      bookmark: scan.bookmark,
      isThorough: !bookmark,
      problems: scan.problems ?? [],
      limits: scan.limits,
    });
  } finally {
    reader.close?.();
  }
}

export async function updateHostCopies(
  services: IndexServices,
  stores: HostStore[],
  options: HostScanOptions,
): Promise<void> {
  const { db } = services;
  const present = stores.filter(({ path }) => existsSync(path));
  const order = present.map(({ path }) => path);
  if (JSON.stringify(order) !== JSON.stringify(db.readNote(STORE_ORDER))) {
    db.write(() => {
      const gone = db.sql.column("SELECT path FROM stores").filter((path) => !order.includes(path));
      for (const path of gone) {
        removeHostCopies(db, path, () => false);
        db.sql.run("DELETE FROM stores WHERE path = ?", path);
      }
      db.setNote(STORE_ORDER, order);
    });
  }
  for (const store of present) {
    await scanHostStore(services, store, options).catch((error: unknown) => {
      if (!(error instanceof UnreadableHostStore)) throw error;
      // The failure may end without the file changing, as a lock does, so no stamp is kept. The earlier host copies
      // stay.
      storeHostStoreState(db, store.path, {
        stamp: null,
        isThorough: false,
        problems: [{ path: store.path, message: error.message }],
      });
    });
  }
}

/** The chat that a host has under an id. If several of its stores have it, their versions are merged, oldest first. */
export function readHostCopy(db: IndexDatabase, firstId: string): HostConversation | undefined {
  const rows = db.sql.all<{ store: string; json: string }>(
    "SELECT store, json FROM copies WHERE firstId = ? AND json NOT NULL",
    firstId,
  );
  const order = rows.length > 1 ? readPresentStores(db) : [];
  const [oldest, ...newer] = rows
    .sort((one, other) => order.indexOf(one.store) - order.indexOf(other.store))
    .map(({ json }): HostConversation => JSON.parse(json));
  if (!oldest) return undefined;
  const merge = findHostNamed(oldest.source)?.merge;
  return newer.reduce((joined, copy) => ({ ...copy, ...merge?.(joined, copy) }), oldest);
}

export function measureHostCopies(db: IndexDatabase, firstId: string): number {
  return Number(db.sql.column("SELECT total(octet_length(json)) FROM copies WHERE firstId = ?", firstId)[0]);
}

/** The paths of the hosts' stores that exist, with each host's older formats first. */
export function readPresentStores(db: IndexDatabase): string[] {
  return db.readNote<string[]>(STORE_ORDER) ?? [];
}

export function findStoresHolding(db: IndexDatabase, firstId: string): string[] {
  return db.sql.column("SELECT store FROM copies WHERE firstId = ? AND json NOT NULL", firstId);
}

/** What a host's store cannot do or, if it has not been read, the reason for that. */
export function readStoreLimits(db: IndexDatabase, path: string): StoreLimits | Problem {
  const state = readHostStoreState(db, path);
  return state?.limits ?? state?.problems[0] ?? { path, message: "It is still being read." };
}

export function readHostProblems(db: IndexDatabase): Problem[] {
  const ofStores = db.sql
    .column("SELECT json FROM stores ORDER BY path")
    .flatMap((json) => (JSON.parse(json) as HostStoreState).problems);
  const ofCopies = db.sql.column("SELECT problems FROM copies WHERE problems IS NOT NULL ORDER BY store, firstId");
  return [...ofStores, ...ofCopies.flatMap((json): Problem[] => JSON.parse(json))];
}
