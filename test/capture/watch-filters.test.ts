import { posix, win32 } from "node:path";
import { describe, expect, test } from "vitest";
import { oldFolderFilter, unwantedFilter } from "../../src/capture/watch-filters.ts";

describe.for([
  ["Linux", posix, "/home/me", "/home/me"],
  ["macOS", posix, "/Users/me/Library/Application Support", "/Users/me/Library/Application Support"],
  ["Windows", win32, "C:\\Users\\me", "C:/Users/me"],
  ["a Windows share", win32, "\\\\server\\share\\me", "//server/share/me"],
])("on %s", ([, { join }, home, asChokidarHasIt]) => {
  const passes = (filter, paths) => paths.filter((path) => !filter(`${asChokidarHasIt}/${path}`));

  test("only a host's own files are watched", () => {
    const wanted = [["aionui"], ["aionui", "aionui.db"], ["logs"], ["logs", "*"]].map((parts) => join(home, ...parts));
    const paths = ["aionui", "aionui/aionui.db", "aionui/cache.db", "logs", "logs/one.log", "other"];
    expect(passes(unwantedFilter(wanted), paths)).toEqual(["aionui", "aionui/aionui.db", "logs", "logs/one.log"]);
  });

  test("only recent days and the archive are watched", () => {
    const filter = oldFolderFilter(join(home, "sessions"), () => [join(home, "sessions", "2026", "03", "01")]);
    const watched = ["sessions", "sessions/2026", "sessions/2026/03/01/a.jsonl", "archived_sessions/b.jsonl"];
    expect(passes(filter, [...watched, "sessions/2025", "sessions/2026/03/011"])).toEqual(watched);
  });
});
