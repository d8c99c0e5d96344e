import { readEnvironment } from "./environment.ts";
import { runAgent } from "./run-agent.ts";

const args = process.argv.slice(2);
const [first] = args;
const environment = readEnvironment();
// Like codex-acp, the agent ignores the flags that clients add, such as AionUi's --experimental-acp.
const isClientFlag =
  first?.startsWith("-") && !args.some((arg) => /^(-h|--help|-V|--version)$/.test(arg)) && !process.stdin.isTTY;

if (first === undefined || isClientFlag) await runAgent(environment);
else process.exitCode = await (await import("./program.ts")).runProgram(environment, args);
