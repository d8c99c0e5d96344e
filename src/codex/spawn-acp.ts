import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { getDefaultHighWaterMark, setDefaultHighWaterMark } from "node:stream";
import crossSpawn from "cross-spawn";
import { OWN_PROCESS_GROUP } from "../process/child.ts";
import { type Programs, prepareAcpLaunch } from "./locate.ts";

/**
 * Creates a child's pipes with next to no buffer in Node. While the bridge pauses its reading, the child's output then
 * gathers in the kernel and is read in one go, rather than write by write.
 */
function withoutReadAhead<Result>(createPipes: () => Result): Result {
  const usual = getDefaultHighWaterMark(false);
  setDefaultHighWaterMark(false, 1);
  try {
    return createPipes();
  } finally {
    setDefaultHighWaterMark(false, usual);
  }
}

/**
 * Starts codex-acp. The caller has to hand the process to an `AcpProcess` before the event loop turns, or its first
 * events are missed. execa is not used, because importing it would delay every client's start.
 */
export function spawnAcp(programs: Programs): ChildProcessWithoutNullStreams {
  const { command, env } = prepareAcpLaunch(programs);
  // On Windows, the user's own codex-acp is usually a batch file, which has to be found and quoted.
  const start = (programs.acpPath ? crossSpawn : spawn) as typeof spawn;
  return withoutReadAhead(() => start(command.file, command.args, { env, ...OWN_PROCESS_GROUP }));
}
