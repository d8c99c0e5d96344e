import { statSync } from "node:fs";
import type { HostConversation, HostTurn } from "../shared/conversation.ts";
import type { Machine, Source } from "../shared/places.ts";
import { HOSTLESS, SESSION } from "./codex/own-sources.ts";
import type { Host } from "./host.ts";
import * as registered from "./registered.ts";

export const HOSTS: Host[] = Object.values(registered);
/** Those whose conversations are old ones, and so can be migrated. */
export const LEGACY_SOURCES: string[] = [...HOSTS.map(({ name }) => name), HOSTLESS].sort();
export const SOURCE_NAMES: string[] = [...LEGACY_SOURCES, SESSION];

/** A place that a host's conversations are read from. Within one `origin`, their ids are unique. */
export type HostStore = { host: Host; path: string; origin: string };

/** Undefined for a kept conversation whose host this version does not have. */
export function hostNamed(name: string): Host | undefined {
  return HOSTS.find((host) => host.name === name);
}

/** Whether a conversation is a rollout that no host holds. */
export function isHostless({ source }: { source: string }): boolean {
  return source === HOSTLESS;
}

export function isOrdinarySession({ source }: { source: string }): boolean {
  return source === SESSION;
}

/** Whether a conversation is one rollout, and goes by that rollout's id. */
export function isOwnRollout(conversation: { source: string }): boolean {
  return isHostless(conversation) || isOrdinarySession(conversation);
}

/** The host of a path that the user imports. Throws if it can be none's. */
export function hostOfPath(path: string): Host {
  const host = HOSTS.find((each) => each.recognises?.(path));
  if (host) return host;
  if (statSync(path).isDirectory()) throw new Error("The folder holds no host's store.");
  if (!statSync(path).isFile()) throw new Error("It is not a regular file, so it could not be read again later.");
  return registered.importedFiles;
}

/** Every store that is or would be there. With no `machine`, only those of the imported paths. */
export function storesOf(machine: Machine | undefined, sources: Source[]): HostStore[] {
  return HOSTS.flatMap((host) => {
    const origins = new Map(
      sources.filter((source) => source.host === host.name).map(({ path, origin }) => [path, origin]),
    );
    const originOf = (path: string): string =>
      host.idsAreUniqueIn === "host" ? host.name : (origins.get(path) ?? path);
    return [...new Set(host.stores(machine, [...origins.keys()]))].map((path) => ({
      host,
      path,
      origin: originOf(path),
    }));
  });
}

/** One of a host's turns, without that host's own noise. */
export function tidied({ source }: HostConversation, turn: HostTurn): HostTurn {
  return { ...turn, items: hostNamed(source)?.tidy?.(turn.items) ?? turn.items };
}
