import { mapValues, toMerged } from "es-toolkit";
import { set } from "es-toolkit/compat";
import { type Fields, fieldsOf } from "../rpc/message.ts";
import { parseJson } from "../shared/json.ts";
import { askConfig, type ConfigAnswer } from "./app-server.ts";
import type { Programs } from "./locate.ts";
import { DEFAULT_PROVIDER } from "./provider.ts";
import { type SandboxConfig, sandboxConfigFrom } from "./sandbox-config.ts";

/** The configuration that codex-acp would give a new session in some folder. */
export type SessionConfig = SandboxConfig & {
  /** What Codex's own files come to. */
  files: Fields;
  /** codex-acp's `CODEX_CONFIG`, which Codex does not read by itself. */
  overrides: Fields;
  /** Unless the client has set a gateway. */
  provider: string;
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

export function sessionConfigFrom(answer: ConfigAnswer, env: NodeJS.ProcessEnv): SessionConfig {
  const { config } = answer;
  const overrides = overridesIn(env);
  return {
    ...sandboxConfigFrom(answer, overrides),
    files: config,
    overrides,
    provider: String(env.MODEL_PROVIDER || overrides.model_provider || config.model_provider || DEFAULT_PROVIDER),
  };
}

/** For starting a session, which needs all of it, keys included. Whatever only asks uses `SettingsService`. */
export async function readSessionConfig(programs: Programs, cwd: string): Promise<SessionConfig> {
  return sessionConfigFrom(await askConfig(programs, cwd), programs.env);
}

/** With these settings, Codex opens a thread and starts nothing for it. */
export function startingNothing(files: Fields, cwd: string): Fields {
  return {
    mcp_servers: mapValues(fieldsOf(files.mcp_servers), () => ({ enabled: false })),
    features: { hooks: false, plugins: false, apps: false },
    projects: { [cwd]: { trust_level: "untrusted" } },
  };
}
