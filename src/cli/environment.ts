import { homedir, userInfo } from "node:os";
import { resolve } from "node:path";
import envPaths from "env-paths";
import manifest from "../../package.json" with { type: "json" };
import type { Programs } from "../codex/locate.ts";
import { LOG_LEVELS, type LogLevel } from "../shared/log.ts";
import type { BridgePlaces } from "../shared/places.ts";

/** Expands a leading "~", which no shell has done for a path in a client's settings, or after the "=" of `--map`. */
export function expandTilde(path: string, home: string): string {
  return path.replace(/^~(?=$|[/\\])/, () => home);
}

export type Environment = {
  version: string;
  home: string;
  places: BridgePlaces;
  programs: Programs;
  logLevel: LogLevel;
  logFile: string | undefined;
  traceFile: string | undefined;
  allowsColour: boolean;
};

/** Reads the environment variables once, at the start. The rest of the bridge is handed what it needs of them. */
export function readEnvironment(): Environment {
  const { env } = process;
  // The client avante passes only PATH to its agent, and Codex needs a HOME too.
  if (process.platform !== "win32") env.HOME ||= userInfo().homedir;
  const home = homedir();
  const readPath = (name: string): string | undefined => {
    const value = env[name];
    return value ? resolve(expandTilde(value, home)) : undefined;
  };
  // A program that is named with no folder stays as it is, to be looked up on the PATH.
  const readProgram = (name: string): string | undefined => {
    const value = env[name] || undefined;
    return value && /[/\\]/.test(value) ? readPath(name) : value;
  };
  const codexHome = readPath("CODEX_HOME");
  const codexPath = readProgram("CODEX_PATH");
  return {
    version: manifest.version,
    home,
    places: {
      codexHome: codexHome ?? resolve(home, ".codex"),
      stateFolder: readPath("CODEX_BRIDGE_HOME") ?? resolve(home, envPaths("codex-bridge", { suffix: "" }).data),
      machine: { platform: process.platform, home, env: { ...env } },
    },
    programs: {
      acpPath: readProgram("CODEX_BRIDGE_ACP"),
      legacyCodexPath: readProgram("CODEX_BRIDGE_LEGACY_CODEX"),
      // Children get these as absolute paths. The legacy runtime starts in another folder, where a relative CODEX_HOME
      // would name another home.
      env: { ...env, ...(codexHome && { CODEX_HOME: codexHome }), ...(codexPath && { CODEX_PATH: codexPath }) },
    },
    logLevel: LOG_LEVELS.find((level) => level === env.CODEX_BRIDGE_LOG?.toLowerCase()) ?? "warn",
    logFile: readPath("CODEX_BRIDGE_LOG_FILE"),
    traceFile: readPath("CODEX_BRIDGE_TRACE"),
    allowsColour: !env.NO_COLOR && env.TERM !== "dumb",
  };
}
