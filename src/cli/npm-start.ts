// What `npm start` runs in a clone, once that is installed and built.
import { createRequire } from "node:module";
import { entryPointPath } from "../process/entry-points.ts";
import { findUserProgram } from "../process/user-programs.ts";
import { readEnvironment } from "./environment.ts";
import { withSubcommandFirst } from "./leading-flags.ts";
import { findFlagsKeptByNpm, withDefaultSubcommand } from "./npm-words.ts";

const USAGE_ERROR = 2;
/** The subcommands whose output does not tell the user to run `codex-bridge` with other words. */
const NEED_NO_HINT = ["demo", "install", "setup", "show", "login", "cli"];
const NOT_INSTALLED = `
The command codex-bridge is not installed yet. To get it, run: npm start install
Until then, write "node bin/codex-bridge" in its place.
`;

function describeKeptFlags(flags: string[]): string {
  return `Error: npm has kept ${flags.join(" and ")} for itself, so nothing was done.
Run the command again with "node bin/codex-bridge" in the place of "npm start".
`;
}

async function runNpmStart(words: string[]): Promise<number> {
  const environment = readEnvironment();
  const { env } = environment.programs;
  const keptFlags = findFlagsKeptByNpm(env);
  if (keptFlags.length > 0) {
    process.stderr.write(describeKeptFlags(keptFlags));
    return USAGE_ERROR;
  }
  const args = withSubcommandFirst(withDefaultSubcommand(words));
  const { runProgram }: typeof import("./program.ts") = createRequire(import.meta.url)(entryPointPath("program"));
  const exitCode = await runProgram(environment, args);
  const needsHint = !NEED_NO_HINT.includes(args[0] ?? "") && !findUserProgram("codex-bridge", env);
  if (needsHint) process.stderr.write(NOT_INSTALLED);
  return exitCode;
}

void runNpmStart(process.argv.slice(2)).then((exitCode) => {
  process.exitCode = exitCode;
});
