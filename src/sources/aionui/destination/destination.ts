// Writes to AionUi's database. That may be the user's only copy of their chats, so a backup comes first, and either all
// the changes are made or none.
import { refusal } from "../../../protocol/refusal.ts";
import { Statements } from "../../../store/sqlite.ts";
import type { Changes, Destination, WriteMeans, Written } from "../../app.ts";
import { whyUnsupported } from "../schema.ts";
import { whileAlone } from "./alone.ts";
import { backUp } from "./backup.ts";
import { ChatWriter } from "./chat.ts";
import { restore } from "./restore.ts";
import { Tables } from "./tables.ts";

function write(store: string, { put, remove }: Changes, { marker }: WriteMeans): Promise<Written> {
  return whileAlone(store, async (database) => {
    const sql = new Statements(database);
    const unsupported = whyUnsupported(sql, store);
    if (unsupported) throw refusal("unsupported", unsupported);
    const backup = await backUp(database);
    const writer = new ChatWriter(new Tables(sql), marker);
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
  requireClosed: (store) => whileAlone(store, async () => {}),
  write,
  restore,
};
