import { mapValues, toMerged } from "es-toolkit";
import { set } from "es-toolkit/compat";
import { type Fields, fieldsOf } from "../rpc/message.ts";
import { parseJson } from "../shared/json.ts";
import { askConfig, type ConfigAnswer } from "./app-server.ts";
import type { Programs } from "./locate.ts";
import { DEFAULT_PROVIDER } from "./provider.ts";
import { type SandboxConfig, toSandboxConfig } from "./sandbox-config.ts";

/** The configuration that codex-acp would give a new session in some folder. */
export type SessionConfig = SandboxConfig & {
  /** The merged content of Codex's own configuration files. */
  files: Fields;
  /** The settings in codex-acp's variable `CODEX_CONFIG`, which Codex does not read by itself. */
  overrides: Fields;
  /** The configured provider. A gateway that the client has set takes its place. */
  provider: string;
};

/** Parses `CODEX_CONFIG`, and expands its dotted keys into tables. */
export function parseCodexConfigVariable(env: NodeJS.ProcessEnv): Fields {
  const overrides: Fields = {};
  for (const [key, value] of Object.entries(fieldsOf(parseJson(env.CODEX_CONFIG ?? "")))) {
    const path = splitConfigKey(key);
    Object.assign(overrides, toMerged(overrides, set({}, path, value)));
  }
  return overrides;
}

/** Splits a key at its dots, except at those in a project's path, as in `projects./work/a.b.trust_level`. */
function splitConfigKey(key: string): string[] {
  const [, project, trust] = /^projects\.(.+?)(?:\.(trust_level))?$/.exec(key) ?? [];
  if (!project) return key.split(".");
  return trust ? ["projects", project, trust] : ["projects", project];
}

export function toSessionConfig(answer: ConfigAnswer, env: NodeJS.ProcessEnv): SessionConfig {
  const { config } = answer;
  const overrides = parseCodexConfigVariable(env);
  return {
    ...toSandboxConfig(answer, overrides),
    files: config,
    overrides,
    provider: String(env.MODEL_PROVIDER || overrides.model_provider || config.model_provider || DEFAULT_PROVIDER),
  };
}

/**
 * Reads the whole configuration afresh, secrets included, as starting a session requires. Code that only needs to know
 * the settings uses `SettingsService`, which keeps its answer.
 */
export async function readSessionConfig(programs: Programs, cwd: string): Promise<SessionConfig> {
  return toSessionConfig(await askConfig(programs, cwd), programs.env);
}

/** Settings with which Codex opens a thread without starting any MCP server, hook or plugin for it. */
export function buildInertThreadConfig(files: Fields, cwd: string): Fields {
  return {
    mcp_servers: mapValues(fieldsOf(files.mcp_servers), () => ({ enabled: false })),
    features: { hooks: false, plugins: false, apps: false },
    projects: { [cwd]: { trust_level: "untrusted" } },
  };
}
