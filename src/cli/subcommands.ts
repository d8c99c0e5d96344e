// Each subcommand's arguments, flags and help. Its code is imported only when it runs, so that no subcommand waits for
// the others' code to load.
import { Argument, type Command, Option } from "commander";
import { MIGRATION_FLAGS, type MigrationFlag } from "../migration/flags.ts";
import type { Machine } from "../shared/places.ts";
import { LEGACY_SOURCES, SOURCE_NAMES } from "../sources/hosts.ts";
import { createChoiceParser, parseClientName, parseStatusList } from "./argument-parsers.ts";
import { CLIENTS } from "./client-settings.ts";
import type { CommandContext, ExitCode } from "./command-context.ts";
import type { StatusFilters } from "./commands/status.ts";
import { type FolderMove, parseFolderMove } from "./folder-map.ts";
import type { MigrateFlags } from "./migration-requests.ts";

const CONVERSATION_ID_HELP = "a conversation's id, its id in the host, a unique prefix of either, or its whole title";
const CANDIDATE_ID_HELP = "one of its candidates: its id, a unique prefix, or its number in `explain`";

/** codex-acp's own subcommands. They are defined only to be listed in the help: `runProgram` forwards them unparsed. */
const FORWARDED_SUBCOMMANDS = [
  { name: "login", description: "Log in to Codex (codex-acp's own command)", example: "login" },
  { name: "cli", description: "Run the Codex CLI (codex-acp's own command)", example: "cli --version" },
];

const FLAGS_NOT_FOR_RESUME = ["into", "dryRun"];
const FLAGS_NOT_FOR_REPAIR = ["repair", "strategy", "into"];

export type SubcommandAction = (context: CommandContext) => Promise<ExitCode>;

/** Runs the action of the subcommand that Commander has parsed. */
type SubcommandRunner = (command: Command, action: SubcommandAction) => Promise<void>;

type SubcommandDependencies = {
  /** Adds a subcommand that has `--json`, and `example` at the end of its help. */
  define: (name: string, description: string, example: string) => Command;
  run: SubcommandRunner;
  machine: Machine;
};

export function isForwardedToAcp(subcommand: string): boolean {
  return FORWARDED_SUBCOMMANDS.some(({ name }) => name === subcommand);
}

function canAskOnTerminal(command: Command): boolean {
  return process.stdin.isTTY && process.stdout.isTTY && !command.opts().json;
}

function requireIdsOrAll(command: Command, ids: string[]): void {
  const hasIds = ids.length > 0;
  if (hasIds === Boolean(command.opts().all)) command.error("error: give either ids or --all");
}

function toCommanderOption({ typed, help, value, choices }: MigrationFlag): Option {
  const syntax = value ? `--${typed} <${value}>` : `--${typed}`;
  if (!choices) return new Option(syntax, help);
  return new Option(syntax, `${help}: ${choices.join(", ")}`).argParser(createChoiceParser(choices));
}

function addMigrationFlags(command: Command, machine: Machine, omitted: string[] = []): Command {
  for (const flag of MIGRATION_FLAGS) {
    if (!omitted.includes(flag.name)) command.addOption(toCommanderOption(flag));
  }
  const addMove = (typed: string, earlier: FolderMove[] = []): FolderMove[] => [
    ...earlier,
    parseFolderMove(typed, machine),
  ];
  return command.option("--map <old=new>", "the folders under OLD are now under NEW (repeatable)", addMove);
}

function defineStatus({ define, run }: SubcommandDependencies): void {
  define("status", "List the legacy conversations, or show one", "status --status ready,ambiguous --search login")
    .argument("[id]", CONVERSATION_ID_HELP)
    .option("--status <names>", "only these, such as ready,ambiguous", parseStatusList)
    .option("--source <name>", `only those of one source: ${SOURCE_NAMES.join(", ")}`, createChoiceParser(SOURCE_NAMES))
    .option("--cwd <folder>", "only those of this workspace")
    .option("--search <words>", "only those whose title or messages hold every word")
    .action((id: string | undefined, filters: StatusFilters, command) =>
      run(command, async (context) => (await import("./commands/status.ts")).runStatusSubcommand(context, id, filters)),
    );
}

