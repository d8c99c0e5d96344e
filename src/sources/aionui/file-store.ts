import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import * as z from "zod";
import { fieldsOf } from "../../rpc/message.ts";
import type { Problem } from "../../shared/conversation.ts";
import type { OriginContents } from "../origin.ts";
import { storedTime, toConversation } from "./conversation.ts";
import { TurnBuilder } from "./messages.ts";

export const CHAT_LIST = "aionui-chat.txt";
export const RELOCATION_FILE = ".aionui-env";

const chatList = z.object({ "chat.history": z.array(z.unknown()).default([]) });
const relocation = z.object({ "aionui.dir": z.object({ cacheDir: z.string().min(1) }) });
// AionUi writes `{}` where it found an empty or broken file.
const messageList = z.union([z.array(z.unknown()), z.strictObject({}).transform(() => [])]);

function readEncoded<Value>(path: string, schema: z.ZodType<Value>): Value {
  const encoded = readFileSync(path, "latin1");
  try {
    return schema.parse(JSON.parse(decodeURIComponent(Buffer.from(encoded, "base64").toString()) || "{}"));
  } catch {
    throw new Error("It is not in AionUi's encoding, or it is cut short.");
  }
}

export function historyFolderOf(chatListPath: string): string {
  return join(dirname(chatListPath), "aionui-chat-history");
}

export function namesIn(folder: string): string[] {
  try {
    return readdirSync(folder).sort();
  } catch {
    return [];
  }
}

/** The folder that the user moved AionUi's file store to. */
export function relocatedFolder(configFolder: string): string | undefined {
  try {
    return readEncoded(join(configFolder, RELOCATION_FILE), relocation)["aionui.dir"].cacheDir;
  } catch {
    return undefined;
  }
}

function readMessages(historyFolder: string, id: string, problems: Problem[]): unknown[] {
  const backupFolder = join(historyFolder, "backup");
  const backups = namesIn(backupFolder).filter((name) => name.startsWith(`${id}_`));
  const paths = [join(historyFolder, `${id}.txt`), ...backups.reverse().map((name) => join(backupFolder, name))];
  for (const path of paths.filter((candidate) => existsSync(candidate))) {
    try {
      const messages = readEncoded(path, messageList);
      if (messages.length > 0) return messages;
    } catch (error) {
      problems.push({ path, message: (error as Error).message });
    }
  }
  return [];
}

/** Reads the store of AionUi 1.3 and earlier, given its list of conversations. */
export function readFileStore(path: string): OriginContents {
  const contents: OriginContents = { found: [], problems: [] };
  for (const entry of readEncoded(path, chatList)["chat.history"]) {
    const { id, type, name, extra, createTime, modifyTime } = fieldsOf(entry);
    // The id becomes a file name.
    if (type !== "codex" || typeof id !== "string" || !/^[\w-]+$/.test(id)) continue;
    const builder = new TurnBuilder();
    for (const message of readMessages(historyFolderOf(path), id, contents.problems).map(fieldsOf)) {
      const time = storedTime.parse(message.createdAt);
      builder.add({ type: message.type, position: message.position, content: message.content, time });
    }
    const conversation = toConversation({ id, name, extra, createdAt: createTime, updatedAt: modifyTime }, builder);
    if (conversation) contents.found.push({ conversation, path });
  }
  return contents;
}
