// `--yes`, and the commands that a batch or a status prints.
import { existsSync, mkdirSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { addAmbiguousChat, addChat, addMissingChat, ageHome, temporaryFolder } from "../support/aged-home.ts";
import { installAionUi } from "../support/aionui-schemas.ts";
import { aionUiChats, deleteInAionUi, INTO_AIONUI, statusOf, succeed } from "../support/apps.ts";
import { test } from "../support/in-process.ts";
import { commandsIn } from "../support/printed.ts";

const YES = ["migrate", "--yes", ...INTO_AIONUI];

function namesIn(chats) {
  return chats.map(({ name }) => name.replace("✓ ", "")).toSorted();
}

test("--yes brings back all but the ambiguous and the missing, and --recap then the missing", async ({ world }) => {
  const home = ageHome(world);
  const undecided = [...home.ambiguous, ...home.missing];
  const foreseen = await succeed(world, "migrate", "--yes", ...INTO_AIONUI, "--dry-run");
  expect([foreseen.migrated.length, aionUiChats(world), existsSync(home.temporary[0].cwd)]).toEqual([19, [], false]);

  const { migrated, skipped } = await succeed(world, "migrate", "--yes", ...INTO_AIONUI);
  expect(namesIn(aionUiChats(world))).toEqual(namesIn(home.all.filter((chat) => !undecided.includes(chat))));
  expect(migrated.map(({ turns }) => turns)).toEqual(foreseen.migrated.map(({ turns }) => turns));
  expect(skipped.map(({ conversationId }) => conversationId)).toEqual(
    expect.arrayContaining(undecided.map(({ id }) => id)),
  );
  const readOnly = aionUiChats(world).filter(({ mode }) => mode === "read-only");
  expect(namesIn(readOnly)).toEqual(namesIn([...home.readOnly, ...home.deleted, ...home.moved, ...home.asking]));

  await succeed(world, "migrate", "--yes", "--recap", ...INTO_AIONUI);
  expect(aionUiChats(world)).toHaveLength(21);
  expect((await statusOf(world, home.ambiguous[0].id)).status).toBe("ambiguous");
});

test("--yes writes to no app unless one is named, and refuses a named chat that needs a choice", async ({ world }) => {
  installAionUi(world, "2.1");
  const [sound, twins] = [addChat(world, "Sound"), addAmbiguousChat(world, "Twins")];
  expect((await succeed(world, "migrate", "--yes")).migrated).toMatchObject([{ conversationId: sound.id }]);
  expect([aionUiChats(world), (await statusOf(world, sound.id)).apps]).toEqual([[], []]);
  expect((await world.json("migrate", twins.id, "--yes")).error.data.reason).toBe("ambiguous");
  const mistyped = await world.cli(["migrate", "--yes", "--cwd", "nowhere"]);
  expect(mistyped).toMatchObject({ exitCode: 1, stderr: expect.stringContaining("There is no folder") });
});

test("a batch tells each cause once, with a command that works as printed and touches only those chats", async ({
  world,
}) => {
  const home = ageHome(world);
  const { stdout, exitCode } = await world.cli(["migrate", "--all", ...INTO_AIONUI]);
  expect([exitCode, stdout.match(/provider/g).length, stdout.match(/Refused:/g).length]).toEqual([1, 2, 4]);
  expect(stdout).toMatch(/1 chat is read-only, because that was the mode before:\n +“Careful”/);
  expect(stdout).not.toMatch(/rollout|stitch|native session|legacy runtime/i);
  for (const words of commandsIn(stdout, "Run:")) {
    const before = aionUiChats(world);
    expect((await world.cli(words)).exitCode, words.join(" ")).toBe(0);
    const named = home.all.filter(({ id }) => words.includes(id));
    expect(namesIn(aionUiChats(world).slice(before.length))).toEqual(namesIn(named));
    expect(aionUiChats(world).slice(0, before.length)).toEqual(before);
  }
  expect(aionUiChats(world)).toHaveLength(19);
  expect(aionUiChats(world).filter(({ mode }) => mode === "read-only")).toHaveLength(5);
});

test("the next step of a status works, and its counts agree with that status", async ({ world }) => {
  installAionUi(world, "2.1");
  world.store([], { name: "Never used" });
  const chats = [addChat(world, "Sound"), addChat(world, "Asking", { approval: "untrusted" })];
  const { stdout } = await world.cli(["status"]);
  expect(stdout).toContain("2 conversations: 2 ready");
  const next = await world.cli(commandsIn(stdout, "Next:")[0]);
  expect(next).toMatchObject({ exitCode: 0, stdout: expect.stringContaining("2 chats are back") });
  expect(namesIn(aionUiChats(world))).toEqual(namesIn(chats));
  expect((await world.cli(["migrate", "--all"])).stdout).not.toContain("missing");
});

test("the next step of each single chat works as printed", async ({ world }) => {
  const home = ageHome(world);
  for (const [{ id }] of [home.deleted, home.archived, home.otherProvider, home.damaged, home.missing.toReversed()]) {
    const [words] = commandsIn((await world.cli(["status", id])).stdout, "Next:");
    expect((await world.cli(words)).exitCode, words.join(" ")).toBe(0);
    expect((await statusOf(world, id)).status).toBe("migrated");
  }
});

test("a missing chat is told of --recap, and not of a command that it cannot send", async ({ world }) => {
  installAionUi(world, "2.1");
  const { stderr } = await world.cli(["migrate", addMissingChat(world, "Forgotten").id, ...INTO_AIONUI]);
  expect([stderr.includes("--recap"), stderr.includes("/recap")]).toEqual([true, false]);
});

test("explain says what tells candidates apart, and a number stays with the session that it was shown for", async ({
  world,
}) => {
  const { id, candidates } = addAmbiguousChat(world, "Twins", { twins: 3 });
  const { stdout } = await world.cli(["explain", id]);
  const shown = commandsIn(stdout, "If it is this one:").map((words) => words.at(-1));
  for (const { secret } of candidates) expect(stdout).toContain(secret);
  await succeed(world, "reject", id, "1");
  expect((await succeed(world, "confirm", id, "2")).nativeSessionId).toBe(shown[1]);
  expect((await world.cli(["explain", world.seedAmbiguous(["Say the same twice"]).id])).stdout).toContain(
    "Nothing in their text tells them apart",
  );
});

test("a stand-in that --mode has made writable is not called read-only, and is still named", async ({ world }) => {
  installAionUi(world, "2.1");
  for (const name of ["One", "Two"]) addChat(world, name, { cwd: join(world.home, "gone") });
  const { stdout } = await world.cli(["migrate", "--all", "--into", "aionui", "--mode", "agent-full-access"]);
  const advice = await world.cli(/Run: codex-bridge (.*)/.exec(stdout)[1].split(" "));
  expect(stdout).toContain("read-only without --mode");
  expect(advice.stdout).toContain("2 chats have lost the project folder");
});

test("a chat leaves its stand-in the second time that its folder comes back", async ({ world }) => {
  installAionUi(world, "2.1");
  const cwd = join(world.home, "project");
  addChat(world, "Drive", { cwd });
  const folders = [];
  for (const _ of [1, 2]) {
    rmSync(cwd, { recursive: true, force: true });
    await world.cli(YES);
    mkdirSync(cwd);
    await world.cli(YES);
    folders.push(aionUiChats(world)[0].extra.workspace);
  }
  expect(folders).toEqual([cwd, cwd]);
});

test("a chat that was in AionUi before its folder went leaves its stand-in when that is back", async ({ world }) => {
  installAionUi(world, "2.1");
  const cwd = join(world.home, "project");
  mkdirSync(cwd);
  addChat(world, "Drive", { cwd });
  await world.cli(YES);
  rmSync(cwd, { recursive: true });
  await world.cli(YES);
  mkdirSync(cwd);
  await world.cli(YES);
  expect(aionUiChats(world)[0].extra.workspace).toBe(cwd);
});

test("the advice for a deleted chat brings it back", async ({ world }) => {
  installAionUi(world, "2.1");
  addChat(world, "One");
  await world.cli(YES);
  deleteInAionUi(world, aionUiChats(world)[0].id);
  const advice = /To bring .* back: codex-bridge (.*)/.exec((await world.cli(YES)).stdout)[1];
  await world.cli(advice.split(" "));
  expect(aionUiChats(world)).toHaveLength(1);
});

test("a temporary workspace that is a dangling link is made elsewhere", async ({ world }) => {
  installAionUi(world, "2.1");
  const { cwd } = addChat(world, "Linked", { cwd: temporaryFolder(world, 1) });
  symlinkSync(join(world.root, "nowhere"), cwd);
  await world.cli(YES);
  expect(aionUiChats(world)).toHaveLength(1);
});
