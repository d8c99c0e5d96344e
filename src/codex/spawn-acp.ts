import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { getDefaultHighWaterMark, setDefaultHighWaterMark } from "node:stream";
import crossSpawn from "cross-spawn";
import { OWN_PROCESS_GROUP } from "../process/child.ts";
import { acpLaunch, type Programs } from "./locate.ts";

/** While its reader pauses, a child's output should gather in the kernel, not be fetched write by write. */
function withoutReadAhead<Result>(createPipes: () => Result): Result {
  const usual = getDefaultHighWaterMark(false);
  setDefaultHighWaterMark(false, 1);
  try {
    return createPipes();
  } finally {
    setDefaultHighWaterMark(false, usual);
  }
}

/** Hand it to an `AcpProcess` in the same task. Not through execa, whose import would delay every client's start. */
export function spawnAcp(programs: Programs): ChildProcessWithoutNullStreams {
  const { command, env } = acpLaunch(programs);
  // On Windows, the user's own codex-acp is usually a batch file, which has to be found and quoted.
  const start = (programs.acpPath ? crossSpawn : spawn) as typeof spawn;
  return withoutReadAhead(() => start(command.file, command.args, { env, ...OWN_PROCESS_GROUP }));
}
