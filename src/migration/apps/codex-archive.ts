// Takes copies out of Codex's list by archiving them. Adding needs no code: Codex lists a copy once its file exists.
import { mkdir } from "node:fs/promises";
import { basename, join } from "node:path";
import { askCodex, readConfig } from "../../codex/app-server.ts";
import { startingNothing } from "../../codex/session-config.ts";
import { findRolloutFile, rolloutFolders } from "../../rollouts/rollout-files.ts";
import { messageOf } from "../../rpc/errors.ts";
import type { Peer } from "../../rpc/peer.ts";
import { renameWhenFree } from "../../shared/held-files.ts";
import type { Changes, Destination, WriteMeans, Written } from "../../sources/app.ts";

const IS_LOADED = /already has an active writer/;
/** Codex gives these errors in a home that was moved or copied, where its index still names the file's old place. */
const IS_MISFILED = /must be in sessions directory|no rollout found/;

/**
 * Archives a session that Codex's index has in the wrong place. Resuming the session by its path mends the index. That
 * fails for a paginated file, which is therefore moved to the archive folder directly, as Codex would move it.
 */
async function archiveMisfiled(codex: Peer, codexHome: string, threadId: string, path: string): Promise<void> {
  const config = startingNothing((await readConfig(codex, codexHome)).config, codexHome);
  try {
    await codex.request("thread/resume", { threadId, path, cwd: codexHome, config, excludeTurns: true });
  } catch (error) {
    if (IS_LOADED.test(messageOf(error))) throw error;
    const { archived } = rolloutFolders(codexHome);
    await mkdir(archived, { recursive: true });
    return renameWhenFree(path, join(archived, basename(path)));
  }
  await codex.request("thread/archive", { threadId });
}

async function archive(codex: Peer, codexHome: string, threadId: string, { archiveOwn }: WriteMeans): Promise<void> {
  try {
    await codex.request("thread/archive", { threadId });
  } catch (error) {
    if (archiveOwn && IS_LOADED.test(messageOf(error))) return archiveOwn(threadId);
    const path = IS_MISFILED.test(messageOf(error)) && findRolloutFile(codexHome, threadId)?.path;
    if (!path) throw error;
    await archiveMisfiled(codex, codexHome, threadId, path);
  }
}

async function archiveRemovedCopies(codexHome: string, { remove }: Changes, means: WriteMeans): Promise<Written> {
  const failures = new Map<string, string>();
  const remaining = new Set(remove);
  const archiveRemaining = async (codex: Peer): Promise<void> => {
    for (const id of remaining) {
      await archive(codex, codexHome, id, means).catch((error: unknown) => failures.set(id, messageOf(error)));
      remaining.delete(id);
    }
  };
  try {
    if (remaining.size > 0) await askCodex(means.programs, archiveRemaining);
  } catch (error) {
    for (const id of remaining) failures.set(id, messageOf(error));
  }
  return { added: new Map(), failures };
}

export const destination: Destination = { write: archiveRemovedCopies };
