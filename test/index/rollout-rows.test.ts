import { appendFileSync, readFileSync, rmSync, utimesSync, writeFileSync } from "node:fs";
import { zstdCompressSync } from "node:zlib";
import { expect, test } from "vitest";
import { IndexDatabase } from "../../src/index/database.ts";
import { readAnySession } from "../../src/index/native-sessions.ts";
import { importConversations } from "../../src/operations/import-conversations.ts";
import { servicesFor } from "../support/local-catalog.ts";
import { RolloutBuilder } from "../support/rollout-builder.ts";

function setUp(options) {
  const services = servicesFor();
  const builder = new RolloutBuilder(options).turn("first", "one").turn("second", "two".repeat(40_000));
  const path = builder.write(services.places.codexHome);
  utimesSync(path, 1000, 1000);
  const statusWith = (cwd = builder.cwd, text = "first") =>
    importConversations(services, { conversations: [{ id: "1", cwd, messages: [{ role: "user", text }] }] });
  const prompts = async (...conversation) => {
    await statusWith(...conversation);
    const db = await IndexDatabase.open(services.places);
    const session = await readAnySession({ ...services, db }, builder.id);
    db.close();
    return session?.turns.map((turn) => turn.prompts[0]) ?? [];
  };
  // A change that only a second reading of those bytes would show.
  const tamper = () => writeFileSync(path, readFileSync(path, "utf8").replaceAll("second", "SECOND"));
  return { builder, services, path, prompts, statusWith, tamper };
}

test("an unchanged file is not read again", async () => {
  const { path, prompts, tamper } = setUp();
  await prompts();
  tamper();
  utimesSync(path, 1000, 1000);
  expect(await prompts()).toEqual(["first", "second"]);
});

test("a grown file is read from where it ended", async () => {
  const { builder, path, prompts, tamper } = setUp();
  await prompts();
  tamper();
  builder.lines = [];
  appendFileSync(path, builder.turn("third", "three").text);
  expect(await prompts()).toEqual(["first", "second", "third"]);
});

test("a file that was rewritten is read anew, even if it is now longer", async () => {
  const { builder, path, prompts } = setUp();
  await prompts();
  writeFileSync(path, new RolloutBuilder({ id: builder.id }).turn("first", "uno".repeat(2000)).text);
  expect(await prompts()).toEqual(["first"]);
});

test("a rollout is read whole only once a conversation has found it", async () => {
  const { builder, services, statusWith } = setUp({ header: { source: "cli" } });
  const readAfter = async (...conversation) => {
    await statusWith(...conversation);
    const db = await IndexDatabase.open(services.places);
    const ids = db.sql.column("SELECT id FROM readings");
    db.close();
    return ids;
  };
  expect(await readAfter(undefined, "another prompt")).toEqual([]);
  expect(await readAfter()).toEqual([builder.id]);
});

test.for([
  ["unreadable", "x\n".repeat(1_000_000)],
  ["blank", "\n".repeat(50_000_000)],
])("a small compressed file of very many %s lines is refused by the limit", async ([, lines]) => {
  const { builder, path, statusWith } = setUp();
  writeFileSync(`${path}.zst`, zstdCompressSync(builder.text + lines));
  rmSync(path);
  expect((await statusWith()).problems).toEqual([
    { path: `${path}.zst`, message: expect.stringContaining("past the limit") },
  ]);
});
