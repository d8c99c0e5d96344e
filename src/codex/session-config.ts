import { homedir } from "node:os";
import { toMerged, union } from "es-toolkit";
import { set } from "es-toolkit/compat";
import { type Fields, fieldsOf } from "../rpc/message.ts";
import { parseJson } from "../shared/json.ts";
import { askConfig, type ConfigAnswer } from "./app-server.ts";
import type { Programs } from "./locate.ts";
import { DEFAULT_PROVIDER } from "./provider.ts";

/** In a profile's `filesystem` table: a path or pattern, or a folder with a table of those inside it. */
export type Denial = { place: string; inner?: string };

/** The configuration that codex-acp would give a new session in some folder. */
export type SessionConfig = {
  /** What Codex's own files come to. */
  files: Fields;
  /** codex-acp's `CODEX_CONFIG`, which Codex does not read by itself. */
  overrides: Fields;
  /** Unless the client has set a gateway. */
  provider: string;
  denials: Denial[];
  /** Codex adds these folders to every mode that can write to the workspace. */
  writableRoots: string[];
};

/** `CODEX_CONFIG` with its dotted keys as tables. A project's path holds dots of its own. */
export function overridesIn(env: NodeJS.ProcessEnv): Fields {
  const overrides: Fields = {};
  for (const [key, value] of Object.entries(fieldsOf(parseJson(env.CODEX_CONFIG ?? "")))) {
    const [, project, trust] = /^projects\.(.+?)(?:\.(trust_level))?$/.exec(key) ?? [];
    const path = project ? ["projects", project, ...(trust ? [trust] : [])] : key.split(".");
    Object.assign(overrides, toMerged(overrides, set({}, path, value)));
  }
  return overrides;
}

function deniedIn(filesystem: Fields): Denial[] {
  const isDenial = (access: unknown): boolean => access === "deny" || access === "none";
  return Object.entries(filesystem).flatMap(([place, access]) => {
    if (isDenial(access)) return [{ place }];
    return Object.entries(fieldsOf(access)).flatMap(([inner, each]) => (isDenial(each) ? [{ place, inner }] : []));
  });
}

/** What any layer denies in a default profile, or in one that it extends. No layer can thus lift another's denial. */
function denialsIn(layers: Fields[]): Denial[] {
  const names = new Set(layers.map((layer) => layer.default_permissions));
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
function writableRootsIn({ config, layers }: ConfigAnswer, overrides: Fields): string[] {
  const topmost = layers.map((layer) => rootsIn(layer.config)).find((roots) => roots !== undefined);
  return rootsIn(overrides) ?? union(rootsIn(config) ?? [], topmost ?? []);
}

function sessionConfigFrom(answer: ConfigAnswer, env: NodeJS.ProcessEnv): SessionConfig {
  const { config, layers } = answer;
  const overrides = overridesIn(env);
  return {
    files: config,
    overrides,
    provider: String(env.MODEL_PROVIDER || overrides.model_provider || config.model_provider || DEFAULT_PROVIDER),
    denials: denialsIn([overrides, ...layers.map((layer) => layer.config)]),
    writableRoots: writableRootsIn(answer, overrides),
  };
}

export async function readSessionConfig(programs: Programs, cwd: string): Promise<SessionConfig> {
  return sessionConfigFrom(await askConfig(programs, cwd), programs.env);
}

/** A denial as Codex records it for a turn in `cwd`. */
export function deniedPlace({ place, inner }: Denial, cwd: string): string {
  const isWorkspace = place === ":workspace_roots" || place === ":project_roots";
  const folder = isWorkspace ? cwd : place.replace(/^~(?=$|[/\\])/, () => homedir());
  return inner === undefined || inner === "." ? folder : `${folder}/${inner}`;
}
