// Runs the bridge as an ACP agent on this process's standard streams, until the client leaves or a signal comes.
import type { ChildProcessWithoutNullStreams } from "node:child_process";
import { AcpProcess } from "../codex/acp-process.ts";
import { spawnAcp } from "../codex/spawn-acp.ts";
import { keepHeapSmall } from "../process/heap.ts";
import { messageOf } from "../rpc/errors.ts";
import type { Environment } from "./environment.ts";
import { createLog } from "./logging.ts";
import { createTraceTap } from "./trace.ts";

/** The heap is kept small only once the agent has had this long to start. */
const SMALL_HEAP_AFTER_MS = 1000;
const FLUSH_WAIT_MS = 1000;
/**
 * codex-acp stops Codex at once when its input closes, and then idles for two seconds, which is not worth waiting for.
 */
const ACP_GRACE_MS = 500;

/** Waits until the last messages are written, but not for long, since the client may have stopped reading. */
function flushStdout(): Promise<unknown> {
  return new Promise((resolve) => {
    process.stdout.write("", resolve);
    setTimeout(resolve, FLUSH_WAIT_MS);
  });
}

/** `firstAcp` is the codex-acp that the launcher has started. The rest of the bridge is loaded while that starts up. */
export async function runAgent(environment: Environment, firstAcp: ChildProcessWithoutNullStreams): Promise<never> {
  const { programs, traceFile } = environment;
  // codex-acp's stderr is dropped while the client does not read the bridge's, so that it cannot pile up in memory.
  const onStderr = (text: string): void => {
    if (!process.stderr.writableNeedDrain) process.stderr.write(text);
  };
  const adopt = (child: ChildProcessWithoutNullStreams): AcpProcess =>
    new AcpProcess(child, {
      graceMs: ACP_GRACE_MS,
      runsCommands: true,
      onStderr,
      tap: createTraceTap(traceFile, "codex-acp"),
    });
  const acp = adopt(firstAcp);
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
  setTimeout(keepHeapSmall, SMALL_HEAP_AFTER_MS).unref();
  await serve({
    ...environment,
    input: process.stdin,
    output: process.stdout,
    stopped,
    acp,
    spawnAcp: () => adopt(spawnAcp(programs)),
    log,
    tapFor: (peer) => createTraceTap(traceFile, peer),
  });
  await flushStdout();
  process.exit(0);
}
