import { copyFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { AionUiDatabase, standardDatabasePath, writeEncoded, writeFileStore } from "../aionui-store.ts";

const BACKEND_KEYS = { customWorkspace: "custom_workspace", sessionMode: "session_mode", cliPath: "cli_path" };
const LATER_COLUMNS = [
  "conversations ADD source TEXT",
  "conversations ADD channel_chat_id TEXT",
  "messages ADD hidden",
];

/** Adds the ids and times that copies across stores have in common, and the columns of later schemas. */
class CorpusDatabase extends AionUiDatabase {
  constructor(path, columns) {
    super(path);
    for (const column of columns) this.sqlite.exec(`ALTER TABLE ${column}`);
  }

  fill(conversations, keys = {}) {
    const message = this.sqlite.prepare(
      "INSERT INTO messages (id, conversation_id, msg_id, type, content, position, created_at) VALUES (?, ?, ?, ?, ?, ?, ?)",
    );
    const update = (column, value, id) =>
      this.sqlite.prepare(`UPDATE conversations SET ${column} = ? WHERE id = ?`).run(value, id);
    this.sqlite.transaction(() => {
      for (const { rows, extra, source, createdAt, updatedAt, ...conversation } of conversations) {
        const renamed = Object.entries(extra).map(([key, value]) => [keys[key] ?? key, value]);
        const { id } = conversation;
        this.add({ ...conversation, extra: Object.fromEntries(renamed), rows: [] });
        update("created_at", createdAt, id);
        update("updated_at", updatedAt, id);
        if (source) update("source", source, id);
        for (const each of rows) {
          message.run(each.id, id, each.msgId, each.type, JSON.stringify(each.content), each.position, each.time);
        }
      }
    })();
    return this;
  }
}

/** A chat's `stores` maps a store to `true` for all its rows, or to the rows that the store holds. */
function heldIn(chats, store) {
  return chats
    .filter(({ stores }) => stores[store])
    .map(({ id, name, type, cwd, extra, source, createdAt, time, rows, stores }) => ({
      ...{ id, type, cwd, source, createdAt, updatedAt: time },
      name: name ?? rows.find(({ position }) => position === "right").content.content.slice(0, 40),
      extra: { customWorkspace: !cwd.includes("codex-temp-"), sandboxMode: "workspace-write", ...extra },
      rows: stores[store] === true ? rows : stores[store],
    }));
}

function writeFiles(folder, conversations) {
  const spelled = ({ msgId, ...message }, id) => ({ ...message, msg_id: msgId, conversation_id: id });
  writeFileStore(
    folder,
    conversations.map((each) => ({ ...each, rows: each.rows.map((message) => spelled(message, each.id)) })),
  );
}

/** Leaves the rows in the write-ahead log, as a running or killed AionUi does. */
function writeUncheckpointed(path, conversations) {
  const database = new CorpusDatabase(`${path}.open`, LATER_COLUMNS);
  database.sqlite.pragma("wal_autocheckpoint = 0");
  database.fill(conversations);
  for (const suffix of ["", "-wal"]) copyFileSync(database.path + suffix, path + suffix);
  database.close();
  rmSync(database.path);
}

export function relocatedFolders(home) {
  return { cacheDir: join(home, "sync", "aionui-cache"), workDir: join(home, "sync", "aionui-work") };
}

export function writeAionUiStores({ home, userData, chats }) {
  const config = join(userData, "config");
  const relocated = relocatedFolders(home);
  writeEncoded(join(config, ".aionui-env"), { "aionui.dir": relocated });
  // Relocating copied the file store and left the original behind.
  writeFiles(config, heldIn(chats, "files"));
  writeFiles(relocated.cacheDir, [...heldIn(chats, "files"), ...heldIn(chats, "relocated")]);

  const main = standardDatabasePath(home);
  writeUncheckpointed(main, heldIn(chats, "database"));
  const backendColumns = [...LATER_COLUMNS, "conversations ADD pinned INTEGER"];
  const databases = [
    ["backup", `${main}.backup.1776600000000`, []],
    ["backend", join(userData, "aionui", "aionui-backend.db"), backendColumns, BACKEND_KEYS],
    ["server", join(home, ".aionui-server", "aionui", "aionui.db"), LATER_COLUMNS.slice(0, 1)],
    ["web", join(home, ".aionui-web", "aionui-backend.db"), backendColumns, BACKEND_KEYS],
  ];
  for (const [store, path, columns, keys] of databases) {
    new CorpusDatabase(path, columns).fill(heldIn(chats, store), keys).close();
  }
}
