import { existsSync, realpathSync, statSync } from "node:fs";
import { refusal } from "../protocol/refusal.ts";
import type { RestoredBackup } from "../sources/app.ts";
import { findHostStores, HOSTS } from "../sources/hosts.ts";
import { withStateLock } from "../store/file-lock.ts";
import { forgetPlacement, readPlacedChatIds } from "../store/placements.ts";
import { readRememberedSources } from "../store/sources.ts";
import type { Services } from "./services.ts";

/**
 * Puts a backup of a host's store back. The bridge forgets the added chats that vanish with the restore, so that they
 * are not taken for chats that the user has deleted.
 */
export async function restoreBackup({ places, store }: Services, path: string): Promise<RestoredBackup> {
  if (!statSync(path, { throwIfNoEntry: false })?.isFile()) throw refusal("unavailable", `There is no file ${path}.`);
  const host = HOSTS.find((each) => each.app && each.recognises?.(path));
  const restore = (await host?.app?.destination())?.restore;
  if (!host?.app || !restore) throw refusal("unavailable", `${path} is not a backup of an app's database.`);
  const { app } = host;
  const stores = findHostStores(places.machine, await store.read(readRememberedSources)).filter(
    (each) => each.host === host,
  );
  const live = app.liveStores(stores.map((each) => each.path).filter((each) => existsSync(each)));
  return withStateLock(places.stateFolder, "migrate", async () => {
    const restored = await restore(realpathSync(path), live);
    await store.decide((sql) => {
      const lostChatIds = readPlacedChatIds(sql, app.name).filter(restored.hasLost);
      for (const chatId of lostChatIds) forgetPlacement(sql, app.name, chatId);
    });
    return restored;
  });
}