function defineImport({ define, run }: SubcommandDependencies): void {
  const description = "Add AionUi's or Happy's folder, or a JSON file of conversations, and keep it in step";
  define("import", description, "import chats.jsonl")
    .argument("<path...>")
    .option("--forget", "stop following these paths instead, and delete what was read from them")
    .action((paths: string[], flags: { forget?: true }, command) =>
      run(command, async (context) => {
        const code = await import("./commands/import.ts");
        return flags.forget ? code.runImportForget(context, paths) : code.runImportSubcommand(context, paths);
      }),
    );
}

function defineCandidateCommands({ define, run }: SubcommandDependencies): void {
  define("explain", "Show the evidence for each of a conversation's candidates", "explain 1862dec0")
    .argument("<id>", CONVERSATION_ID_HELP)
    .action((id: string, _, command) =>
      run(command, async (context) => (await import("./commands/explain.ts")).runExplainSubcommand(context, id)),
    );
  define("confirm", "Settle which of Codex's sessions is a conversation's", "confirm 1862dec0 019ba296-489f")
    .argument("<id>", CONVERSATION_ID_HELP)
    .argument("<native-id>", CANDIDATE_ID_HELP)
    .action((id: string, nativeId: string, _, command) =>
      run(command, async (context) =>
        (await import("./commands/decide.ts")).runConfirmSubcommand(context, id, nativeId),
      ),
    );
  define("reject", "Say that a session is not a conversation's, and undo its use", "reject 1862dec0 2")
    .argument("<id>", CONVERSATION_ID_HELP)
    .argument("<native-id>", CANDIDATE_ID_HELP)
    .action((id: string, nativeId: string, _, command) =>
      run(command, async (context) =>
        (await import("./commands/decide.ts")).runRejectSubcommand(context, id, nativeId),
      ),
    );
}

function defineMigrate({ define, run, machine }: SubcommandDependencies): void {
  const subcommand = define("migrate", "Bring your old chats back. Alone, it asks what it needs to know", "migrate");
  addMigrationFlags(subcommand, machine)
    .argument("[id...]", CONVERSATION_ID_HELP)
    .option("-y, --yes", "ask nothing, and take the recommended answer to every question")
    .option("--all", "ask nothing, and take every host's chat whose memory is found")
    .option(
      "--source <name>",
      `with no id, only those of one source: ${LEGACY_SOURCES.join(", ")}`,
      createChoiceParser(LEGACY_SOURCES),
    )
    .action((ids: string[], flags: MigrateFlags, command: Command) => {
      const asks = ids.length === 0 && !flags.all && !flags.yes;
      if (asks && !canAskOnTerminal(command)) {
        command.error("error: with no terminal to ask on, give --yes, ids or --all");
      }
      if (ids.length > 0) requireIdsOrAll(command, ids);
      if (flags.source && ids.length > 0) command.error("error: --source goes with --all, or with no id");
      return run(command, async (context) => {
        if (asks || flags.yes)
          return (await import("./guided/guided-migrate.ts")).runGuidedMigrate(context, ids, flags);
        return (await import("./commands/migrate.ts")).runMigrateSubcommand(context, ids, flags);
      });
    });
}

function defineResume({ define, run, machine }: SubcommandDependencies): void {
  const description = "Migrate a conversation if need be, and continue it in Codex's terminal";
  addMigrationFlags(define("resume", description, "resume 1862dec0"), machine, FLAGS_NOT_FOR_RESUME)
    .argument("<id>", CONVERSATION_ID_HELP)
    .action((id: string, flags: MigrateFlags, command) =>
      run(command, async (context) => (await import("./commands/resume.ts")).runResumeSubcommand(context, id, flags)),
    );
}

function defineRepair({ define, run, machine }: SubcommandDependencies): void {
  const description = "Mend a session that Codex can no longer continue. Alone, it asks which";
  addMigrationFlags(define("repair", description, "repair 019ba296-489f"), machine, FLAGS_NOT_FOR_REPAIR)
    .argument("[id...]", `any Codex session's id, or ${CONVERSATION_ID_HELP}`)
    .action((ids: string[], flags: MigrateFlags, command: Command) => {
      if (ids.length === 0 && !canAskOnTerminal(command)) {
        command.error("error: with no terminal to ask on, give a session's id");
      }
      return run(command, async (context) =>
        (await import("./commands/repair.ts")).runRepairSubcommand(context, ids, flags),
      );
    });
}

