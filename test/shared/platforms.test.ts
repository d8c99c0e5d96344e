import { expect, test } from "vitest";
import { workspaceKey } from "../../src/shared/workspace-path.ts";
import { aionUi } from "../../src/sources/aionui/host.ts";
import { standardAionUiFolders } from "../../src/sources/aionui/stores.ts";

test.for([
  ["C:\\Users\\Me\\Shop\\", "\\\\?\\c:\\users\\me\\shop"],
  ["C:\\Users\\Me", "/mnt/c/users/me"],
  ["C:\\mnt\\e\\x", "/mnt/e/x"],
  ["\\\\wsl.localhost\\Ubuntu\\home\\me", "/home/me"],
  ["\\\\?\\UNC\\server\\Share", "\\\\server\\share"],
  ["/private/tmp/a", "/tmp/a/"],
  ["/home/me/caf\u00e9", "/home/me/cafe\u0301"],
])("%s is the same folder as %s", ([a, b]) => {
  expect(workspaceKey(a)).toBe(workspaceKey(b));
});

test.for([
  ["/home/me/Shop", "/home/me/shop"],
  ["/private/notes", "/notes"],
  ["/mnt/data/x", "D:\\ata\\x"],
])("%s is not the same folder as %s", ([a, b]) => {
  expect(workspaceKey(a)).not.toBe(workspaceKey(b));
});

test.for([
  ["darwin", "/Users/me", {}, "/Users/me/Library/Application Support/AionUi/aionui"],
  ["linux", "/home/me", { XDG_CONFIG_HOME: "/settings" }, "/settings/AionUi/aionui"],
  ["win32", "C:\\Users\\me", { APPDATA: "D:\\Roaming" }, "D:\\Roaming\\AionUi\\aionui"],
  ["win32", "C:\\Users\\me", {}, "C:\\Users\\me\\AppData\\Roaming\\AionUi\\aionui"],
])("AionUi's database is looked for at its place on %s", ([platform, home, env, folder]) => {
  expect(standardAionUiFolders({ platform, home, env }).databaseFolders).toContain(folder);
});

test("on macOS, AionUi's own folder is known through its link too", () => {
  const keys = ["/Users/me/.aionui/shop", "/Users/me/Library/Application Support/AionUi/aionui/shop"].map(workspaceKey);
  for (const key of keys) expect(aionUi.workspaceAliases(key)).toEqual(expect.arrayContaining(keys));
});
