import type { AvailableCommand } from "@agentclientprotocol/sdk";
import { fieldsOf } from "../../rpc/message.ts";

const COMMANDS: AvailableCommand[] = [
  {
    name: "legacy",
    description: "List or search your legacy Codex conversations.",
    input: { hint: "words to search for" },
  },
  {
    name: "migrate",
    description: "Give a legacy conversation its real context back, and continue it here.",
    input: { hint: "conversation id, or undo" },
  },
];

/** Each list replaces the one before it, so the bridge's commands go into every one. */
export function withBridgeCommands<Command>(commands: Command[]): (Command | AvailableCommand)[] {
  return [...commands.filter((command) => !COMMANDS.some(({ name }) => name === fieldsOf(command).name)), ...COMMANDS];
}
