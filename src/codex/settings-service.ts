// The one answer to what Codex is configured with, and which models it has. Asking takes a few tenths of a second, so
// the answer is kept until one of its files changes.
import { existsSync, readFileSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { memoize } from "es-toolkit";
import pLimit, { type LimitFunction } from "p-limit";
import { findUserProgram } from "../process/user-programs.ts";
import { messageOf } from "../rpc/errors.ts";
import type { Problem } from "../shared/conversation.ts";
import { stampOfFiles } from "../shared/file-stamp.ts";
import { shortHash } from "../shared/ids.ts";
import type { SettingsAnswer } from "./ask-settings.ts";
import { currentCodexPath, type Programs } from "./locate.ts";
import type { ModelsCache } from "./models-cache.ts";
import { type CodexSettings, UNKNOWN_SETTINGS } from "./settings.ts";

/** For what no file here shows: the catalog of an account, and a managed profile. */
const MAX_AGE_MS = 30 * 60_000;
/** A guess at ChatGPT's catalog lasts for the run that waited for it, and this long for those that follow. */
const MAX_AGE_OF_GUESS_MS = 60_000;
const LAYERS = ["config.toml", "managed_config.toml", "requirements.toml"];
const VARIABLES = ["CODEX_CONFIG", "MODEL_PROVIDER", "CODEX_SQLITE_HOME"];

/** `projects` has, for each folder, a digest of its project's configuration. */
export type KeptSettings = SettingsAnswer & {
  digest: string;
  catalogDigest: string;
  askedAt: number;
  projects: Record<string, string>;
};

/** Where the answer is kept from one command to the next. */
export type SettingsMemory = { recall(): KeptSettings | undefined; keep(answer: KeptSettings): void };

export type KnownSettings = { in: (folder: string | null) => CodexSettings; problem?: Problem };

export type SettingsSource = { get(memory: SettingsMemory, folders: string[]): Promise<KnownSettings> };

function digestOf(paths: string[], ...more: unknown[]): string {
  const contents = paths.map((path) => existsSync(path) && readFileSync(path, "latin1"));
  return shortHash(JSON.stringify([paths, contents, more]), 16);
}

/** For each folder that has one, a digest of the configuration files between it and the root of its repository. */
function projectDigests(folders: string[], codexHome: string): Record<string, string> {
  const upToRoot: (folder: string) => string[] | undefined = memoize((folder: string) => {
    if (existsSync(join(folder, ".git"))) return [folder];
    const above = dirname(folder) === folder ? undefined : upToRoot(dirname(folder));
    return above && [folder, ...above];
  });
  const configsFor = (folder: string): string[] =>
    (upToRoot(folder) ?? [folder])
      .map((each) => join(each, ".codex", "config.toml"))
      .filter((path) => dirname(path) !== codexHome && existsSync(path));
  const configured = folders.map((folder) => [folder, configsFor(folder)] as const);
  return Object.fromEntries(
    configured.flatMap(([folder, paths]) => (paths.length > 0 ? [[folder, digestOf(paths)]] : [])),
  );
}

/** An update can replace a program in place. */
function identityOf(program: string | undefined): unknown {
  const stats = program === undefined ? undefined : statSync(program, { throwIfNoEntry: false });
  return [program, stats?.ino, stats?.ctimeMs];
}

export class SettingsService implements SettingsSource {
  readonly #programs: Programs;
  readonly #codexHome: string;
  readonly #expires: boolean;
  readonly #inTurn: LimitFunction = pLimit(1);
  readonly #startedAt: number = Date.now();
  /** That file has a megabyte, and a batch looks at it for each conversation. */
  #lastCache: { stamp: string; cache: ModelsCache | undefined } | undefined;

  /** An answer that never `expires` is asked for again only when one of its files has changed. */
  constructor(programs: Programs, codexHome: string, { expires } = { expires: true }) {
    this.#expires = expires;
    this.#programs = programs;
    this.#codexHome = codexHome;
  }

  async get(memory: SettingsMemory, folders: string[]): Promise<KnownSettings> {
    try {
      const projects = projectDigests(folders, this.#codexHome);
      const { general, byFolder } = await this.#inTurn(() => this.#current(memory, projects));
      return { in: (folder) => (folder !== null && folder in projects && byFolder[folder]) || general };
    } catch (error) {
      const message = `Codex cannot be asked for its settings, so its usual window is assumed: ${messageOf(error).split("\n")[0]}`;
      const problem = { path: join(this.#codexHome, "config.toml"), message };
      return { in: () => UNKNOWN_SETTINGS, problem };
    }
  }

  #digest(): string {
    const { env } = this.#programs;
    const systemFolder = env.ProgramData ? join(env.ProgramData, "OpenAI", "Codex") : "/etc/codex";
    const files = [this.#codexHome, systemFolder].flatMap((folder) => LAYERS.map((name) => join(folder, name)));
    const programs = [currentCodexPath(this.#programs), findUserProgram("codex", env)].map(identityOf);
    const variables = VARIABLES.map((name) => env[name]);
    return digestOf([...files, join(this.#codexHome, "auth.json")], programs, variables);
  }

  /** Every version of Codex writes the same cache, so only what was sent to one that was asked is news. */
  async #hasCatalogChanged({ catalogFiles, catalogDigest, sentDigests }: KeptSettings): Promise<boolean> {
    if (Object.keys(sentDigests).length === 0) return catalogDigest !== digestOf(catalogFiles);
    const { modelsCachePath, readModelsCache } = await import("./models-cache.ts");
    const stamp = stampOfFiles([modelsCachePath(this.#codexHome)]);
    if (this.#lastCache?.stamp !== stamp) this.#lastCache = { stamp, cache: readModelsCache(this.#codexHome) };
    const { cache } = this.#lastCache;
    if (!cache) return Object.values(sentDigests).some((digest) => digest !== null);
    return cache.version in sentDigests && sentDigests[cache.version] !== cache.digest;
  }

  #isRecent({ general, askedAt }: KeptSettings): boolean {
    const isOthersGuess = general.isCatalogUnchecked && askedAt < this.#startedAt;
    const age = Math.abs((isOthersGuess ? this.#startedAt : Date.now()) - askedAt);
    return age < (isOthersGuess ? MAX_AGE_OF_GUESS_MS : MAX_AGE_MS);
  }

  async #current(memory: SettingsMemory, projects: Record<string, string>): Promise<KeptSettings> {
    const digest = this.#digest();
    const noted = memory.recall();
    const isUnchanged = noted?.digest === digest && !(await this.#hasCatalogChanged(noted));
    const kept = isUnchanged && (!this.#expires || this.#isRecent(noted)) ? noted : undefined;
    const unknown = Object.keys(projects).filter((folder) => kept?.projects[folder] !== projects[folder]);
    if (kept && unknown.length === 0) return kept;

    // Only here, because a status that is answered from the index should not wait for this code.
    const { askSettings } = await import("./ask-settings.ts");
    const answer = await askSettings(this.#programs, this.#codexHome, unknown);
    const { general, byFolder, catalogFiles } = answer;
    const fresh: KeptSettings = {
      ...answer,
      catalogDigest: digestOf(catalogFiles),
      byFolder: { ...kept?.byFolder, ...byFolder },
      projects: { ...kept?.projects, ...projects },
      digest,
      askedAt: kept?.askedAt ?? Date.now(),
    };
    // A refusal may be mended in a file that the digest does not cover.
    const isRefused = [general, ...Object.values(byFolder)].some(({ refusal }) => refusal !== null);
    if (!isRefused) memory.keep(fresh);
    return fresh;
  }
}
