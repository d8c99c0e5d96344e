// The files in AionUi's configuration folder, and their encoding.
import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fieldsOf } from "../../rpc/message.ts";

export const CHAT_LIST_FILE = "aionui-chat.txt";
export const RELOCATION_FILE = ".aionui-env";

export function decodeAionUiFile(encoded: string): unknown {
  return JSON.parse(decodeURIComponent(Buffer.from(encoded, "base64").toString()) || "{}");
}

export function historyFolderOf(chatListPath: string): string {
  return join(dirname(chatListPath), "aionui-chat-history");
}

export function tryListNames(folder: string): string[] {
  try {
    return readdirSync(folder).sort();
  } catch {
    return [];
  }
}

/**
 * Reads the folder that the user has moved AionUi's file store to, if any. The value is checked by hand and not with
 * zod, because finding the stores is part of a warm `status`, which must not load zod.
 */
export function readRelocatedFolder(configFolder: string): string | undefined {
  try {
    const settings = fieldsOf(decodeAionUiFile(readFileSync(join(configFolder, RELOCATION_FILE), "latin1")));
    const { cacheDir } = fieldsOf(settings["aionui.dir"]);
    return typeof cacheDir === "string" && cacheDir !== "" ? cacheDir : undefined;
  } catch {
    return undefined;
  }
}
