// Suggests where a project whose folder is gone may be now. The bridge never acts on a suggestion by itself: the user
// says whether it is the same project.
import { readdir, readFile } from "node:fs/promises";
import { dirname, isAbsolute, join } from "node:path";
import { sortBy, uniq } from "es-toolkit";
import { parse as parseIni } from "ini";
import * as z from "zod";
import { isTemporaryFolder } from "../conversations/remade-folders.ts";
import { readHeaderFields } from "../migration/self-description.ts";
import { listRolloutFiles } from "../rollouts/rollout-files.ts";
import { fieldsOf } from "../rpc/message.ts";
import { findWorkspace } from "../shared/find-workspace.ts";
import { folderNameOf, isStandIn } from "../shared/stand-in.ts";
import type { Services } from "./services.ts";

const NEWEST_SESSIONS = 1000;
const CHATS_PER_PROJECT = 5;
/** How many folders are searched under each starting point, and how deep. */
const NEARBY_SEARCH_LIMITS = { folders: 500, depth: 2 };

const sessionPlaceSchema = z.object({
  cwd: z.string().optional().catch(undefined),
  git: z.object({ repository_url: z.string() }).optional().catch(undefined),
});

/**
 * A folder that may be the project. The evidence `remote` means that it is a clone of the same repository, and `name`
 * that it has the same name and a recent session ran in it.
 */
export type FolderSuggestion = { path: string; evidence: "remote" | "name" };

type GoneProject = { folder: string; remotes: string[] };
type KnownFolder = { path: string; remotes: string[]; hasSessions: boolean };

/**
 * Gives the same text for each way to spell one repository's address, without any credentials. For example,
 * `git@example.com:a/b.git` and `https://example.com/a/b` both become `example.com/a/b`.
 */
export function normaliseRemoteUrl(url: string): string {
  return url
    .trim()
    .toLowerCase()
    .replace(/^[a-z+]+:\/\/(?:[^/]*@)?([^/:]*)(?::\d+)?|^(?:[^/]*@)?([^/:]+):\/?/, "$1$2/")
    .replace(/\/+/g, "/")
    .replace(/(?:\.git)?\/?$/, "");
}

/**
 * The likeliest folder comes first. A folder of the same name is left out if it is known to hold another repository.
 */
export function rankFolderSuggestions({ folder, remotes }: GoneProject, known: KnownFolder[]): FolderSuggestion[] {
  const hasSameName = ({ path }: KnownFolder): boolean =>
    folderNameOf(path).toLowerCase() === folderNameOf(folder).toLowerCase();
  const ranked = sortBy(known, [(each) => !hasSameName(each), ({ hasSessions }) => !hasSessions]);
  const clones = ranked.filter((each) => each.remotes.some((remote) => remotes.includes(remote)));
  const mayBeSame = (each: KnownFolder): boolean => remotes.length === 0 || each.remotes.length === 0;
  const namesakes = ranked.filter((each) => each.hasSessions && hasSameName(each) && mayBeSame(each));
  return [
    ...clones.map(({ path }): FolderSuggestion => ({ path, evidence: "remote" })),
    ...namesakes.map(({ path }): FolderSuggestion => ({ path, evidence: "name" })),
  ];
}

async function readSessionPlace(path: string): Promise<{ cwd?: string; remotes: string[] }> {
  const { cwd, git } = sessionPlaceSchema.parse(await readHeaderFields(path).catch(() => ({})));
  return { cwd, remotes: git ? [normaliseRemoteUrl(git.repository_url)] : [] };
}

async function readRemotes(folder: string): Promise<string[]> {
  const config = await readFile(join(folder, ".git", "config"), "utf8").catch(() => "");
  const urls = Object.entries(parseIni(config)).map(
    ([name, section]) => name.startsWith("remote ") && fieldsOf(section).url,
  );
  return urls.filter((url) => typeof url === "string").map(normaliseRemoteUrl);
}

/**
 * The folders of Codex's newest sessions that still exist, each with the repository that its newest session recorded.
 */
async function readSessionFolders(codexHome: string): Promise<Map<string, string[]>> {
  const newest = sortBy(listRolloutFiles(codexHome), ["threadId"]).toReversed().slice(0, NEWEST_SESSIONS);
  const recorded = new Map<string, string[]>();
  for (const { path } of newest) {
    const { cwd, remotes } = await readSessionPlace(path);
    if (cwd && !recorded.has(cwd) && !isStandIn(cwd) && !isTemporaryFolder(cwd)) recorded.set(cwd, remotes);
  }
  const folders = [...recorded];
  const realPaths = await Promise.all(folders.map(([cwd]) => findWorkspace(cwd)));
  return new Map(folders.filter((_, index) => realPaths[index]));
}

async function listFoldersUnder(root: string, depth: number): Promise<string[]> {
  const found: string[] = [];
  let level = [root];
  for (let step = 0; step < depth; step++) {
    const entries = await Promise.all(level.map((path) => readdir(path, { withFileTypes: true }).catch(() => [])));
    const visible = entries.flat().filter((entry) => entry.isDirectory() && !entry.name.startsWith("."));
    level = visible
      .slice(0, NEARBY_SEARCH_LIMITS.folders - found.length)
      .map(({ parentPath, name }) => join(parentPath, name));
    found.push(...level);
  }
  return found;
}

/**
 * The nearest existing folder above `gone`. Undefined if that is the root, as it is for a path from another machine.
 */
async function findNearestAncestor(gone: string): Promise<string | undefined> {
  const parent = dirname(gone);
  if (!isAbsolute(gone) || dirname(parent) === parent) return undefined;
  return (await findWorkspace(parent)) ? parent : findNearestAncestor(parent);
}

async function findKnownFolders({ places }: Pick<Services, "places">, projects: GoneProject[]): Promise<KnownFolder[]> {
  const ofSessions = await readSessionFolders(places.codexHome);
  // The disk is searched only for clones. Without a repository to compare, only a session can vouch for a folder.
  const withRemotes = projects.filter(({ remotes }) => remotes.length > 0);
  const ancestors = await Promise.all(withRemotes.map(({ folder }) => findNearestAncestor(folder)));
  const roots = withRemotes.length > 0 ? uniq([...ancestors, places.machine.home]) : [];
  const nearby = await Promise.all(
    roots.map((root) => (root ? listFoldersUnder(root, NEARBY_SEARCH_LIMITS.depth) : [])),
  );
  const known: KnownFolder[] = [];
  for (const path of uniq([...ofSessions.keys(), ...nearby.flat()])) {
    const own = await readRemotes(path);
    known.push({
      path,
      remotes: own.length > 0 ? own : (ofSessions.get(path) ?? []),
      hasSessions: ofSessions.has(path),
    });
  }
  return known;
}

/** Gives the suggestions for each folder that is gone. `conversations` has, by folder, the ids of those held in it. */
export async function suggestFolders(
  services: Pick<Services, "catalog" | "places">,
  conversations: Map<string, string[]>,
): Promise<Map<string, FolderSuggestion[]>> {
  const projects: GoneProject[] = [];
  for (const [folder, ids] of conversations) {
    const remotes: string[] = [];
    for (const id of ids.slice(0, CHATS_PER_PROJECT)) {
      const last = (await services.catalog.readHolding(id))?.chain.at(-1);
      if (last) remotes.push(...(await readSessionPlace(last.file.path)).remotes);
    }
    projects.push({ folder, remotes });
  }
  const known = await findKnownFolders(services, projects);
  return new Map(projects.map((project) => [project.folder, rankFolderSuggestions(project, known)]));
}
