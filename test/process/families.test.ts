import { spawn } from "node:child_process";
import { text } from "node:stream/consumers";
import { expect, test } from "vitest";
import { listCommandLines } from "../../src/process/command-lines.ts";
import { endProcessFamily } from "../../src/process/end-family.ts";
import { collectProcessFamily, isProcessRunning, listProcesses } from "../../src/process/process-table.ts";
import { realSystem } from "../../src/process/system.ts";
import { withDescendants } from "../../src/process/windows-family.ts";
import { requireProc } from "../support/processes.ts";
import { scriptedSystem } from "../support/scripted-system.ts";

const MAC_PROCESSES = [
  { pid: 10, parent: 1, group: 10 },
  { pid: 11, parent: 10, group: 10 },
  { pid: 12, parent: 11, group: 12, ignores: "SIGTERM" },
  { pid: 13, parent: 1, group: 12 },
  { pid: 20, parent: 1, group: 20 },
];

const WINDOWS_PROCESSES = [
  { pid: 40, parent: 4, createdAt: 5000 },
  { pid: 44, parent: 40, createdAt: 5200 },
  { pid: 48, parent: 44, createdAt: 9000 },
  // Its parent had the id 40 long before.
  { pid: 52, parent: 40, createdAt: 1000 },
];

function end(system, root, closeInput) {
  return endProcessFamily(system, { root, closeInput, graceMs: 0, runsCommands: true });
}

test("a family holds descendants in other groups, and orphans in its own", async () => {
  const table = await listProcesses(scriptedSystem("darwin", MAC_PROCESSES));
  expect(collectProcessFamily([10], table)).toEqual([10, 11, 12, 13]);
  expect(collectProcessFamily([10], table, "descent")).toEqual([10, 11, 12]);
});

test("this machine's own table holds this process", async (context) => {
  if (process.platform === "linux") requireProc(context);
  const self = { pid: process.pid, parent: process.ppid };
  expect(await listProcesses(realSystem())).toContainEqual(expect.objectContaining(self));
});

test("on macOS, what outlives its parent or ignores TERM is ended, and nothing else", async () => {
  const system = scriptedSystem("darwin", MAC_PROCESSES);
  await end(system, { pid: 10 }, () => system.live.delete(10));
  expect([...system.live.keys()]).toEqual([20]);
});

test("on Windows, a command that outlives Codex and codex-acp is ended, and an older process is not", async () => {
  const system = scriptedSystem("win32", WINDOWS_PROCESSES);
  await end(system, { pid: 40, createdAt: 5010 }, () => [40, 44].map((pid) => system.live.delete(pid)));
  expect([...system.live.keys()]).toEqual([52]);
});

test("on Windows, a stranger that has got a member's id is spared, with its children", () => {
  const strangers = [
    { pid: 44, parent: 4, createdAt: 20_000 },
    { pid: 60, parent: 44, createdAt: 21_000 },
  ];
  const family = withDescendants(WINDOWS_PROCESSES.slice(0, 3), strangers);
  expect(family.map(({ pid }) => pid)).toEqual([40, 48]);
});

test.for(["darwin", "win32"])("on %s, a child is ended even if no helper program runs", async (platform) => {
  const system = scriptedSystem(platform, [{ pid: 10 }]);
  for (const name of Object.keys(system.helpers)) delete system.helpers[name];
  await end(system, { pid: 10 }, () => {});
  expect(system.live.size).toBe(0);
});

test.for(["darwin", "win32"])(
  "on %s, an empty list of programs is a failure, and not proof that none runs",
  (platform) => expect(listCommandLines(scriptedSystem(platform))).rejects.toThrow("does not list"),
);

test("a helper program that hangs is given up, and one that exits with 1 is heard", async () => {
  const { run } = realSystem();
  await expect(run(process.execPath, ["-e", "setInterval(() => {}, 1000)"], 100)).rejects.toThrow();
  expect(await run(process.execPath, ["-e", "process.stdout.write('some'); process.exitCode = 1"])).toBe("some");
});

test("on Linux, a process that is started in a group of its own on the way out is ended too", async (context) => {
  requireProc(context);
  const child = spawn("bash", ["-c", "read; set -m; sleep 30 > /dev/null & echo $!"], { detached: true });
  const printed = text(child.stdout);
  await endProcessFamily(realSystem(), {
    root: { pid: child.pid },
    closeInput: () => child.stdin.end(),
    graceMs: 5000,
  });
  expect(isProcessRunning(Number(await printed))).toBe(false);
});
