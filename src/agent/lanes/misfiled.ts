import { indexedThreads, isSameRollout } from "../../codex/thread-index.ts";
import { readCodexSettings } from "../../operations/precedent.ts";
import { currentPathOf } from "../../rollouts/read-rollout.ts";
import { migrationInForce } from "../session/route.ts";
import type { MigratedVisit } from "./lane.ts";

/**
 * Throws if Codex's index has another path for the migrated session than the one where its rollout is. In a home that
 * was moved, codex-acp would load a paginated session with no history, and fail every prompt. In a home that was
 * copied, Codex would write to the original's file.
 */
export async function requireFiled({ services, route }: MigratedVisit): Promise<void> {
  const { nativeId } = route;
  const { codexHome } = services.places;
  const migration = migrationInForce(route);
  const path = migration && (await currentPathOf(codexHome, nativeId));
  if (!migration || !path) return;
  const { sqliteHome } = await readCodexSettings(services, migration.cwd);
  const indexed = indexedThreads(sqliteHome ?? codexHome, () => [nativeId]).get(nativeId);
  if (!isSameRollout(indexed?.path ?? path, path)) {
    throw new Error(`Codex looks for session ${nativeId} at ${indexed?.path}.`);
  }
}
