import { homedir, userInfo } from "node:os";
import { resolve } from "node:path";
import envPaths from "env-paths";
import manifest from "../../package.json" with { type: "json" };
import type { Programs } from "../codex/locate.ts";
import { LOG_LEVELS, type LogLevel } from "../shared/log.ts";
import type { Places } from "../shared/places.ts";

export type Environment = {
  version: string;
  home: string;
  places: Places;
  programs: Programs;
  logLevel: LogLevel;
  logFile: string | undefined;
  traceFile: string | undefined;
  allowsColour: boolean;
};

/** The only reader of the environment. */
export function readEnvironment(): Environment {
  const { env } = process;
  // avante passes on only PATH, and Codex needs a HOME too.
  if (process.platform !== "win32") env.HOME ||= userInfo().homedir;
  const home = homedir();
  // No shell has expanded a "~" in a client's settings.
  const pathIn = (name: string): string | undefined =>
    env[name] ? resolve(env[name].replace(/^~(?=$|[/\\])/, () => home)) : undefined;
  const programIn = (name: string): string | undefined =>
    /[/\\]/.test(env[name] ?? "") ? pathIn(name) : env[name] || undefined;
  const codexHome = pathIn("CODEX_HOME");
  const codexPath = programIn("CODEX_PATH");
  return {
    version: manifest.version,
    home,
    places: {
      codexHome: codexHome ?? resolve(home, ".codex"),
      stateFolder: pathIn("CODEX_BRIDGE_HOME") ?? resolve(home, envPaths("codex-bridge", { suffix: "" }).data),
      machine: { platform: process.platform, home, env: { ...env } },
    },
    programs: {
      acpPath: programIn("CODEX_BRIDGE_ACP"),
      legacyCodexPath: programIn("CODEX_BRIDGE_LEGACY_CODEX"),
      // The legacy runtime starts in another folder, where a relative home would be another home.
      env: { ...env, ...(codexHome && { CODEX_HOME: codexHome }), ...(codexPath && { CODEX_PATH: codexPath }) },
    },
    logLevel: LOG_LEVELS.find((level) => level === env.CODEX_BRIDGE_LOG?.toLowerCase()) ?? "warn",
    logFile: pathIn("CODEX_BRIDGE_LOG_FILE"),
    traceFile: pathIn("CODEX_BRIDGE_TRACE"),
    allowsColour: !env.NO_COLOR && env.TERM !== "dumb",
  };
}
