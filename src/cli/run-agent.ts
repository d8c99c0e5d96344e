import { messageOf } from "../rpc/errors.ts";
import { keepHeapSmall } from "../rpc/heap.ts";
import { AcpProcess } from "../runtimes/acp-process.ts";
import type { Environment } from "./environment.ts";
import { createLog, createTap } from "./logging.ts";

const STARTED_AFTER_MS = 1000;
const FLUSH_WAIT_MS = 1000;
/** codex-acp stops Codex at once when its input closes, and then idles for two seconds. */
const ACP_GRACE_MS = 500;

export async function runAgent(environment: Environment): Promise<never> {
  const { programs, traceFile } = environment;
  // A client that never reads stderr must not make it pile up here.
  const onStderr = (text: string): unknown => process.stderr.writableNeedDrain || process.stderr.write(text);
  const spawnAcp = (): AcpProcess =>
    new AcpProcess(programs, { graceMs: ACP_GRACE_MS, onStderr, tap: createTap(traceFile, "codex-acp") });
  // Before the rest of the bridge is even loaded, which then happens while codex-acp starts.
  const acp = spawnAcp();
  const stopped = new Promise((resolve) => {
    for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, resolve);
  });
  process.stderr.on("error", () => {});
  const log = createLog(environment.logLevel, environment.logFile);
  // A fault in one request must not end every session of the client.
  process.on("unhandledRejection", (error) => log.error(`Unexpected failure: ${messageOf(error)}`));
  const { serve } = await import("../agent/serve.ts");
  setTimeout(keepHeapSmall, STARTED_AFTER_MS).unref();
  await serve({
    ...environment,
    input: process.stdin,
    output: process.stdout,
    stopped,
    acp,
    spawnAcp,
    log,
    tapFor: (peer) => createTap(traceFile, peer),
  });
  await new Promise((resolve) => {
    process.stdout.write("", resolve);
    setTimeout(resolve, FLUSH_WAIT_MS);
  });
  process.exit(0);
}
