// The single source for what Codex is configured with, and which models it has. Asking Codex takes a few tenths of a
// second, so the answer is kept until one of the files that it depends on changes.
import { existsSync, readFileSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { memoize } from "es-toolkit";
import pLimit, { type LimitFunction } from "p-limit";
import { findUserProgram } from "../process/user-programs.ts";
import { messageOf } from "../rpc/errors.ts";
import type { Problem } from "../shared/conversation.ts";
import { readStampOfFiles } from "../shared/file-stamp.ts";
import { shortHash } from "../shared/ids.ts";
import type { SettingsAnswer } from "./ask-settings.ts";
import { currentCodexPath, type Programs } from "./locate.ts";
import type { ModelsCache } from "./models-cache.ts";
import { type CodexSettings, UNKNOWN_SETTINGS } from "./settings.ts";

/**
 * A kept answer also expires with time, because an account's catalog or a managed profile changes with no local file.
 */
const MAX_AGE_MS = 30 * 60_000;
/**
 * If ChatGPT did not answer, the catalog is only a guess. The process that waited for it goes on using it, but a
 * process that starts more than this much later asks again.
 */
const MAX_AGE_OF_UNCHECKED_MS = 60_000;
const CONFIG_FILE_NAMES = ["config.toml", "managed_config.toml", "requirements.toml"];
const CONFIG_VARIABLES = ["CODEX_CONFIG", "MODEL_PROVIDER", "CODEX_SQLITE_HOME"];

/**
 * An answer, with what tells whether it is stale. `digest` covers Codex's configuration and programs, `catalogDigest`
 * covers the `catalogFiles`, and `projects` has a digest of the project configuration of each folder.
 */
export type KeptSettings = SettingsAnswer & {
  digest: string;
  catalogDigest: string;
  askedAt: number;
  projects: Record<string, string>;
};

/** Where the answer is kept from one command to the next. */
export type SettingsMemory = { recall(): KeptSettings | undefined; keep(answer: KeptSettings): void };

/**
 * `in` gives the settings in a folder, or outside any project for null. `problem` is set if Codex could not be asked.
 */
export type KnownSettings = { in: (folder: string | null) => CodexSettings; problem?: Problem };

export type SettingsSource = { get(memory: SettingsMemory, folders: string[]): Promise<KnownSettings> };

function digestFiles(paths: string[], ...more: unknown[]): string {
  const contents = paths.map((path) => existsSync(path) && readFileSync(path, "latin1"));
  return shortHash(JSON.stringify([paths, contents, more]), 16);
}

/**
 * For each folder that has any, a digest of the `.codex/config.toml` files between it and the root of its repository.
 */
function digestProjectConfigs(folders: string[], codexHome: string): Record<string, string> {
  const foldersUpToRoot: (folder: string) => string[] | undefined = memoize((folder: string) => {
    if (existsSync(join(folder, ".git"))) return [folder];
    const above = dirname(folder) === folder ? undefined : foldersUpToRoot(dirname(folder));
    return above && [folder, ...above];
  });
  const findConfigFiles = (folder: string): string[] =>
    (foldersUpToRoot(folder) ?? [folder])
      .map((each) => join(each, ".codex", "config.toml"))
      .filter((path) => dirname(path) !== codexHome && existsSync(path));
  const digests: Record<string, string> = {};
  for (const folder of folders) {
    const paths = findConfigFiles(folder);
    if (paths.length > 0) digests[folder] = digestFiles(paths);
  }
  return digests;
}

/** A value that changes when a program is updated, even if the update leaves it at the same path. */
function readProgramIdentity(program: string | undefined): unknown {
  const stats = program === undefined ? undefined : statSync(program, { throwIfNoEntry: false });
  return [program, stats?.ino, stats?.ctimeMs];
}

export class SettingsService implements SettingsSource {
  readonly #programs: Programs;
  readonly #codexHome: string;
  readonly #expires: boolean;
  readonly #oneAtATime: LimitFunction = pLimit(1);
  readonly #startedAt: number = Date.now();
  /** The models cache as last parsed. The file has a megabyte, and a batch checks it for each conversation. */
  #lastModelsCache: { stamp: string; cache: ModelsCache | undefined } | undefined;

  /** If `expires` is false, a kept answer is used however old it is, for as long as its files have not changed. */
  constructor(programs: Programs, codexHome: string, { expires } = { expires: true }) {
    this.#expires = expires;
    this.#programs = programs;
    this.#codexHome = codexHome;
  }

  async get(memory: SettingsMemory, folders: string[]): Promise<KnownSettings> {
    try {
      const projects = digestProjectConfigs(folders, this.#codexHome);
      const { general, byFolder } = await this.#oneAtATime(() => this.#recallOrAsk(memory, projects));
      return { in: (folder) => (folder !== null && folder in projects && byFolder[folder]) || general };
    } catch (error) {
      const message = `Codex cannot be asked for its settings, so its usual window is assumed: ${messageOf(error).split("\n")[0]}`;
      const problem = { path: join(this.#codexHome, "config.toml"), message };
      return { in: () => UNKNOWN_SETTINGS, problem };
    }
  }

  #digestConfig(): string {
    const { env } = this.#programs;
    const systemFolder = env.ProgramData ? join(env.ProgramData, "OpenAI", "Codex") : "/etc/codex";
    const files = [this.#codexHome, systemFolder].flatMap((folder) =>
      CONFIG_FILE_NAMES.map((name) => join(folder, name)),
    );
    const programs = [currentCodexPath(this.#programs), findUserProgram("codex", env)].map(readProgramIdentity);
    const variables = CONFIG_VARIABLES.map((name) => env[name]);
    return digestFiles([...files, join(this.#codexHome, "auth.json")], programs, variables);
  }

  /**
   * Every version of Codex writes the same models cache. A change to it therefore counts only if the cache is now that
   * of a version which the bridge has asked, or if it is gone.
   */
  async #hasCatalogChanged({ catalogFiles, catalogDigest, sentDigests }: KeptSettings): Promise<boolean> {
    if (Object.keys(sentDigests).length === 0) return catalogDigest !== digestFiles(catalogFiles);
    const { modelsCachePath, readModelsCache } = await import("./models-cache.ts");
    const stamp = readStampOfFiles([modelsCachePath(this.#codexHome)]);
    if (this.#lastModelsCache?.stamp !== stamp) {
      this.#lastModelsCache = { stamp, cache: readModelsCache(this.#codexHome) };
    }
    const { cache } = this.#lastModelsCache;
    if (!cache) return Object.values(sentDigests).some((digest) => digest !== null);
    return cache.version in sentDigests && sentDigests[cache.version] !== cache.digest;
  }

  #isRecent({ general, askedAt }: KeptSettings): boolean {
    const isGuessOfEarlierProcess = general.isCatalogUnchecked && askedAt < this.#startedAt;
    if (isGuessOfEarlierProcess) return this.#startedAt - askedAt < MAX_AGE_OF_UNCHECKED_MS;
    return Math.abs(Date.now() - askedAt) < MAX_AGE_MS;
  }

  async #recallOrAsk(memory: SettingsMemory, projects: Record<string, string>): Promise<KeptSettings> {
    const digest = this.#digestConfig();
    const recalled = memory.recall();
    const isUnchanged = recalled?.digest === digest && !(await this.#hasCatalogChanged(recalled));
    const kept = isUnchanged && (!this.#expires || this.#isRecent(recalled)) ? recalled : undefined;
    const foldersToAsk = Object.keys(projects).filter((folder) => kept?.projects[folder] !== projects[folder]);
    if (kept && foldersToAsk.length === 0) return kept;

    // The import is lazy, so that a status which is answered from the index does not wait for this code to load.
    const { askCodexForSettings } = await import("./ask-settings.ts");
    const answer = await askCodexForSettings(this.#programs, this.#codexHome, foldersToAsk);
    const { general, byFolder, catalogFiles } = answer;
    const fresh: KeptSettings = {
      ...answer,
      catalogDigest: digestFiles(catalogFiles),
      byFolder: { ...kept?.byFolder, ...byFolder },
      projects: { ...kept?.projects, ...projects },
      digest,
      askedAt: kept?.askedAt ?? Date.now(),
    };
    // A refused configuration is not kept, because the user may mend it in a file that the digest does not cover.
    const isRefused = [general, ...Object.values(byFolder)].some(({ refusal }) => refusal !== null);
    if (!isRefused) memory.keep(fresh);
    return fresh;
  }
}
