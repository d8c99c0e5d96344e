import { Argument, Command, CommanderError, InvalidArgumentError, Option } from "commander";
import { FLAGS, type Flag } from "../migration/flags.ts";
import type { Status } from "../protocol/schemas.ts";
import { toErrorObject } from "../rpc/errors.ts";
import type { Machine } from "../shared/places.ts";
import { LEGACY_SOURCES, SOURCE_NAMES } from "../sources/hosts.ts";
import { STATUSES } from "./advice.ts";
import { CLIENTS } from "./client-settings.ts";
import type { StatusFilters } from "./commands/status.ts";
import { type Context, createContext, Exit, type ExitCode } from "./context.ts";
import type { Environment } from "./environment.ts";
import { type FolderMove, parseFolderMove } from "./folder-map.ts";
import { createLog } from "./logging.ts";
import { Output } from "./output.ts";
import type { CommandOptions } from "./selection.ts";

const ID = "a conversation's id, its id in the host, a unique prefix of either, or its whole title";
const SESSION_ID = "any Codex session's id";
const NATIVE_ID = "one of its candidates: its id, a unique prefix, or its number in `explain`";
const FORWARDED = {
  login: "Log in to Codex (codex-acp's own command)",
  cli: "Run the Codex CLI (codex-acp's own command)",
};

/** They change nothing that the user has decided. */
const READING = ["status", "show", "explain", "report", "doctor"];

const NOT_FOR_REPAIR = ["repair", "strategy", "into"];

type Run = (command: Command, work: (context: Context) => ExitCode | Promise<ExitCode>) => Promise<void>;

function parseStatuses(typed: string): Status[] {
  return typed
    .toLowerCase()
    .split(",")
    .map((name) => {
      const found = Object.entries(STATUSES).find(([status, { label }]) => [status, label].includes(name.trim()));
      if (!found) {
        throw new InvalidArgumentError(
          `Choose from ${Object.values(STATUSES)
            .map(({ label }) => label)
            .join(", ")}.`,
        );
      }
      return found[0] as Status;
    });
}

function oneOf(names: readonly string[]): (typed: string) => string {
  return (typed) => {
    const name = typed.trim().toLowerCase();
    if (!names.includes(name)) throw new InvalidArgumentError(`Choose from ${names.join(", ")}.`);
    return name;
  };
}

function optionFor({ typed, help, value, choices }: Flag): Option {
  const option = new Option(
    value ? `--${typed} <${value}>` : `--${typed}`,
    choices ? `${help}: ${choices.join(", ")}` : help,
  );
  return choices ? option.argParser(oneOf(choices)) : option;
}

function canAsk(command: Command): boolean {
  return process.stdin.isTTY && process.stdout.isTTY && !command.opts().json;
}

function requireIdsOrAll(command: Command, ids: string[]): void {
  const hasIds = ids.length > 0;
  if (hasIds === Boolean(command.opts().all)) command.error("error: give either ids or --all");
}

function parseClient(typed: string): string {
  const name = typed.toLowerCase().replace(/\.nvim$/, "");
  if (!Object.hasOwn(CLIENTS, name)) throw new InvalidArgumentError(`Choose from ${Object.keys(CLIENTS).join(", ")}.`);
  return name;
}

function loadDecide(): Promise<typeof import("./commands/decide.ts")> {
  return import("./commands/decide.ts");
}

