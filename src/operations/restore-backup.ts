import { existsSync, realpathSync, statSync } from "node:fs";
import { refusal } from "../protocol/refusal.ts";
import type { Restored } from "../sources/app.ts";
import { HOSTS, storesOf } from "../sources/hosts.ts";
import { withLock } from "../store/file-lock.ts";
import { forgetPlacement, placedChatIds } from "../store/placements.ts";
import { rememberedSources } from "../store/sources.ts";
import type { Services } from "./services.ts";

/**
 * Puts a backup of a host's store back. The bridge forgets the added chats that vanish with the restore, so that they
 * are not taken for chats that the user has deleted.
 */
export async function restoreBackup({ places, store }: Services, path: string): Promise<Restored> {
  if (!statSync(path, { throwIfNoEntry: false })?.isFile()) throw refusal("unavailable", `There is no file ${path}.`);
  const host = HOSTS.find((each) => each.app && each.recognises?.(path));
  const restore = (await host?.app?.destination())?.restore;
  if (!host?.app || !restore) throw refusal("unavailable", `${path} is not a backup of an app's database.`);
  const { app } = host;
  const stores = storesOf(places.machine, await store.read(rememberedSources)).filter((each) => each.host === host);
  const live = app.liveStores(stores.map((each) => each.path).filter((each) => existsSync(each)));
  return withLock(places.stateFolder, "migrate", async () => {
    const restored = await restore(realpathSync(path), live);
    await store.decide((sql) => {
      const lostChatIds = placedChatIds(sql, app.name).filter(restored.hasLost);
      for (const chatId of lostChatIds) forgetPlacement(sql, app.name, chatId);
    });
    return restored;
  });
}
