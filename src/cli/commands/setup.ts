import { BRIDGE_EXECUTABLE } from "../../process/entry-points.ts";
import { CLIENTS, type ClientSettings } from "../client-settings.ts";
import { type CommandContext, Exit, type ExitCode } from "../command-context.ts";
import { isFleetingInstallation, secureLastingNode } from "../lasting-paths.ts";
import { writeStartScript } from "../start-script.ts";

const WILL_NOT_LAST =
  "Warning: this copy of the bridge will be deleted with its version of Node, or with npm's cache. Run codex-bridge install, and then setup again.";

/**
 * Picks the user's variables that the settings have to repeat, because an editor that is started from a desktop does not
 * have the shell's. No key is among them.
 */
function pickVariablesToCarry({ programs, places }: CommandContext): Record<string, string> {
  const values = {
    CODEX_HOME: places.codexHome,
    CODEX_BRIDGE_HOME: places.stateFolder,
    CODEX_BRIDGE_ACP: programs.acpPath,
    CODEX_BRIDGE_LEGACY_CODEX: programs.legacyCodexPath,
    CODEX_PATH: programs.env.CODEX_PATH,
  };
  return Object.fromEntries(
    Object.entries(values).flatMap(([name, value]) => (programs.env[name] && value ? [[name, value]] : [])),
  );
}

export async function runSetupSubcommand(context: CommandContext, client: string): Promise<ExitCode> {
  const { terminal, json, home, places } = context;
  const { where, settings, needsScript } = CLIENTS[client] as ClientSettings;
  const machine = { home, platform: places.machine.platform };
  if (isFleetingInstallation(BRIDGE_EXECUTABLE)) terminal.note(WILL_NOT_LAST);
  const direct = {
    command: secureLastingNode(places.machine.env),
    args: [BRIDGE_EXECUTABLE],
    env: pickVariablesToCarry(context),
  };
  const launch = needsScript
    ? { command: await writeStartScript({ ...direct, ...machine }, places.stateFolder), args: [], env: {} }
    : direct;
  const text = settings({ ...launch, ...machine });
  if (json) terminal.json({ client, ...launch, where, settings: text });
  else {
    terminal.note(where);
    terminal.raw(text);
  }
  return Exit.done;
}
