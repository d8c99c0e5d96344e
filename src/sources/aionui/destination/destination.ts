// Writes to AionUi's database. That may be the user's only copy of their chats, so a backup comes first, and either all
// the changes are made or none.
import { refusal } from "../../../protocol/refusal.ts";
import { Statements } from "../../../store/sqlite.ts";
import type { AppStoreChanges, AppWriteDependencies, AppWriteResult, Destination } from "../../app.ts";
import { findWhyUnsupported } from "../schema.ts";
import { backUpDatabase } from "./backup.ts";
import { ChatWriter } from "./chat.ts";
import { withExclusiveDatabase } from "./exclusive-access.ts";
import { restoreAionUiBackup } from "./restore.ts";
import { AionUiTables } from "./tables.ts";

function writeAionUiChanges(
  store: string,
  { put, remove }: AppStoreChanges,
  { marker }: AppWriteDependencies,
): Promise<AppWriteResult> {
  return withExclusiveDatabase(store, async (database) => {
    const sql = new Statements(database);
    const unsupported = findWhyUnsupported(sql, store);
    if (unsupported) throw refusal("unsupported", unsupported);
    const backup = await backUpDatabase(database);
    const writer = new ChatWriter(new AionUiTables(sql), marker);
    const added = new Map<string, string>();
    database.pragma("synchronous = FULL");
    // Closing the database rolls back what has not been committed.
    database.exec("BEGIN");
    for (const chatId of remove) writer.remove(chatId);
    for (const chat of put) {
      const chatId = writer.put(chat, await chat.readText());
      if (chatId !== chat.chatId) added.set(chat.conversationId, chatId);
    }
    database.exec("COMMIT");
    return { backup, added, failures: new Map() };
  });
}

export const destination: Destination = {
  requireClosed: (store) => withExclusiveDatabase(store, async () => {}),
  write: writeAionUiChanges,
  restore: restoreAionUiBackup,
};
