import { execa } from "execa";
import { type ProgramLaunch, type Programs, prepareAcpLaunch } from "../../codex/locate.ts";
import { Exit } from "../command-context.ts";

/** Hands the terminal to a program until it exits, and returns its exit code. */
export async function runInTerminal({ command, env }: ProgramLaunch, cwd?: string): Promise<number> {
  // The terminal sends Ctrl-C to both processes. Codex has its own use for it, so the bridge must not exit.
  process.on("SIGINT", () => {});
  const result = await execa(command.file, command.args, {
    cwd,
    env,
    extendEnv: false,
    stdio: "inherit",
    reject: false,
  });
  if (result.exitCode === undefined) process.stderr.write(`codex-bridge: ${result.shortMessage}\n`);
  return result.exitCode ?? Exit.failed;
}

/** Runs one of codex-acp's own subcommands, such as `login`, and passes on its arguments, streams and exit code. */
export function forwardToAcp(programs: Programs, args: string[]): Promise<number> {
  return runInTerminal(prepareAcpLaunch(programs, args));
}
