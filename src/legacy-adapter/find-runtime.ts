import { askCodexVersion, type CodexVersion, type FoundCodex } from "../codex/codex-command.ts";
import { legacyCodexPath, type ProgramLaunch, type Programs, toSpawnCommand } from "../codex/locate.ts";
import { refusal } from "../protocol/refusal.ts";
import { messageOf } from "../rpc/errors.ts";
import { hasVersionTrait } from "./version-traits.ts";

const OLDEST_MINOR = 36;
const NEWEST_MINOR = 153;
/** Without this, the legacy runtime replaces the skills that today's Codex keeps in its home with its own older set. */
const NO_BUNDLED_SKILLS = "skills.bundled.enabled=false";
const ADVICE_ON_LEGACY_CODEX =
  "Set CODEX_BRIDGE_LEGACY_CODEX to a Codex from 0.36 to 0.153, or unset it to use the bundled one.";

export type LegacyLaunch = ProgramLaunch & FoundCodex;

/**
 * Finds the legacy runtime, and checks its version before anything is started. A Codex that is too new would take
 * `mcp-server` for a prompt, and start its terminal interface.
 */
export async function findLegacyRuntime(programs: Programs): Promise<LegacyLaunch> {
  let path = programs.legacyCodexPath ?? "the bundled Codex";
  let version: CodexVersion;
  try {
    path = legacyCodexPath(programs);
    version = await askCodexVersion(path, programs.env);
  } catch (error) {
    throw refusal(
      "unavailable",
      `The legacy runtime, ${path}, cannot be run: ${messageOf(error)}. ${ADVICE_ON_LEGACY_CODEX}`,
    );
  }
  const [major, minor] = version;
  const isTooNew = major > 0 || minor > NEWEST_MINOR;
  if (isTooNew || minor < OLDEST_MINOR) {
    const flaw = isTooNew ? "has no mcp-server (0.154 removed it)" : "is too old";
    throw refusal(
      "unavailable",
      `The legacy runtime, ${path}, is Codex ${version.join(".")}, which ${flaw}. ${ADVICE_ON_LEGACY_CODEX}`,
    );
  }
  return {
    command: toSpawnCommand(path, [
      "-c",
      NO_BUNDLED_SKILLS,
      hasVersionTrait(version, "mcpServerCommand") ? "mcp-server" : "mcp",
    ]),
    env: programs.env,
    path,
    version,
  };
}
