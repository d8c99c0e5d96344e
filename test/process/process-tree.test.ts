import { execFileSync, spawn } from "node:child_process";
import { text } from "node:stream/consumers";
import { expect, test } from "vitest";
import {
  endFamily,
  familyOf,
  isRunning,
  parseProcessTable,
  processTableCommand,
} from "../../src/process/process-tree.ts";

test("a family holds descendants in other groups, and orphans in its own", () => {
  const table = parseProcessTable("  10 1 10\n  11 10 10\n  12 11 12\n  13 1 12\n  20 1 20\n");
  expect(familyOf([10], table)).toEqual([10, 11, 12, 13]);
  expect(familyOf([10], table, "descent")).toEqual([10, 11, 12]);
});

test("the ps command for macOS prints what the parser reads", () => {
  const table = parseProcessTable(execFileSync(...processTableCommand("darwin"), { encoding: "utf8" }));
  expect(table).toContainEqual(expect.objectContaining({ pid: process.pid, parent: process.ppid }));
});

test("a Windows table has CRLF and no groups", () => {
  expect(processTableCommand("win32")[0]).toBe("powershell.exe");
  expect(familyOf([40], parseProcessTable("4 0 0\r\n40 4 0\r\n44 40 0\r\n"))).toEqual([40, 44]);
});

test.runIf(process.platform === "linux")(
  "a process that is started in a group of its own on the way out is ended too",
  async () => {
    const child = spawn("bash", ["-c", "read; set -m; sleep 30 > /dev/null & echo $!"], { detached: true });
    const printed = text(child.stdout);
    await endFamily(child.pid, () => child.stdin.end(), 5000);
    expect(isRunning(Number(await printed))).toBe(false);
  },
);
