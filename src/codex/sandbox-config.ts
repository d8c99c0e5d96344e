// What Codex's configuration adds to a sandbox, and takes from it.
import { homedir } from "node:os";
import { isSubset, mapValues, union } from "es-toolkit";
import { type Fields, fieldsOf } from "../rpc/message.ts";
import { UNKNOWN_PLACE } from "../shared/permissions/policy.ts";
import type { Configured } from "../shared/permissions/turn-permissions.ts";
import type { ConfigAnswer } from "./app-server.ts";
import { hasWideDefault, narrowProfilesIn } from "./default-sandbox.ts";

/** In a profile's `filesystem` table: a path or pattern, or a folder with a table of those inside it. */
export type Denial = { place: string; inner?: string };

export type SandboxConfig = {
  denials: Denial[];
  /** `CODEX_CONFIG` has a part in the denials, and only codex-acp reads that. */
  deniesThroughOverrides: boolean;
  /** Codex adds these folders to every mode that can write to the workspace. */
  writableRoots: string[];
  /** Other programs add more of them, which `CODEX_CONFIG` takes away for codex-acp alone. */
  hidesRoots: boolean;
  /** Other apps than codex-acp give the network to a session that can write to its workspace. */
  addsNetwork: boolean;
  /** Codex's own apps may give a session more than its workspace. */
  hasWideDefault: boolean;
  defaultProfile: string | null;
  narrowProfiles: string[];
  /** By the name of each of the user's profiles. */
  profileDenials?: Record<string, Denial[]>;
};

function deniedIn(filesystem: Fields): Denial[] {
  const isDenial = (access: unknown): boolean => access === "deny" || access === "none";
  return Object.entries(filesystem).flatMap(([place, access]) => {
    if (isDenial(access)) return [{ place }];
    return Object.entries(fieldsOf(access)).flatMap(([inner, each]) => (isDenial(each) ? [{ place, inner }] : []));
  });
}

/** What any layer denies in these profiles, or in one that they extend. No layer can thus lift another's denial. */
function denialsIn(layers: Fields[], profiles: unknown[] = layers.map((layer) => layer.default_permissions)): Denial[] {
  const names = new Set(profiles);
  const denials: Denial[] = [];
  for (const name of names) {
    for (const layer of layers) {
      const profile = fieldsOf(fieldsOf(layer.permissions)[String(name)]);
      denials.push(...deniedIn(fieldsOf(profile.filesystem)));
      names.add(profile.extends);
    }
  }
  return denials;
}

function rootsIn(layer: Fields): string[] | undefined {
  const { writable_roots: roots } = fieldsOf(layer.sandbox_workspace_write);
  return Array.isArray(roots) ? roots.map(String) : undefined;
}

/** A project's layer counts even where `config` leaves it out, because codex-acp trusts the folder that it opens. */
function writableRootsIn({ config, layers }: ConfigAnswer): string[] {
  const topmost = layers.map((layer) => rootsIn(layer.config)).find((roots) => roots !== undefined);
  return union(rootsIn(config) ?? [], topmost ?? []);
}

export function sandboxConfigFrom(answer: ConfigAnswer, overrides: Fields): SandboxConfig {
  const { config } = answer;
  const layers = answer.layers.map((layer) => layer.config);
  const denials = denialsIn([overrides, ...layers]);
  const rootsInFiles = writableRootsIn(answer);
  const writableRoots = rootsIn(overrides) ?? rootsInFiles;
  return {
    denials,
    deniesThroughOverrides: denials.length > 0 && Boolean(overrides.permissions || overrides.default_permissions),
    writableRoots,
    hidesRoots: !isSubset(writableRoots, rootsInFiles),
    addsNetwork: fieldsOf(config.sandbox_workspace_write).network_access === true,
    // Any layer counts, since a project's applies only while its user trusts it.
    hasWideDefault:
      hasWideDefault(config) || layers.some((layer) => hasWideDefault({ permissions: config.permissions, ...layer })),
    defaultProfile: typeof config.default_permissions === "string" ? config.default_permissions : null,
    narrowProfiles: narrowProfilesIn(config),
    profileDenials: mapValues(fieldsOf(config.permissions), (_, name) => denialsIn([config], [name])),
  };
}

/** A denial as Codex records it for a turn in `cwd`. */
export function deniedPlace({ place, inner }: Denial, cwd: string): string {
  const isWorkspace = place === ":workspace_roots" || place === ":project_roots";
  const folder = isWorkspace ? cwd : place.replace(/^~(?=$|[/\\])/, () => homedir());
  return inner === undefined || inner === "." ? folder : `${folder}/${inner}`;
}

/** With no `sandbox`, the configuration could not be read, and may hold anything. */
export function configuredIn(sandbox: SandboxConfig | null, cwd: string): Configured {
  if (!sandbox) return { denials: [UNKNOWN_PLACE], roots: [UNKNOWN_PLACE], hasWideDefault: true };
  const placesOf = (denials: Denial[]): string[] => denials.map((denial) => deniedPlace(denial, cwd));
  return {
    denials: placesOf(sandbox.denials),
    roots: sandbox.writableRoots,
    hasWideDefault: sandbox.hasWideDefault,
    narrowProfiles: sandbox.narrowProfiles,
    profileDenials: mapValues(sandbox.profileDenials ?? {}, placesOf),
  };
}