/** Each command is loaded when it runs, so that none waits for the others' code. */
export function defineCommands(program: Command, run: Run, machine: Machine): void {
  const addMove = (typed: string, earlier: FolderMove[] = []): FolderMove[] => [
    ...earlier,
    parseFolderMove(typed, machine),
  ];
  const define = (name: string, description: string, example: string): Command =>
    program
      .command(name)
      .description(description)
      .option("--json", "print the result as JSON")
      .addHelpText("after", `\nExample:\n  codex-bridge ${example}`);

  define("status", "List the legacy conversations, or show one", "status --status ready,ambiguous --search login")
    .argument("[id]", ID)
    .option("--status <names>", "only these, such as ready,ambiguous", parseStatuses)
    .option("--source <name>", `only those of one source: ${SOURCE_NAMES.join(", ")}`, oneOf(SOURCE_NAMES))
    .option("--cwd <folder>", "only those of this workspace")
    .option("--search <words>", "only those whose title or messages hold every word")
    .action((id: string | undefined, filters: StatusFilters, command) =>
      run(command, async (context) => (await import("./commands/status.ts")).status(context, id, filters)),
    );
  define(
    "import",
    "Add AionUi's or Happy's folder, or a JSON file of conversations, and keep it in step",
    "import chats.jsonl",
  )
    .argument("<path...>")
    .option("--forget", "stop following these paths instead, and delete what was read from them")
    .action((paths: string[], options: { forget?: true }, command) =>
      run(command, async (context) => {
        const { forget, importPaths } = await import("./commands/import.ts");
        return (options.forget ? forget : importPaths)(context, paths);
      }),
    );
  define("explain", "Show the evidence for each of a conversation's candidates", "explain 1862dec0")
    .argument("<id>", ID)
    .action((id: string, _, command) =>
      run(command, async (context) => (await import("./commands/explain.ts")).explain(context, id)),
    );
  define("confirm", "Settle which of Codex's sessions is a conversation's", "confirm 1862dec0 019ba296-489f")
    .argument("<id>", ID)
    .argument("<native-id>", NATIVE_ID)
    .action((id: string, nativeId: string, _, command) =>
      run(command, async (context) => (await loadDecide()).confirm(context, id, nativeId)),
    );
  define("reject", "Say that a session is not a conversation's, and undo its use", "reject 1862dec0 2")
    .argument("<id>", ID)
    .argument("<native-id>", NATIVE_ID)
    .action((id: string, nativeId: string, _, command) =>
      run(command, async (context) => (await loadDecide()).reject(context, id, nativeId)),
    );
  const withMigrationOptions = (command: Command, flags: Flag[]): Command => {
    for (const flag of flags) command.addOption(optionFor(flag));
    return command.option("--map <old=new>", "the folders under OLD are now under NEW (repeatable)", addMove);
  };
  withMigrationOptions(
    define("migrate", "Bring your old chats back. Alone, it asks what it needs to know", "migrate"),
    FLAGS,
  )
    .argument("[id...]", ID)
    .option("-y, --yes", "ask nothing, and take the recommended answer to every question")
    .option("--all", "ask nothing, and take every host's chat whose memory is found")
    .option(
      "--source <name>",
      `with no id, only those of one source: ${LEGACY_SOURCES.join(", ")}`,
      oneOf(LEGACY_SOURCES),
    )
    .action((ids: string[], options: CommandOptions, command: Command) => {
      const asks = ids.length === 0 && !options.all && !options.yes;
      if (asks && !canAsk(command)) command.error("error: with no terminal to ask on, give --yes, ids or --all");
      if (ids.length > 0) requireIdsOrAll(command, ids);
      if (options.source && ids.length > 0) command.error("error: --source goes with --all, or with no id");
      return run(command, async (context) =>
        asks || options.yes
          ? (await import("./guided/bring-back.ts")).bringBack(context, ids, options)
          : (await import("./commands/migrate.ts")).migrate(context, ids, options),
      );
    });
  withMigrationOptions(
    define("resume", "Migrate a conversation if need be, and continue it in Codex's terminal", "resume 1862dec0"),
    FLAGS.filter(({ name }) => name !== "into" && name !== "dryRun"),
  )
    .argument("<id>", ID)
    .action((id: string, options: CommandOptions, command) =>
      run(command, async (context) => (await import("./commands/resume.ts")).resume(context, id, options)),
    );
  withMigrationOptions(
    define("repair", "Mend a session that Codex can no longer continue. Alone, it asks which", "repair 019ba296-489f"),
    FLAGS.filter(({ name }) => !NOT_FOR_REPAIR.includes(name)),
  )
    .argument("[id...]", `${SESSION_ID}, or ${ID}`)
    .action((ids: string[], options: CommandOptions, command: Command) => {
      if (ids.length === 0 && !canAsk(command)) command.error("error: with no terminal to ask on, give a session's id");
      return run(command, async (context) => (await import("./commands/repair.ts")).repair(context, ids, options));
    });
  define("show", "Print a whole conversation as Markdown", "show 1862dec0 > chat.md")
    .argument("<id>", ID)
    .action((id: string, _, command) =>
      run(command, async (context) => (await import("./commands/show.ts")).show(context, id)),
    );
  define("undo", "Take migrations back, deleting no turn", "undo 1862dec0")
    .argument("[id...]", ID)
    .option("--all", "every migrated conversation")
    .option("--dry-run", "change nothing")
    .addOption(
      new Option("--backup <file>", "put this backup of AionUi's database back instead").conflicts(["all", "dryRun"]),
    )
    .action((ids: string[], { dryRun, backup }, command: Command) => {
      if (backup !== undefined && ids.length > 0) command.error("error: --backup goes with no id");
      if (backup !== undefined)
        return run(command, async (context) => (await loadDecide()).undoToBackup(context, backup));
      requireIdsOrAll(command, ids);
      return run(command, async (context) => (await loadDecide()).undo(context, ids, Boolean(dryRun)));
    });
  define("doctor", "Check the installation, and say how to fix what is wrong", "doctor").action((_, command) =>
    run(command, async (context) => (await import("./commands/doctor.ts")).doctor(context)),
  );
  define("install", "Install this copy for good, as the command codex-bridge", "install").action((_, command) =>
    run(command, async (context) => (await import("./commands/install.ts")).install(context)),
  );
  define("setup", "Print the settings that make a client use the bridge", "setup zed")
    .addArgument(new Argument("<client>", Object.keys(CLIENTS).join(", ")).argParser(parseClient))
    .action((client: string, _, command) =>
      run(command, async (context) => (await import("./commands/setup.ts")).setup(context, client)),
    );
  define("report", "Write an HTML overview of every conversation, and print its path", "report --output report.html")
    .argument("[file]", "the same as --output")
    .option("-o, --output <file>", "where to write it (default: report.html in the bridge's state folder)")
    .action((file: string | undefined, { output }, command) =>
      run(command, async (context) => (await import("./commands/report.ts")).report(context, output ?? file)),
    );
  define("demo", "Show the whole job offline, with the real programs, in a temporary home", "demo").action(
    (_, command) => run(command, async (context) => (await import("./commands/demo.ts")).demo(context)),
  );
  for (const [name, description] of Object.entries(FORWARDED)) {
    define(name, description, name === "cli" ? "cli --version" : name);
  }
}

