import { execa } from "execa";
import { acpLaunch, type Launch, type Programs } from "../../codex/locate.ts";
import { Exit } from "../context.ts";

/** Hands the terminal to a program until it exits, and gives its exit status. */
export async function runInTerminal({ command, env }: Launch, cwd?: string): Promise<number> {
  // The terminal sends Ctrl-C to Codex too, which has its own use for it.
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

/** codex-acp's own subcommands, with its arguments, streams and exit status. */
export function forwardToAcp(programs: Programs, args: string[]): Promise<number> {
  return runInTerminal(acpLaunch(programs, args));
}
