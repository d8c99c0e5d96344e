// What a run of many conversations does once, and what becomes of it when its output or another command gets in the way.
import { once } from "node:events";
import { existsSync, mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { expect } from "vitest";
import { BRIDGE } from "../../support/agent-process.ts";
import { installAionUi } from "../../support/aionui-schemas.ts";
import { AionUiDatabase } from "../../support/aionui-store.ts";
import { aionUiChats, backupsOf, INTO_AIONUI, succeed } from "../../support/apps.ts";
import { CURRENT_CODEX } from "../../support/codex-versions.ts";
import { test } from "../../support/fixture.ts";

const ALL = ["migrate", "--all", ...INTO_AIONUI];

/** Each in a folder of its own. */
function seedMany(world, amount) {
  installAionUi(world, "2.1");
  return Array.from({ length: amount }, (_, index) => {
    const cwd = join(world.root, `project-${index}`);
    mkdirSync(cwd);
    return world.store(world.fabricate([`Audit ledger ${index * 7919}`], { cwd }).rows, { cwd });
  });
}

/** In `script`, "$@" is the command. */
function inShell(world, script, args) {
  const options = { env: world.env, extendEnv: false, reject: false };
  return execa("bash", ["-o", "pipefail", "-c", script, "-", process.execPath, BRIDGE, ...args], options);
}

test("that AionUi is running is said once", async ({ world }) => {
  seedMany(world, 21);
  const running = new AionUiDatabase(world.databasePath);
  const { all, exitCode } = await world.cli(ALL, { all: true });
  running.close();
  expect([exitCode, all.match(/AionUi is still running/g).length]).toEqual([1, 1]);
  expect(world.rollouts()).toHaveLength(21);
});

test("twelve folders need no more starts of Codex than one, and a repeat needs none", async ({ world }) => {
  seedMany(world, 12);
  const log = join(world.root, "starts");
  const script = `#!/bin/sh\necho "$1" >> ${log}\nexec ${process.execPath} ${CURRENT_CODEX} "$@"\n`;
  world.env.CODEX_PATH = world.file("codex", script);
  const starts = () => readFileSync(log, "utf8").match(/app-server/g).length;
  await succeed(world, ...ALL);
  expect([aionUiChats(world).length, starts(), backupsOf(world).length]).toEqual([12, 2, 1]);
  await succeed(world, ...ALL);
  expect([aionUiChats(world).length, starts(), backupsOf(world).length]).toEqual([12, 2, 1]);
});

test("a reader that closes its pipe does not stop a batch", async ({ world }) => {
  seedMany(world, 5);
  const { exitCode } = await inShell(world, '"$@" 2>&1 | head -1', ALL);
  expect([exitCode, aionUiChats(world).length]).toEqual([0, 5]);
});

test.skipIf(!existsSync("/dev/full")).for(["show", "show --json", "status", "explain", "migrate"])(
  "%s fails if its output cannot be written",
  async (command, { world }) => {
    const { exitCode, stderr } = await inShell(world, '"$@" > /dev/full', [
      ...command.split(" "),
      ...seedMany(world, 1),
    ]);
    expect([exitCode, stderr]).toEqual([1, expect.stringContaining("no space left")]);
  },
);

test("show fails if only the start of its output fits", async ({ world }) => {
  const { id } = world.seed([`Read this: ${"word ".repeat(600_000)}`]);
  await succeed(world, "status");
  const script = `trap "" XFSZ; ulimit -f 2500; "$@" > ${join(world.root, "shown")}`;
  const { exitCode, stderr } = await inShell(world, script, ["show", id]);
  expect([exitCode, stderr]).toEqual([1, expect.stringContaining("too large")]);
});

test("two runs at once leave one chat for each conversation", async ({ world }) => {
  seedMany(world, 4);
  await Promise.all([succeed(world, ...ALL), succeed(world, ...ALL)]);
  expect([aionUiChats(world).length, world.rollouts().length, backupsOf(world).length]).toEqual([4, 8, 1]);
});

test("a conversation that is undone while its batch goes on is not added", async ({ world }) => {
  seedMany(world, 60);
  await succeed(world, "status");
  const run = world.cli(ALL);
  const [firstLine] = await once(run.stdout, "data");
  const [undone] = /c0ffee\d+-aionui/.exec(firstLine);
  await succeed(world, "undo", undone);
  await run;
  const { conversations } = await succeed(world, "status");
  expect(conversations.filter(({ apps }) => apps.length === 0)).toMatchObject([{ conversationId: undone }]);
  expect(aionUiChats(world)).toHaveLength(59);
});
