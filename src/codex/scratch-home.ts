import { mkdtemp, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { stringify } from "smol-toml";
import type { Fields } from "../rpc/message.ts";
import type { Peer } from "../rpc/peer.ts";
import { removeWhenFree } from "../shared/busy-files.ts";
import { askCodex } from "./app-server.ts";
import type { Programs } from "./locate.ts";

/** Turns off the features for which Codex would contact outside hosts, or unpack files, as it starts. */
const QUIET_START_CONFIG = {
  analytics: { enabled: false },
  features: { plugins: false, apps: false, remote_models: false },
  skills: { bundled: { enabled: false } },
};

/**
 * Runs an app-server in a temporary home that holds only `config`. In the user's real home, Codex would first index
 * every rollout.
 */
export async function askCodexInScratchHome<Answer>(
  programs: Programs,
  config: Fields,
  questions: (codex: Peer, home: string) => Promise<Answer>,
): Promise<Answer> {
  const home = await mkdtemp(join(tmpdir(), "codex-bridge-settings-"));
  try {
    await writeFile(join(home, "config.toml"), stringify({ ...config, ...QUIET_START_CONFIG }));
    const env = { ...programs.env, CODEX_HOME: home, CODEX_SQLITE_HOME: home };
    return await askCodex({ ...programs, env }, (codex) => questions(codex, home));
  } finally {
    await removeWhenFree(home, { recursive: true });
  }
}
