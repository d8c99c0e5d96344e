import { readEnvironment } from "./environment.ts";
import { runAgent } from "./run-agent.ts";

const args = process.argv.slice(2);
const [first] = args;
const environment = readEnvironment();
// Like codex-acp, the agent ignores the flags that clients add, such as AionUi's --experimental-acp.
const isClientFlag =
  first?.startsWith("-") && !args.some((arg) => /^(-h|--help|-V|--version)$/.test(arg)) && !process.stdin.isTTY;

async function runSubcommand(): Promise<void> {
  const { runProgram } = await import("./program.ts");
  process.exitCode = await runProgram(environment, args);
}

// Not awaited: the launcher requires this module, which rules out a top-level await.
void (first === undefined || isClientFlag ? runAgent(environment) : runSubcommand());
