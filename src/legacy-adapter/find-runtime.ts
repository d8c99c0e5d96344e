import { codexVersion, type FoundCodex, type Version } from "../codex/codex-command.ts";
import { commandFor, type Launch, legacyCodexPath, type Programs } from "../codex/locate.ts";
import { refusal } from "../protocol/refusal.ts";
import { messageOf } from "../rpc/errors.ts";
import { has } from "./versions.ts";

const OLDEST_MINOR = 36;
const NEWEST_MINOR = 153;
/** Without this, the legacy runtime replaces the skills that today's Codex keeps in its home with its own older set. */
const NO_BUNDLED_SKILLS = "skills.bundled.enabled=false";
const FIX = "Set CODEX_BRIDGE_LEGACY_CODEX to a Codex from 0.36 to 0.153, or unset it to use the bundled one.";

export type LegacyLaunch = Launch & FoundCodex;

/**
 * Finds the legacy runtime, and checks its version before anything is started. A Codex that is too new would take
 * `mcp-server` for a prompt, and start its terminal interface.
 */
export async function findLegacyRuntime(programs: Programs): Promise<LegacyLaunch> {
  let path = programs.legacyCodexPath ?? "the bundled Codex";
  let version: Version;
  try {
    path = legacyCodexPath(programs);
    version = await codexVersion(path, programs.env);
  } catch (error) {
    throw refusal("unavailable", `The legacy runtime, ${path}, cannot be run: ${messageOf(error)}. ${FIX}`);
  }
  const [major, minor] = version;
  const isTooNew = major > 0 || minor > NEWEST_MINOR;
  if (isTooNew || minor < OLDEST_MINOR) {
    const flaw = isTooNew ? "has no mcp-server (0.154 removed it)" : "is too old";
    throw refusal("unavailable", `The legacy runtime, ${path}, is Codex ${version.join(".")}, which ${flaw}. ${FIX}`);
  }
  return {
    command: commandFor(path, ["-c", NO_BUNDLED_SKILLS, has(version, "mcpServerCommand") ? "mcp-server" : "mcp"]),
    env: programs.env,
    path,
    version,
  };
}
