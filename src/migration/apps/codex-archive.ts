// Takes copies out of Codex's list by archiving them. Adding needs no code: Codex lists a copy once its file exists.
import { mkdir } from "node:fs/promises";
import { basename, join } from "node:path";
import { askCodex, readConfig } from "../../codex/app-server.ts";
import { buildInertThreadConfig } from "../../codex/session-config.ts";
import { findRolloutFile, rolloutFolders } from "../../rollouts/rollout-files.ts";
import { messageOf } from "../../rpc/errors.ts";
import type { Peer } from "../../rpc/peer.ts";
import { renameWhenFree } from "../../shared/busy-files.ts";
import type { AppStoreChanges, AppWriteDependencies, AppWriteResult, Destination } from "../../sources/app.ts";

const SESSION_LOADED_ERROR = /already has an active writer/;
/** Codex gives these errors in a home that was moved or copied, where its index still names the file's old place. */
const SESSION_MISFILED_ERROR = /must be in sessions directory|no rollout found/;

/**
 * Archives a session that Codex's index has in the wrong place. Resuming the session by its path mends the index. That
 * fails for a paginated file, which is therefore moved to the archive folder directly, as Codex would move it.
 */
async function archiveMisfiled(codex: Peer, codexHome: string, threadId: string, path: string): Promise<void> {
  const config = buildInertThreadConfig((await readConfig(codex, codexHome)).config, codexHome);
  try {
    await codex.request("thread/resume", { threadId, path, cwd: codexHome, config, excludeTurns: true });
  } catch (error) {
    if (SESSION_LOADED_ERROR.test(messageOf(error))) throw error;
    const { archived } = rolloutFolders(codexHome);
    await mkdir(archived, { recursive: true });
    return renameWhenFree(path, join(archived, basename(path)));
  }
  await codex.request("thread/archive", { threadId });
}

async function archiveCopy(
  codex: Peer,
  codexHome: string,
  threadId: string,
  { archiveOwn }: AppWriteDependencies,
): Promise<void> {
  try {
    await codex.request("thread/archive", { threadId });
  } catch (error) {
    if (archiveOwn && SESSION_LOADED_ERROR.test(messageOf(error))) return archiveOwn(threadId);
    const path = SESSION_MISFILED_ERROR.test(messageOf(error)) && findRolloutFile(codexHome, threadId)?.path;
    if (!path) throw error;
    await archiveMisfiled(codex, codexHome, threadId, path);
  }
}

async function archiveRemovedCopies(
  codexHome: string,
  { remove }: AppStoreChanges,
  means: AppWriteDependencies,
): Promise<AppWriteResult> {
  const failures = new Map<string, string>();
  const remaining = new Set(remove);
  const archiveRemaining = async (codex: Peer): Promise<void> => {
    for (const id of remaining) {
      await archiveCopy(codex, codexHome, id, means).catch((error: unknown) => failures.set(id, messageOf(error)));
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
