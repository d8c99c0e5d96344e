// The launcher: runs either the ACP agent or a subcommand. It is bundled by itself as one small file, so that codex-acp
// is started before the rest of the bridge is loaded.
import { createRequire } from "node:module";
import { spawnAcp } from "../codex/spawn-acp.ts";
import { entryPointPath } from "../process/entry-points.ts";
import { readEnvironment } from "./environment.ts";
import { areClientFlags, withSubcommandFirst } from "./leading-flags.ts";

const WAITING_FOR_A_CLIENT = `codex-bridge is waiting for an ACP client to speak to it on standard input. Press Ctrl-C to stop it.
To bring your old chats back, run: codex-bridge migrate
To see them first, run: codex-bridge status
For the other commands, run: codex-bridge --help
`;

const loadBundle = createRequire(import.meta.url);
const args = process.argv.slice(2);
const environment = readEnvironment();
// Reading the source maps slows the start, and only the log level `debug` shows a stack trace.
if (environment.logLevel === "debug") process.setSourceMapsEnabled(true);
const isAgent = args.length === 0 || (areClientFlags(args) && !process.stdin.isTTY);

if (isAgent) {
  if (process.stdin.isTTY) process.stderr.write(WAITING_FOR_A_CLIENT);
  const acp = spawnAcp(environment.programs);
  const { runAgent }: typeof import("./run-agent.ts") = loadBundle(entryPointPath("agent"));
  void runAgent(environment, acp);
} else {
  const { runProgram }: typeof import("./program.ts") = loadBundle(entryPointPath("program"));
  void runProgram(environment, withSubcommandFirst(args)).then((code) => {
    process.exitCode = code;
  });
}
