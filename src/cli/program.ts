// The entry point of every subcommand: parses the command line, runs the subcommand, and gives its exit code.
import { Command, CommanderError } from "commander";
import { toErrorObject } from "../rpc/errors.ts";
import { createCommandContext, Exit, type ExitCode } from "./command-context.ts";
import type { Environment } from "./environment.ts";
import { createLog } from "./logging.ts";
import { StandardOutput } from "./standard-output.ts";
import { defineCommands, isForwardedToAcp, type SubcommandAction } from "./subcommands.ts";

export { defineCommands };

/** The subcommands that change nothing which the user has decided. */
const READING_SUBCOMMANDS = ["status", "show", "explain", "report", "doctor"];

/** Runs `action` with a context of its own. Whatever it throws is reported to the user, and gives a failing code. */
async function runSubcommand(
  environment: Environment,
  output: StandardOutput,
  command: Command,
  action: SubcommandAction,
): Promise<ExitCode> {
  const { json = false, dryRun = false } = command.opts();
  const onlyReads = dryRun || READING_SUBCOMMANDS.includes(command.name());
  const context = createCommandContext(environment, output, { json, onlyReads });
  try {
    return await action(context);
  } catch (thrown) {
    const error = toErrorObject(thrown);
    if (context.json) context.terminal.json({ error });
    context.terminal.note(`Error: ${error.message}`);
    createLog(environment.logLevel, environment.logFile).stack(command.name(), thrown);
    return Exit.failed;
  } finally {
    await context.close();
  }
}

function createRootCommand(version: string, output: StandardOutput): Command {
  return new Command("codex-bridge")
    .description("With no command, an ACP agent on stdio: codex-acp, plus your legacy Codex conversations.")
    .version(version)
    .addHelpText("after", "\nExample:\n  codex-bridge migrate")
    .showHelpAfterError("Add --help for usage.")
    .configureOutput({ writeOut: (text) => output.write(text) })
    .exitOverride();
}

/** Runs the subcommand that `args` begin with, and returns the exit code for the process. */
export async function runProgram(environment: Environment, args: string[]): Promise<number> {
  if (isForwardedToAcp(args[0] ?? "")) {
    return (await import("./commands/forward.ts")).forwardToAcp(environment.programs, args);
  }
  const output = new StandardOutput();
  let exitCode: ExitCode = Exit.done;
  const run = async (command: Command, action: SubcommandAction): Promise<void> => {
    exitCode = await runSubcommand(environment, output, command, action);
  };
  const program = createRootCommand(environment.version, output);
  defineCommands(program, run, environment.places.machine);
  try {
    await program.parseAsync(args, { from: "user" });
  } catch (error) {
    if (!(error instanceof CommanderError)) throw error;
    // Commander also throws, with the code 0, once it has printed the help or the version.
    exitCode = error.exitCode === 0 ? Exit.done : Exit.usage;
  }
  const writeError = await output.finish();
  if (!writeError) return exitCode;
  process.stderr.write(`Error: The output could not be written whole: ${writeError.message}\n`);
  return Exit.failed;
}
