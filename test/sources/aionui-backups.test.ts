import { copyFileSync, readFileSync, writeFileSync } from "node:fs";
import { basename, dirname } from "node:path";
import { expect } from "vitest";
import { contentsOf } from "../support/aionui-schemas.ts";
import { AionUiDatabase, row } from "../support/aionui-store.ts";
import { aionUiChats, backupsOf, INTO_AIONUI, seedInAionUi, succeed } from "../support/apps.ts";
import { test } from "../support/in-process.ts";
import { checksumOf } from "../support/world.ts";

const ONE = "The vault code is PELICAN.";

async function migrated(world) {
  const { id } = seedInAionUi(world, "1.9", [ONE]);
  const before = contentsOf(world.databasePath);
  await succeed(world, "migrate", id, ...INTO_AIONUI);
  return { id, before, backup: backupsOf(world)[0] };
}

/** As after a crash: the newest chat is in the log alone. */
function leaveLogBehind({ databasePath }) {
  const files = [databasePath, `${databasePath}-wal`];
  const database = new AionUiDatabase(databasePath).add({ id: "newest", rows: [row.user("x".repeat(50_000), 1)] });
  const contents = files.map((path) => readFileSync(path));
  database.close();
  for (const [index, path] of files.entries()) writeFileSync(path, contents[index]);
}

test("a backup goes back in spite of a log that AionUi left behind, and that can be undone too", async ({ world }) => {
  const { before, backup } = await migrated(world);
  leaveLogBehind(world);
  const { stdout } = await world.cli(["undo", "--backup", basename(backup), "--json"], { cwd: dirname(backup) });
  const restored = JSON.parse(stdout);
  expect(restored).toMatchObject({ restored: backup, database: world.databasePath });
  expect([contentsOf(world.databasePath), contentsOf(backup)]).toEqual([before, before]);

  await succeed(world, "undo", "--backup", restored.backup);
  expect(contentsOf(world.databasePath).conversations.map(({ id }) => id)).toContain("newest");
  expect(aionUiChats(world)).toHaveLength(1);
});

test("a database that is broken is replaced, and kept as it was", async ({ world }) => {
  const { before, backup } = await migrated(world);
  writeFileSync(world.databasePath, "not a database ".repeat(500));
  const checksum = checksumOf(world.databasePath);
  const restored = await succeed(world, "undo", "--backup", backup);
  expect([contentsOf(world.databasePath), checksumOf(restored.backup)]).toEqual([before, checksum]);
  await succeed(world, "migrate", "--all", ...INTO_AIONUI);
  expect(aionUiChats(world)).toHaveLength(1);
});

test.for([
  ["is missing", (_, backup) => `${backup}0`, "There is no file"],
  ["is text", (world) => world.file("notes.txt", "Hello"), "not a backup"],
  ["is the database itself", (world) => world.databasePath, "database itself"],
  [
    "is cut short",
    (_, backup) => {
      writeFileSync(backup, readFileSync(backup).subarray(0, 9000));
      return backup;
    },
    "cannot be put back",
  ],
  [
    "is the bridge's own store",
    (world, backup) => {
      copyFileSync(`${world.bridgeHome}/bridge.db`, backup);
      return backup;
    },
    "not a database of AionUi",
  ],
])("a backup that %s is refused, and nothing changes", async ([, pathOf, cause], { world }) => {
  const { backup } = await migrated(world);
  const checksum = checksumOf(world.databasePath);
  const { exitCode, stderr } = await world.cli(["undo", "--backup", pathOf(world, backup)]);
  expect([exitCode, stderr]).toEqual([1, expect.stringContaining(cause)]);
  expect([checksumOf(world.databasePath), backupsOf(world)]).toEqual([checksum, [backup]]);
});
