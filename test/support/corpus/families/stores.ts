import { relocatedFolders } from "../aionui-stores.ts";
import { RELEASES } from "../releases.ts";

/** Upgrades a file-era chat, and returns its rows as lazy migration stamps them: only the user's keep their time. */
function upgrade(chat) {
  chat.release = RELEASES["1.4.0"];
  chat.time = chat.release.from + (chat.time - RELEASES["1.3.1"].from);
  chat.live = null;
  return chat.rows.map((each) => (each.position === "right" ? each : { ...each, time: chat.time - 9000 }));
}

/** A file-era chat that went on after the upgrade. `place` says which store holds which rows. */
function acrossTheUpgrade(world, place) {
  const chat = world.chat({ version: "1.3.1" }).talk(1, 3);
  const old = [...chat.rows];
  const migrated = upgrade(chat);
  const later = chat.talk().rows.slice(old.length);
  chat.stores = place({ old, migrated, later });
}

function onlyIn(world, store, extra = {}) {
  return world.chat({ version: "1.8.25", stores: { [store]: true }, extra }).talk();
}

export const stores = {
  "file-store": (world) => world.chat({ version: "1.3.1" }).talk().restart().talk(),
  "lazily-migrated"(world) {
    const chat = world.chat({ version: "1.3.1" }).talk(2, 4);
    chat.stores = { files: world.variant([false, true]), database: upgrade(chat) };
  },
  "row-without-messages"(world) {
    world.chat({ version: "1.3.1", stores: { files: true, database: [] } }).talk();
  },
  "in-every-store"(world) {
    acrossTheUpgrade(world, ({ old, migrated, later }) => {
      const all = [...migrated, ...later];
      return { files: old, backup: migrated, database: all, backend: all };
    });
  },
  // Migration skips the old messages if a new one created the conversation's row first.
  "split-between-stores": (world) => acrossTheUpgrade(world, ({ old, later }) => ({ files: old, database: later })),
  "backup-only": (world) => onlyIn(world, "backup"),
  "stale-backup"(world) {
    const chat = onlyIn(world, "database");
    chat.stores.backup = [...chat.rows];
    chat.carryOn(1, 2).restart().talk();
  },
  "backend-only": (world) => onlyIn(world, "backend", { sessionMode: "autoEdit", cliPath: "/usr/local/bin/codex" }),
  headless: (world) => onlyIn(world, world.variant(["server", "web"])),
  relocated(world) {
    const chat = world.chat({ version: "1.3.1", stores: { relocated: true } });
    chat.cwd = world.tempWorkspace(chat.time, relocatedFolders(world.home).workDir);
    chat.talk();
  },
};
