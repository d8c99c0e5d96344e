import type { ChildProcessWithoutNullStreams } from "node:child_process";
import { execa } from "execa";
import { Child, type ChildOptions, OWN_PROCESS_GROUP, type SpawnCommand } from "./child.ts";

type StartChildOptions = ChildOptions & { env: NodeJS.ProcessEnv; cwd?: string };

/**
 * Starts a long-lived child. `Child` manages its streams and its end, so execa's own handling of both is turned off.
 */
export function startChild({ file, args }: SpawnCommand, { env, cwd, ...options }: StartChildOptions): Child {
  const subprocess = execa(file, args, {
    env,
    extendEnv: false,
    cwd,
    buffer: false,
    reject: false,
    cleanup: false,
    ...OWN_PROCESS_GROUP,
  });
  return new Child(subprocess as unknown as ChildProcessWithoutNullStreams, options);
}
