import { closeSync, openSync, readSync, statSync } from "node:fs";
import { basename } from "node:path";
import type { AionUiPlaces, Source, SourceKind } from "../shared/places.ts";
import { CHAT_LIST } from "./aionui/file-store.ts";
import { aionUiOrigin, placesInFolder } from "./aionui/stores.ts";
import { neutralOrigin } from "./import/file.ts";
import type { Origin } from "./origin.ts";

const SQLITE_MAGIC = "SQLite format 3\0";

/** What a path that the user imports holds. Throws if it cannot be read. */
export function kindOfSource(path: string): SourceKind {
  const stats = statSync(path);
  if (stats.isDirectory()) return "aionui-folder";
  if (!stats.isFile()) throw new Error("It is not a regular file, so it could not be read again later.");
  const magic = Buffer.alloc(SQLITE_MAGIC.length);
  const file = openSync(path, "r");
  readSync(file, magic);
  closeSync(file);
  return magic.toString("latin1") === SQLITE_MAGIC || basename(path) === CHAT_LIST ? "aionui-store" : "neutral";
}

export function originsOf(sources: Source[], standardPlaces: AionUiPlaces[], scratchFolder: string): Origin[] {
  const pathsOf = (kind: SourceKind): string[] =>
    sources.filter((source) => source.kind === kind).map(({ path }) => path);
  const places = [...standardPlaces, ...pathsOf("aionui-folder").map(placesInFolder)];
  return [aionUiOrigin(places, pathsOf("aionui-store"), scratchFolder), ...pathsOf("neutral").map(neutralOrigin)];
}
