import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { type Fields, fieldsOf } from "../../rpc/message.ts";
import type { HostChat, Problem } from "../../shared/conversation.ts";
import { readStampOfFiles } from "../../shared/file-stamp.ts";
import { shortHash } from "../../shared/ids.ts";
import type { HostStoreEntry, HostStoreReader } from "../host.ts";
import { decodeAionUiFile, historyFolderOf, tryListNames } from "./config-files.ts";
import { aionUiRowToChat, storedTimeSchema } from "./conversation.ts";
import { AionUiTurnBuilder } from "./messages.ts";

const chatListSchema = z.object({ "chat.history": z.array(z.unknown()).default([]) });
// AionUi writes `{}` where it found an empty or broken file.
const messageListSchema = z.union([z.array(z.unknown()), z.strictObject({}).transform(() => [])]);

function readEncodedFile<Value>(path: string, schema: z.ZodType<Value>): Value {
  const encoded = readFileSync(path, "latin1");
  try {
    return schema.parse(decodeAionUiFile(encoded));
  } catch {
    throw new Error("It is not in AionUi's encoding, or it is cut short.");
  }
}

/**
 * Reads the messages of the first file that holds any. `paths` are a chat's own file, then its backups, newest first.
 */
function readStoredMessages(paths: string[], problems: Problem[]): unknown[] {
  for (const path of paths.filter((candidate) => existsSync(candidate))) {
    try {
      const messages = readEncodedFile(path, messageListSchema);
      if (messages.length > 0) return messages;
    } catch (error) {
      problems.push({ path, message: (error as Error).message });
    }
  }
  return [];
}

function toFileStoreEntry(id: string, listed: Fields, paths: string[]): HostStoreEntry {
  const read = (problems: Problem[]): HostChat | undefined => {
    const builder = new AionUiTurnBuilder();
    for (const message of readStoredMessages(paths, problems).map(fieldsOf)) {
      const time = storedTimeSchema.parse(message.createdAt);
      builder.add({ type: message.type, position: message.position, content: message.content, time });
    }
    const { name, extra, createTime: createdAt, modifyTime: updatedAt } = listed;
    return aionUiRowToChat({ id, type: listed.type, name, extra, createdAt, updatedAt }, builder);
  };
  return { sourceId: id, fingerprint: shortHash(JSON.stringify(listed), 16) + readStampOfFiles(paths), read };
}

function readFileStoreEntries(chatListPath: string): HostStoreEntry[] {
  const folder = historyFolderOf(chatListPath);
  const backups = tryListNames(join(folder, "backup")).reverse();
  const listedChats = readEncodedFile(chatListPath, chatListSchema)["chat.history"].map(fieldsOf);
  return listedChats.flatMap((listed) => {
    const { id, type } = listed;
    // The id becomes a file name, so one with other characters could lead out of the folder.
    if (type !== "codex" || typeof id !== "string" || !/^[\w-]+$/.test(id)) return [];
    const ownBackups = backups.filter((name) => name.startsWith(`${id}_`)).map((name) => join(folder, "backup", name));
    return [toFileStoreEntry(id, listed, [join(folder, `${id}.txt`), ...ownBackups])];
  });
}

/** Opens the store of AionUi 1.3 and earlier. `path` is the file that lists its conversations. */
export function openFileStore(path: string): HostStoreReader {
  return { scan: () => ({ entries: readFileStoreEntries(path), isWhole: true }) };
}
