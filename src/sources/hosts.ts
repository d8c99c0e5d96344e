import { statSync } from "node:fs";
import type { HostConversation, HostTurn } from "../shared/conversation.ts";
import type { ImportedSource, Machine } from "../shared/places.ts";
import { HOSTLESS_SOURCE, ORDINARY_SESSION_SOURCE } from "./codex/own-sources.ts";
import type { Host } from "./host.ts";
import * as registered from "./registered.ts";

export const HOSTS: Host[] = Object.values(registered);
/** The names of the sources whose conversations are old ones, and so can be migrated. */
export const LEGACY_SOURCES: string[] = [...HOSTS.map(({ name }) => name), HOSTLESS_SOURCE].sort();
export const SOURCE_NAMES: string[] = [...LEGACY_SOURCES, ORDINARY_SESSION_SOURCE];

/** A place that a host's conversations are read from. Within one `origin`, the host's ids for them are unique. */
export type HostStore = { host: Host; path: string; origin: string };

/**
 * Gives undefined for a source that is not a host, and for a kept conversation whose host this version does not have.
 */
export function findHostNamed(name: string): Host | undefined {
  return HOSTS.find((host) => host.name === name);
}

/** Whether a conversation is a rollout that no host holds. */
export function isHostless({ source }: { source: string }): boolean {
  return source === HOSTLESS_SOURCE;
}

export function isOrdinarySession({ source }: { source: string }): boolean {
  return source === ORDINARY_SESSION_SOURCE;
}

/** Whether a conversation is one rollout, and goes by that rollout's id. */
export function isOwnRollout(conversation: { source: string }): boolean {
  return isHostless(conversation) || isOrdinarySession(conversation);
}

/** Detects which host a path that the user imports belongs to. Throws if no host can read it. */
export function detectHostOfPath(path: string): Host {
  const host = HOSTS.find((each) => each.recognises?.(path));
  if (host) return host;
  if (statSync(path).isDirectory()) throw new Error("The folder holds no host's store.");
  if (!statSync(path).isFile()) throw new Error("It is not a regular file, so it could not be read again later.");
  return registered.importedFiles;
}

/**
 * Finds the place of every store, whether or not it exists. With no `machine`, only the imported paths are searched.
 */
export function findHostStores(machine: Machine | undefined, sources: ImportedSource[]): HostStore[] {
  return HOSTS.flatMap((host) => {
    const imported = sources.filter((source) => source.host === host.name);
    const origins = new Map(imported.map(({ path, origin }) => [path, origin]));
    const paths = new Set(host.stores(machine, [...origins.keys()]));
    return [...paths].map((path) => {
      const origin = host.idsAreUniqueIn === "host" ? host.name : (origins.get(path) ?? path);
      return { host, path, origin };
    });
  });
}

/** Gives a turn as it is to be shown, without the noise that its host stored in it. */
export function tidyHostTurn({ source }: HostConversation, turn: HostTurn): HostTurn {
  return { ...turn, items: findHostNamed(source)?.tidy?.(turn.items) ?? turn.items };
}