export async function runProgram(environment: Environment, args: string[]): Promise<number> {
  if (Object.hasOwn(FORWARDED, args[0] ?? "")) {
    return (await import("./commands/forward.ts")).forwardToAcp(environment.programs, args);
  }
  const output = new Output();
  let exitCode: ExitCode = Exit.done;
  const run: Run = async (command, work) => {
    const { json = false, dryRun = false } = command.opts();
    const context = createContext(environment, output, { json, onlyReads: dryRun || READING.includes(command.name()) });
    try {
      exitCode = await work(context);
    } catch (thrown) {
      const error = toErrorObject(thrown);
      if (context.json) context.terminal.json({ error });
      context.terminal.note(`Error: ${error.message}`);
      createLog(environment.logLevel, environment.logFile).stack(command.name(), thrown);
      exitCode = Exit.failed;
    } finally {
      await context.close();
    }
  };
  const program = new Command("codex-bridge")
    .description("With no command, an ACP agent on stdio: codex-acp, plus your legacy Codex conversations.")
    .version(environment.version)
    .addHelpText("after", "\nExample:\n  codex-bridge migrate")
    .showHelpAfterError("Add --help for usage.")
    .configureOutput({ writeOut: (text) => output.write(text) })
    .exitOverride();
  defineCommands(program, run, environment.places.machine);
  try {
    await program.parseAsync(args, { from: "user" });
  } catch (error) {
    if (!(error instanceof CommanderError)) throw error;
    exitCode = error.exitCode === 0 ? Exit.done : Exit.usage;
  }
  const failure = await output.finish();
  if (!failure) return exitCode;
  process.stderr.write(`Error: The output could not be written whole: ${failure.message}\n`);
  return Exit.failed;
}
