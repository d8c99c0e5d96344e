import { isSameRollout, readIndexedThreads } from "../../../codex/thread-index.ts";
import { readCodexSettingsOrUnknown } from "../../../operations/read-precedent.ts";
import { findCurrentRolloutPath } from "../../../rollouts/read-rollout.ts";
import { activeMigrationOf } from "../../session/route.ts";
import type { MigratedCall } from "../lane.ts";

/**
 * Throws if Codex's index has another path for the migrated session than the one where its rollout is. In a home that
 * was moved, codex-acp would load a paginated session with no history, and fail every prompt. In a home that was
 * copied, Codex would write to the original's file.
 */
export async function requireIndexedPath({ services, route }: MigratedCall): Promise<void> {
  const { nativeId } = route;
  const { codexHome } = services.places;
  const migration = activeMigrationOf(route);
  const path = migration && (await findCurrentRolloutPath(codexHome, nativeId));
  if (!migration || !path) return;
  const { sqliteHome } = await readCodexSettingsOrUnknown(services, migration.cwd);
  const indexed = readIndexedThreads(sqliteHome ?? codexHome, () => [nativeId]).get(nativeId);
  if (!isSameRollout(indexed?.path ?? path, path)) {
    throw new Error(`Codex looks for session ${nativeId} at ${indexed?.path}.`);
  }
}
