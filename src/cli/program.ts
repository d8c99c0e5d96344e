import { Argument, Command, CommanderError, InvalidArgumentError, Option } from "commander";
import type { MigrationOptions } from "../migration/plan.ts";
import { type Status, strategySchema } from "../protocol/schemas.ts";
import { toErrorObject } from "../rpc/errors.ts";
import { STATUSES } from "./advice.ts";
import { CLIENTS } from "./client-settings.ts";
import { confirm, undo } from "./commands/decide.ts";
import { explain } from "./commands/explain.ts";
import { forget, importPaths } from "./commands/import.ts";
import { report } from "./commands/report.ts";
import { setup } from "./commands/setup.ts";
import { type StatusFilters, status } from "./commands/status.ts";
import { type Context, createContext, Exit, type ExitCode } from "./context.ts";
import type { Environment } from "./environment.ts";

const ID = "a conversation's id, its id in the host, or a unique prefix of either";
const FORWARDED = {
  login: "Log in to Codex (codex-acp's own command)",
  cli: "Run the Codex CLI (codex-acp's own command)",
};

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

function parseClient(typed: string): string {
  const name = typed.toLowerCase().replace(/\.nvim$/, "");
  if (!Object.hasOwn(CLIENTS, name)) throw new InvalidArgumentError(`Choose from ${Object.keys(CLIENTS).join(", ")}.`);
  return name;
}

/** Commands that start other programs are loaded when they run, so that the others do not wait for their code. */
function defineCommands(program: Command, run: Run): void {
  const define = (name: string, description: string, example: string): Command =>
    program
      .command(name)
      .description(description)
      .option("--json", "print the result as JSON")
      .addHelpText("after", `\nExample:\n  codex-bridge ${example}`);

  define("status", "List the legacy conversations, or show one", "status --status ready,ambiguous --search login")
    .argument("[id]", ID)
    .option("--status <names>", "only these, such as ready,ambiguous", parseStatuses)
    .option("--cwd <folder>", "only those of this workspace")
    .option("--search <words>", "only those whose title or messages hold every word")
    .action((id: string | undefined, filters: StatusFilters, command) =>
      run(command, (context) => status(context, id, filters)),
    );
  define(
    "import",
    "Add an AionUi store or folder, or a JSON file of conversations, and keep it in step",
    "import chats.jsonl",
  )
    .argument("<path...>")
    .option("--forget", "stop following these paths instead, and delete what was read from them")
    .action((paths: string[], options: { forget?: true }, command) =>
      run(command, (context) => (options.forget ? forget : importPaths)(context, paths)),
    );
  define("explain", "Show the evidence for each of a conversation's candidates", "explain 1862dec0")
    .argument("<id>", ID)
    .action((id: string, _, command) => run(command, (context) => explain(context, id)));
  define("confirm", "Settle which native session is a conversation's", "confirm 1862dec0 019ba296-489f")
    .argument("<id>", ID)
    .argument("<native-id>", "one of its candidates, or a unique prefix")
    .action((id: string, nativeId: string, _, command) => run(command, (context) => confirm(context, id, nativeId)));
  define("migrate", "Continue conversations in codex-acp with their real context", "migrate --all --dry-run")
    .argument("[id...]", ID)
    .option("--all", "every conversation whose native sessions are known")
    .option("--dry-run", "check and report, and change nothing")
    .addOption(
      new Option("--strategy <name>", "take over the last native session, or stitch them all").choices(
        strategySchema.options,
      ),
    )
    .option("--cwd <folder>", "the workspace to use, if the old one is gone")
    .option("--accept-loss", "migrate although records are damaged")
    .option("--unarchive", "have Codex unarchive the session first")
    .option("--drop-reasoning", "leave out reasoning that another account encrypted")
    .action((ids: string[], options: MigrationOptions & { all?: true }, command: Command) => {
      if (Boolean(options.all) === ids.length > 0) command.error("error: give either ids or --all");
      return run(command, async (context) => (await import("./commands/migrate.ts")).migrate(context, ids, options));
    });
  define("undo", "Put a migrated conversation back on the legacy runtime, deleting nothing", "undo 1862dec0")
    .argument("<id>", ID)
    .option("--dry-run", "change nothing")
    .action((id: string, { dryRun }, command) => run(command, (context) => undo(context, id, Boolean(dryRun))));
  define("doctor", "Check the installation, and say how to fix what is wrong", "doctor").action((_, command) =>
    run(command, async (context) => (await import("./commands/doctor.ts")).doctor(context)),
  );
  define("setup", "Print the settings that make a client use the bridge", "setup zed")
    .addArgument(new Argument("<client>", Object.keys(CLIENTS).join(", ")).argParser(parseClient))
    .action((client: string, _, command) => run(command, (context) => setup(context, client)));
  define("report", "Write an HTML overview of every conversation, and print its path", "report --output report.html")
    .argument("[file]", "the same as --output")
    .option("-o, --output <file>", "where to write it (default: report.html in the bridge's state folder)")
    .action((file: string | undefined, { output }, command) =>
      run(command, (context) => report(context, output ?? file)),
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
  // A reader such as `head` may leave early.
  process.stdout.on("error", () => {});
  let exitCode: ExitCode = Exit.done;
  const run: Run = async (command, work) => {
    const context = createContext(environment, command.opts().json === true);
    try {
      exitCode = await work(context);
    } catch (thrown) {
      const error = toErrorObject(thrown);
      if (context.json) context.terminal.json({ error });
      context.terminal.note(`Error: ${error.message}`);
      exitCode = Exit.failed;
    } finally {
      await context.close();
    }
  };
  const program = new Command("codex-bridge")
    .description("With no command, an ACP agent on stdio: codex-acp, plus your legacy Codex conversations.")
    .version(environment.version)
    .addHelpText("after", "\nExample:\n  codex-bridge status")
    .showHelpAfterError("Add --help for usage.")
    .exitOverride();
  defineCommands(program, run);
  try {
    await program.parseAsync(args, { from: "user" });
    return exitCode;
  } catch (error) {
    if (!(error instanceof CommanderError)) throw error;
    return error.exitCode === 0 ? Exit.done : Exit.usage;
  }
}