function defineShow({ define, run }: SubcommandDependencies): void {
  define("show", "Print a whole conversation as Markdown", "show 1862dec0 > chat.md")
    .argument("<id>", CONVERSATION_ID_HELP)
    .action((id: string, _, command) =>
      run(command, async (context) => (await import("./commands/show.ts")).runShowSubcommand(context, id)),
    );
}

function defineUndo({ define, run }: SubcommandDependencies): void {
  define("undo", "Take migrations back, deleting no turn", "undo 1862dec0")
    .argument("[id...]", CONVERSATION_ID_HELP)
    .option("--all", "every migrated conversation")
    .option("--dry-run", "change nothing")
    .addOption(
      new Option("--backup <file>", "put this backup of AionUi's database back instead").conflicts(["all", "dryRun"]),
    )
    .action((ids: string[], { dryRun, backup }, command: Command) => {
      if (backup !== undefined) {
        if (ids.length > 0) command.error("error: --backup goes with no id");
        return run(command, async (context) => (await import("./commands/undo.ts")).runUndoToBackup(context, backup));
      }
      requireIdsOrAll(command, ids);
      return run(command, async (context) =>
        (await import("./commands/undo.ts")).runUndoSubcommand(context, ids, Boolean(dryRun)),
      );
    });
}

function defineInstallationCommands({ define, run }: SubcommandDependencies): void {
  define("doctor", "Check the installation, and say how to fix what is wrong", "doctor").action((_, command) =>
    run(command, async (context) => (await import("./commands/doctor.ts")).runDoctorSubcommand(context)),
  );
  define("install", "Install this copy for good, as the command codex-bridge", "install").action((_, command) =>
    run(command, async (context) => (await import("./commands/install.ts")).runInstallSubcommand(context)),
  );
  define("setup", "Print the settings that make a client use the bridge", "setup zed")
    .addArgument(new Argument("<client>", Object.keys(CLIENTS).join(", ")).argParser(parseClientName))
    .action((client: string, _, command) =>
      run(command, async (context) => (await import("./commands/setup.ts")).runSetupSubcommand(context, client)),
    );
}

function defineReport({ define, run }: SubcommandDependencies): void {
  define("report", "Write an HTML overview of every conversation, and print its path", "report --output report.html")
    .argument("[file]", "the same as --output")
    .option("-o, --output <file>", "where to write it (default: report.html in the bridge's state folder)")
    .action((file: string | undefined, { output }, command) =>
      run(command, async (context) =>
        (await import("./commands/report.ts")).runReportSubcommand(context, output ?? file),
      ),
    );
}

function defineDemo({ define, run }: SubcommandDependencies): void {
  const description = "Show the whole job offline, with the real programs, in a temporary home";
  define("demo", description, "demo").action((_, command) =>
    run(command, async (context) => (await import("./commands/demo.ts")).runDemoSubcommand(context)),
  );
}

/** Adds every subcommand to `program`, in the order in which the help lists them. */
export function defineCommands(program: Command, run: SubcommandRunner, machine: Machine): void {
  const define = (name: string, description: string, example: string): Command =>
    program
      .command(name)
      .description(description)
      .option("--json", "print the result as JSON")
      .addHelpText("after", `\nExample:\n  codex-bridge ${example}`);
  const dependencies = { define, run, machine };
  defineStatus(dependencies);
  defineImport(dependencies);
  defineCandidateCommands(dependencies);
  defineMigrate(dependencies);
  defineResume(dependencies);
  defineRepair(dependencies);
  defineShow(dependencies);
  defineUndo(dependencies);
  defineInstallationCommands(dependencies);
  defineReport(dependencies);
  defineDemo(dependencies);
  for (const { name, description, example } of FORWARDED_SUBCOMMANDS) define(name, description, example);
}
