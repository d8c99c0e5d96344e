import { execa } from "execa";
import { acpLaunch, type Programs } from "../../codex/locate.ts";
import { Exit } from "../context.ts";

/** codex-acp's own subcommands, with its arguments, streams and exit status. */
export async function forwardToAcp(programs: Programs, args: string[]): Promise<number> {
  const { command, env } = acpLaunch(programs, args);
  // The terminal sends Ctrl-C to Codex too, which has its own use for it.
  process.on("SIGINT", () => {});
  const result = await execa(command.file, command.args, { env, extendEnv: false, stdio: "inherit", reject: false });
  if (result.exitCode === undefined) process.stderr.write(`codex-bridge: ${result.shortMessage}\n`);
  return result.exitCode ?? Exit.failed;
}
