import type { ChildProcessWithoutNullStreams } from "node:child_process";
import { AcpProcess } from "../codex/acp-process.ts";
import { spawnAcp } from "../codex/spawn-acp.ts";
import { keepHeapSmall } from "../process/heap.ts";
import { messageOf } from "../rpc/errors.ts";
import type { Environment } from "./environment.ts";
import { createLog, createTap } from "./logging.ts";

const STARTED_AFTER_MS = 1000;
const FLUSH_WAIT_MS = 1000;
/** codex-acp stops Codex at once when its input closes, and then idles for two seconds. */
const ACP_GRACE_MS = 500;

/** `first` is the codex-acp that the launcher has started. The rest of the bridge is loaded while that starts up. */
export async function runAgent(environment: Environment, first: ChildProcessWithoutNullStreams): Promise<never> {
  const { programs, traceFile } = environment;
  // A client that never reads stderr must not make it pile up here.
  const onStderr = (text: string): unknown => process.stderr.writableNeedDrain || process.stderr.write(text);
  const adopt = (child: ChildProcessWithoutNullStreams): AcpProcess =>
    new AcpProcess(child, {
      graceMs: ACP_GRACE_MS,
      runsCommands: true,
      onStderr,
      tap: createTap(traceFile, "codex-acp"),
    });
  const acp = adopt(first);
  const stopped = new Promise((resolve) => {
    for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, resolve);
  });
  process.stderr.on("error", () => {});
  const log = createLog(environment.logLevel, environment.logFile);
  // A fault in one request must not end every session of the client.
  process.on("unhandledRejection", (error) => {
    log.error(`Unexpected failure: ${messageOf(error)}`);
    log.stack("A background task", error);
  });
  const { serve } = await import("../agent/serve.ts");
  setTimeout(keepHeapSmall, STARTED_AFTER_MS).unref();
  await serve({
    ...environment,
    input: process.stdin,
    output: process.stdout,
    stopped,
    acp,
    spawnAcp: () => adopt(spawnAcp(programs)),
    log,
    tapFor: (peer) => createTap(traceFile, peer),
  });
  await new Promise((resolve) => {
    process.stdout.write("", resolve);
    setTimeout(resolve, FLUSH_WAIT_MS);
  });
  process.exit(0);
}
