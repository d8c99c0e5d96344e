// The options of a migration as they are typed, in a terminal and in a chat. Their names and values are the protocol's.
import { kebabCase } from "es-toolkit";
import { APPS, MODES, STRATEGIES } from "../protocol/choices.ts";
import type { MigrateParams } from "../protocol/schemas.ts";
import type { MigrationOptions } from "./situation.ts";

type FlagName = Exclude<keyof MigrateParams, "conversationId">;

/** `typed` is the name as the user types it, such as `accept-loss`. A flag with no `value` is a switch. */
export type MigrationFlag = {
  name: FlagName;
  typed: string;
  help: string;
  value?: string;
  choices?: readonly string[];
};

const FLAGS_BY_NAME: Record<FlagName, Omit<MigrationFlag, "name" | "typed">> = {
  into: { help: "also put it in that app's own list", value: "app", choices: APPS },
  mode: {
    help: "choose what Codex may do in it from now on",
    value: "mode",
    choices: MODES,
  },
  cwd: { help: "the folder to use, if its own is gone", value: "folder" },
  recap: { help: "give the model the text of the turns whose memory is gone, as a quoted transcript" },
  acceptLoss: { help: "go on although records are damaged" },
  unarchive: { help: "have Codex unarchive the session first" },
  useCurrentProvider: { help: "go on in a copy on the selected provider, if it ran on another" },
  dropReasoning: { help: "go on in a copy without earlier reasoning, if the service refuses it" },
  dropImages: { help: "go on in a copy with a mark in the place of each earlier image" },
  repair: { help: "go on in a copy that the selected provider accepts, if it needs one" },
  refused: { help: "the service refuses its history, although no problem is known" },
  strategy: {
    help: "go on in its last session, or in a copy of them all",
    value: "name",
    choices: STRATEGIES,
  },
  dryRun: { help: "check and report, and change nothing" },
};

export const MIGRATION_FLAGS: MigrationFlag[] = Object.entries(FLAGS_BY_NAME).map(([name, flag]) => ({
  ...flag,
  name: name as FlagName,
  typed: kebabCase(name),
}));

/** Turns options into the words of a command line, such as `["--into", "codex", "--recap"]`. */
export function toFlagWords(options: MigrationOptions): string[] {
  return MIGRATION_FLAGS.flatMap(({ name, typed }) => {
    const value = options[name];
    if (!value) return [];
    return value === true ? [`--${typed}`] : [`--${typed}`, value];
  });
}
