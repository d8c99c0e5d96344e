// Imports a path, such as a copy of a host's database, which the index follows from then on.
// Where a host's ids are unique only within one file, a conversation's id also rests on the file's origin: the path
// under which it was first imported. A file that has moved is recognised, and keeps its origin and so its ids.
import { existsSync } from "node:fs";
import { isAbsolute, join } from "node:path";
import { eraseIndexes } from "../index/erase-indexes.ts";
import { messageOf } from "../rpc/errors.ts";
import { removeWhenFree } from "../shared/busy-files.ts";
import type { HostChat, Problem } from "../shared/conversation.ts";
import { shortHash } from "../shared/ids.ts";
import type { ImportedSource } from "../shared/places.ts";
import { sketch } from "../shared/text-sketch.ts";
import { deriveFirstId, findKeptTwin, readKeptConversations } from "../sources/conversation-ids.ts";
import type { Host, HostStoreEntry, HostStoreReader } from "../sources/host.ts";
import { detectHostOfPath, findHostStores } from "../sources/hosts.ts";
import { promptMark } from "../sources/prompts.ts";
import { readKeptConversation, readKeptOrigins } from "../store/conversations.ts";
import { withStateLock } from "../store/file-lock.ts";
import { forgetSource, type RememberedSource, readRememberedSources, rememberSource } from "../store/sources.ts";
import type { Statements } from "../store/sqlite.ts";
import { ensureStateFolder, REPORT_FILE } from "../store/state-folder.ts";
import type { Services } from "./services.ts";

const MOST_MARKS = 200;

/** `marks` are fingerprints of some of the chats, by which the file is known again under another path. */
type ImportedPathContents = { entries: HostStoreEntry[]; problems: Problem[]; marks: string[] };
export type PathImportResult = { conversationIds: string[]; problems: Problem[] };

function fingerprintChat({ sourceId, turns }: HostChat): string {
  return shortHash(JSON.stringify([sourceId, sketch(turns[0]?.text ?? "")]), 12);
}

function readChatIgnoringProblems(entry: HostStoreEntry): HostChat | undefined {
  // Problems are dropped here, because the index reports them when it reads the same chat.
  return entry.read([]);
}

/** The id that a chat has under `origin`, and whether the store already keeps that conversation. */
function findImportedChatId(
  sql: Statements,
  host: Host,
  origin: string,
  entry: HostStoreEntry,
): { id: string; isKept: boolean } {
  const firstId = deriveFirstId({ source: host.name, origin, sourceId: entry.sourceId });
  const { kept, freeId } = readKeptConversations(firstId, (id) => readKeptConversation(sql, id));
  const chat = kept.length > 0 ? readChatIgnoringProblems(entry) : undefined;
  const twin = chat && findKeptTwin(chat, kept);
  return { id: twin?.conversationId ?? freeId, isKept: twin !== undefined };
}

/** If an imported file is gone, and `contents` holds a conversation that it had, gives that file's origin. */
function findFormerOrigin(sql: Statements, host: Host, { entries, marks }: ImportedPathContents): string | undefined {
  const sources = readRememberedSources(sql);
  const isVacant = (origin: string): boolean =>
    !existsSync(sources.find((source) => source.origin === origin)?.path ?? origin);
  const marked = sources.find((source) => isVacant(source.origin) && source.marks.some((mark) => marks.includes(mark)));
  if (marked) return marked.origin;

  const vacant = readKeptOrigins(sql, host.name).filter((origin) => isAbsolute(origin) && isVacant(origin));
  return vacant.find((origin) => entries.some((entry) => findImportedChatId(sql, host, origin, entry).isKept));
}

function chooseOrigin(sql: Statements, host: Host, path: string, contents: ImportedPathContents): string {
  if (host.idsAreUniqueIn === "host") return path;
  const sources = readRememberedSources(sql);
  const known = sources.find((source) => source.path === path)?.origin ?? findFormerOrigin(sql, host, contents);
  if (known) return known;
  // A file that has moved away from this path still has it as its origin, so the new file gets "path+" instead.
  let origin = path;
  while (sources.some((source) => source.origin === origin)) origin += "+";
  return origin;
}

function storeImportedPath(sql: Statements, host: Host, path: string, contents: ImportedPathContents): ImportedSource {
  const source: RememberedSource = {
    path,
    host: host.name,
    origin: chooseOrigin(sql, host, path, contents),
    marks: contents.marks,
  };
  for (const former of readRememberedSources(sql)) {
    if (former.origin === source.origin) forgetSource(sql, former.path);
  }
  rememberSource(sql, source);
  return source;
}

/** Each reader that is opened is added to `readers`, for the caller to close once it has read the entries. */
async function readImportedPath(
  host: Host,
  path: string,
  scratchFolder: string,
  readers: HostStoreReader[],
): Promise<ImportedPathContents> {
  const contents: ImportedPathContents = { entries: [], problems: [], marks: [] };
  const stores = findHostStores(undefined, [{ path, host: host.name, origin: path }]).filter((store) =>
    existsSync(store.path),
  );
  for (const store of stores) {
    try {
      const reader = await host.open(store.path, scratchFolder, promptMark);
      readers.push(reader);
      const { entries, problems = [] } = reader.scan(undefined);
      contents.entries = contents.entries.concat(entries);
      contents.problems.push(...problems);
    } catch (error) {
      contents.problems.push({ path: store.path, message: messageOf(error) });
    }
  }
  const sample = host.idsAreUniqueIn === "store" ? contents.entries.slice(0, MOST_MARKS) : [];
  return { ...contents, marks: sample.flatMap((entry) => readChatIgnoringProblems(entry) ?? []).map(fingerprintChat) };
}

export async function importPath({ store, places }: Services, path: string): Promise<PathImportResult> {
  if (!existsSync(path)) throw new Error("It does not exist.");
  const host = detectHostOfPath(path);
  ensureStateFolder(places.stateFolder);
  const readers: HostStoreReader[] = [];
  try {
    const contents = await readImportedPath(host, path, places.stateFolder, readers);
    const { entries, problems } = contents;
    if (entries.length === 0 && problems.length > 0) return { conversationIds: [], problems };
    const conversationIds = await store.decide((sql) => {
      const source = storeImportedPath(sql, host, path, contents);
      const origin = host.idsAreUniqueIn === "host" ? host.name : source.origin;
      return entries.map((entry) => findImportedChatId(sql, host, origin, entry).id);
    });
    return { conversationIds: [...new Set(conversationIds)], problems };
  } finally {
    for (const reader of readers) reader.close?.();
  }
}

/**
 * Stops following imported paths, and deletes the indexes and the report, which hold their text. Conversations that the
 * store has kept stay.
 */
export async function forgetImportedPaths({ store, places }: Services, paths: string[]): Promise<void> {
  const known = (await store.read(readRememberedSources)).map(({ path }) => path);
  const unknown = paths.find((path) => !known.includes(path));
  if (unknown) throw new Error(`${unknown} was never imported. The imported paths are: ${known.join(", ") || "none"}`);
  await withStateLock(places.stateFolder, "index", async () => {
    // The text is deleted before the paths are forgotten, so that the command can be repeated if deleting fails.
    await eraseIndexes(places.stateFolder, () => true);
    await removeWhenFree(join(places.stateFolder, REPORT_FILE));
    await store.decide((sql) => {
      for (const path of paths) forgetSource(sql, path);
    });
  });
}
