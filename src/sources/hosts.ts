import { statSync } from "node:fs";
import type { Machine, Source } from "../shared/places.ts";
import type { Adopter, Host } from "./host.ts";
import * as registered from "./registered.ts";

const SOURCES: (Host | Adopter)[] = Object.values(registered);

export const SOURCE_NAMES: string[] = SOURCES.map(({ name }) => name).sort();
export const HOSTS: Host[] = SOURCES.filter((source) => "stores" in source);
export const ADOPTER: Adopter = registered.hostless;

/** A place that a host's conversations are read from. Within one `origin`, their ids are unique. */
export type HostStore = { host: Host; path: string; origin: string };

/** Undefined for a kept conversation whose host this version does not have. */
export function hostNamed(name: string): Host | undefined {
  return HOSTS.find((host) => host.name === name);
}

/** Whether a conversation is a rollout that no host holds. */
export function isHostless({ source }: { source: string }): boolean {
  return source === ADOPTER.name;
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
