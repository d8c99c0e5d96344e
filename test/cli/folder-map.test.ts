import { expect, test } from "vitest";
import { applyFolderMoves, parseFolderMove } from "../../src/cli/folder-map.ts";

function moved(cwd, typed, machine = { platform: "linux", home: "/home/ann" }) {
  return applyFolderMoves(cwd, [parseFolderMove(typed, machine)], machine);
}

test.for([
  ["/old/shop", "/old=/new", "/new/shop"],
  ["/old", "/old/=/new/", "/new"],
  ["/old/shop/", " /old = /new ", "/new/shop"],
  ["/older/shop", "/old=/new", undefined],
  ["/home/ann/a/Shop", "~/a=~/b", "/home/ann/b/Shop"],
  ["/year=2025/shop", "/year=2025=/new", "/new/shop"],
  ["/old/shop", "/old=/year=2026", "/year=2026/shop"],
  ["D:\\Code\\My Shop", "d:/code=/new", "/new/My Shop"],
  ["/mnt/d/code/Shop", "D:\\code=/new", "/new/Shop"],
  ["/private/tmp/x/shop", "/tmp/x=/new", "/new/shop"],
  ["/cafe\u0301/shop", "/caf\u00e9=/new", "/new/shop"],
])("%s under %s is at %s", ([cwd, typed, expected]) => {
  expect(moved(cwd, typed)).toBe(expected);
});

test.for([
  ["darwin", "/Users/ann", "/home/ann/Shop", "/home/ann=~", "/Users/ann/Shop"],
  ["win32", "C:\\Users\\ann", "/home/ann/Shop", "/home/ann=~\\Code", "C:\\Users\\ann\\Code\\Shop"],
  ["win32", "C:\\Users\\ann", "c:\\users\\ann\\a\\Shop", "~/a=D:/b", "D:\\b\\Shop"],
])("on %s with the home %s, %s under %s is at %s", ([platform, home, cwd, typed, expected]) => {
  expect(moved(cwd, typed, { platform, home })).toBe(expected);
});

test.for([
  ["/old", /OLD=NEW/],
  ["=/new", /OLD=NEW/],
  ["/old=", /OLD=NEW/],
  ["/a=/b=/c", /more than one/],
])("%s is refused", ([typed, why]) => {
  expect(() => moved("/old", typed)).toThrow(why);
});
