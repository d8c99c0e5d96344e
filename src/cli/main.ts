// Built by itself as one small file, so that codex-acp is started before the rest of the bridge is loaded.
import { createRequire } from "node:module";
import { spawnAcp } from "../codex/spawn-acp.ts";
import { entryPoint } from "../process/entry-points.ts";
import { readEnvironment } from "./environment.ts";

const load = createRequire(import.meta.url);
const args = process.argv.slice(2);
const [first] = args;
const environment = readEnvironment();
// Like codex-acp, the agent ignores the flags that clients add, such as AionUi's --experimental-acp.
const isClientFlag =
  first?.startsWith("-") && !args.some((arg) => /^(-h|--help|-V|--version)$/.test(arg)) && !process.stdin.isTTY;

if (first === undefined || isClientFlag) {
  const acp = spawnAcp(environment.programs);
  const { runAgent }: typeof import("./run-agent.ts") = load(entryPoint("agent"));
  void runAgent(environment, acp);
} else {
  const { runProgram }: typeof import("./program.ts") = load(entryPoint("program"));
  void runProgram(environment, args).then((code) => {
    process.exitCode = code;
  });
}
