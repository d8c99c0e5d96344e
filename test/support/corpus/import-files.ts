import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";

const jsonLines = (records, separator) => records.map((record) => JSON.stringify(record) + separator).join("");

const FORMATS = {
  "array.json": (records) => JSON.stringify(records, null, 2),
  "lines.jsonl": (records) => jsonLines(records, "\n"),
  "windows.jsonl": (records) => `\uFEFF${jsonLines(records, "\r\n\r\n")}`,
};

/** A chat's `imported.clock` turns a true time into what its host exported. */
function toImported({ id, cwd, rows, imported: { clock, model } }) {
  const messages = rows
    .filter(({ type }) => type === "text")
    .map(({ position, content, time }) => ({
      role: position === "right" ? "user" : "assistant",
      text: content.content,
      time: clock(time),
    }));
  return { id, cwd, model, messages };
}

/** Deals the imported chats over one file of each format, and returns the paths. */
export function writeImportFiles({ home, chats }) {
  const folder = join(home, "exports");
  mkdirSync(folder, { recursive: true });
  const records = chats.filter((chat) => chat.imported).map(toImported);
  return Object.entries(FORMATS).map(([name, format], hand, formats) => {
    const path = join(folder, name);
    writeFileSync(path, format(records.filter((_, index) => index % formats.length === hand)));
    return path;
  });
}
