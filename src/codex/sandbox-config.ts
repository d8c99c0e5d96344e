// Works out what Codex's configuration adds to a sandbox, such as writable folders, and which files it denies.
import { homedir } from "node:os";
import { isSubset, mapValues, union } from "es-toolkit";
import { type Fields, fieldsOf } from "../rpc/message.ts";
import { UNKNOWN_PLACE } from "../shared/permissions/policy.ts";
import type { ConfiguredPermissions } from "../shared/permissions/turn-permissions.ts";
import type { ConfigAnswer } from "./app-server.ts";
import { hasWideDefault, listNarrowProfiles } from "./default-sandbox.ts";

/**
 * One denied entry of a profile's `filesystem` table. `place` is a path or pattern. If the entry is nested under a
 * folder, as in `":workspace_roots" = { ".env" = "deny" }`, `place` is the folder and `inner` the path within it.
 */
type ConfigDenial = { place: string; inner?: string };

export type SandboxConfig = {
  denials: ConfigDenial[];
  /**
   * Whether `CODEX_CONFIG` has a part in the denials. Only codex-acp reads that variable, so other apps may miss them.
   */
  deniesThroughOverrides: boolean;
  /** Codex adds these folders to every mode that can write to the workspace. */
  writableRoots: string[];
  /** Whether Codex's files have further writable roots, which `CODEX_CONFIG` takes away for codex-acp alone. */
  hidesRoots: boolean;
  /** Whether apps other than codex-acp give the network to a session that can write to its workspace. */
  addsNetwork: boolean;
  /** Whether the default sandbox, which Codex's own apps apply, may give a session more than its workspace. */
  hasWideDefault: boolean;
  defaultProfile: string | null;
  /** The names of the user's profiles that allow no more than writing to the workspace. */
  narrowProfiles: string[];
  /** What each of the user's profiles denies, by the profile's name. */
  profileDenials?: Record<string, ConfigDenial[]>;
};

function listFilesystemDenials(filesystem: Fields): ConfigDenial[] {
  const isDenial = (access: unknown): boolean => access === "deny" || access === "none";
  return Object.entries(filesystem).flatMap(([place, access]) => {
    if (isDenial(access)) return [{ place }];
    return Object.entries(fieldsOf(access)).flatMap(([inner, each]) => (isDenial(each) ? [{ place, inner }] : []));
  });
}

/**
 * Collects what any layer denies in `profiles`, or in a profile that they extend. The layers are not merged first, so
 * that no layer can lift another's denial.
 */
function collectProfileDenials(
  layers: Fields[],
  profiles: unknown[] = layers.map((layer) => layer.default_permissions),
): ConfigDenial[] {
  const names = new Set(profiles);
  const denials: ConfigDenial[] = [];
  // The loop also visits the names that are added to the set while it runs.
  for (const name of names) {
    for (const layer of layers) {
      const profile = fieldsOf(fieldsOf(layer.permissions)[String(name)]);
      denials.push(...listFilesystemDenials(fieldsOf(profile.filesystem)));
      names.add(profile.extends);
    }
  }
  return denials;
}

function writableRootsOfLayer(layer: Fields): string[] | undefined {
  const { writable_roots: roots } = fieldsOf(layer.sandbox_workspace_write);
  return Array.isArray(roots) ? roots.map(String) : undefined;
}

/**
 * The writable roots in Codex's files. An untrusted project's layer counts although `config` leaves it out, because
 * codex-acp trusts the folder that it opens.
 */
function collectWritableRoots({ config, layers }: ConfigAnswer): string[] {
  const topmost = layers.map((layer) => writableRootsOfLayer(layer.config)).find((roots) => roots !== undefined);
  return union(writableRootsOfLayer(config) ?? [], topmost ?? []);
}

export function toSandboxConfig(answer: ConfigAnswer, overrides: Fields): SandboxConfig {
  const { config } = answer;
  const layers = answer.layers.map((layer) => layer.config);
  const denials = collectProfileDenials([overrides, ...layers]);
  const rootsInFiles = collectWritableRoots(answer);
  const writableRoots = writableRootsOfLayer(overrides) ?? rootsInFiles;
  return {
    denials,
    deniesThroughOverrides: denials.length > 0 && Boolean(overrides.permissions || overrides.default_permissions),
    writableRoots,
    hidesRoots: !isSubset(writableRoots, rootsInFiles),
    addsNetwork: fieldsOf(config.sandbox_workspace_write).network_access === true,
    // Each layer is also judged alone, because a project's layer applies or not as the user trusts the project.
    hasWideDefault:
      hasWideDefault(config) || layers.some((layer) => hasWideDefault({ permissions: config.permissions, ...layer })),
    defaultProfile: typeof config.default_permissions === "string" ? config.default_permissions : null,
    narrowProfiles: listNarrowProfiles(config),
    profileDenials: mapValues(fieldsOf(config.permissions), (_, name) => collectProfileDenials([config], [name])),
  };
}

/** The path of a denial as Codex records it for a turn in `cwd`, with `~` and `:workspace_roots` filled in. */
export function resolveDeniedPath({ place, inner }: ConfigDenial, cwd: string): string {
  const isWorkspace = place === ":workspace_roots" || place === ":project_roots";
  const folder = isWorkspace ? cwd : place.replace(/^~(?=$|[/\\])/, () => homedir());
  return inner === undefined || inner === "." ? folder : `${folder}/${inner}`;
}

/**
 * The denials and writable roots that apply to a turn in `cwd`. A null `sandbox` means that the configuration could not
 * be read, so it is assumed both to deny and to allow anything.
 */
export function toConfiguredLimits(sandbox: SandboxConfig | null, cwd: string): ConfiguredPermissions {
  if (!sandbox) return { denials: [UNKNOWN_PLACE], roots: [UNKNOWN_PLACE], hasWideDefault: true };
  const placesOf = (denials: ConfigDenial[]): string[] => denials.map((denial) => resolveDeniedPath(denial, cwd));
  return {
    denials: placesOf(sandbox.denials),
    roots: sandbox.writableRoots,
    hasWideDefault: sandbox.hasWideDefault,
    narrowProfiles: sandbox.narrowProfiles,
    profileDenials: mapValues(sandbox.profileDenials ?? {}, placesOf),
  };
}
