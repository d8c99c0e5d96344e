// `--yes`, and the commands that a batch or a status prints.
import { existsSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { denying } from "../../support/acts.ts";
import {
  addAmbiguousChat,
  addChat,
  addMissingChat,
  ageHome,
  makeFolder,
  temporaryFolder,
} from "../../support/aged-home.ts";
import { installAionUi } from "../../support/aionui-schemas.ts";
import { aionUiChats, canWriteIn, INTO_AIONUI, memoryIn, sayInAionUi, statusOf, succeed } from "../../support/apps.ts";
import { test } from "../../support/fixture.ts";

function namesIn(chats) {
  return chats.map(({ name }) => name.replace("✓ ", "")).toSorted();
}

/** The words of each command that follows `lead`. */
function commandsIn(text, lead) {
  return [...text.matchAll(new RegExp(`${lead} codex-bridge (.*)`, "g"))].map(([, words]) => words.split(" "));
}

test("with no terminal, migrate alone is a usage error that names --yes", async ({ world }) => {
  expect(await world.cli(["migrate"])).toMatchObject({ exitCode: 2, stderr: expect.stringContaining("--yes") });
});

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

test("a temporary folder is made again without a question, each time, and another machine's is made here", async ({
  world,
}) => {
  installAionUi(world, "2.1");
  const own = addChat(world, "Scratch", { cwd: temporaryFolder(world, 1) });
  expect([(await statusOf(world, own.id)).status, existsSync(own.cwd)]).toEqual(["ready_for_migration", false]);
  const { sessionId } = await succeed(world, "migrate", own.id, ...INTO_AIONUI);
  rmSync(own.cwd, { recursive: true });
  expect((await statusOf(world, own.id)).apps[0].state).toBe("behind");
  expect((await succeed(world, "migrate", "--all", ...INTO_AIONUI)).migrated[0].sessionId).toBe(sessionId);
  expect(await canWriteIn(world, "aionui", own.cwd)).toBe(true);

  const foreign = addChat(world, "Foreign", { cwd: "/Users/mei/.aionui/codex-temp-1760000000002" });
  await succeed(world, "migrate", foreign.id, ...INTO_AIONUI);
  const { extra, mode } = aionUiChats(world)[1];
  expect([extra.workspace.startsWith(world.bridgeHome), readdirSync(extra.workspace), mode]).toEqual([
    true,
    [],
    "auto",
  ]);
  expect((await statusOf(world, foreign.id)).apps[0].state).toBe("current");
});

test.for(["--cwd", "--map", "restoring it"])(
  "a chat in a stand-in gets its mode back with its folder, by %s",
  async (way, { world }) => {
    installAionUi(world, "2.1");
    const chat = addChat(world, "Moved", { cwd: join(world.home, "old") });
    await succeed(world, "migrate", "--yes", ...INTO_AIONUI);
    expect(await canWriteIn(world, "aionui", aionUiChats(world)[0].extra.workspace)).toBe(false);

    const folder = makeFolder(way === "restoring it" ? chat.cwd : join(world.home, "new"));
    const words = { "--cwd": [chat.id, way, folder], "--map": ["--all", way, `${chat.cwd}=${folder}`] }[way] ?? [
      "--yes",
    ];
    await succeed(world, "migrate", ...words, ...INTO_AIONUI);
    expect(aionUiChats(world)).toMatchObject([{ extra: { workspace: folder } }]);
    expect(await canWriteIn(world, "aionui", folder)).toBe(true);
    expect((await memoryIn(world, "aionui")).slice(0, 2)).toEqual(chat.prompts);
    expect((await statusOf(world, chat.id)).apps[0].state).toBe("current");
  },
);

test("a chat that was narrowed before its folder went is not widened by way of a stand-in", async ({ world }) => {
  installAionUi(world, "2.1");
  const chat = addChat(world, "Narrowed", { cwd: makeFolder(world.home, "old") });
  await succeed(world, "migrate", "--yes", ...INTO_AIONUI);
  await sayInAionUi(world, "Carefully now", { chat: { ...aionUiChats(world)[0], mode: "read-only" } });
  rmSync(chat.cwd, { recursive: true });
  await succeed(world, "migrate", "--yes", ...INTO_AIONUI);
  await sayInAionUi(world, "In the stand-in");
  const folder = makeFolder(world.home, "new");
  await succeed(world, "migrate", chat.id, "--cwd", folder, ...INTO_AIONUI);
  expect(await canWriteIn(world, "aionui", folder)).toBe(false);
});

test("--yes gives up no limit on reading, and moves no chat to another app", async ({ world }) => {
  installAionUi(world, "2.1");
  const secret = join(world.home, "secret");
  const entries = [
    { path: { type: "special", value: { kind: "root" } }, access: "read" },
    { path: { type: "path", path: secret }, access: "none" },
  ];
  const chat = addChat(world, "Guarded", {
    cwd: join(world.home, "gone"),
    approval: "untrusted",
    fileSystem: { kind: "restricted", entries },
  });
  const limited = await world.cli(["migrate", "--yes", ...INTO_AIONUI]);
  expect(limited).toMatchObject({ exitCode: 1, stdout: expect.stringContaining("cannot keep a limit") });

  world.configure(denying(secret));
  const denied = await world.cli(["migrate", "--yes", ...INTO_AIONUI]);
  expect([denied.exitCode, aionUiChats(world), (await statusOf(world, chat.id)).apps]).toEqual([1, [], []]);
  expect((await world.cli(commandsIn(denied.stdout, "run:")[0])).exitCode).toBe(0);
  expect((await statusOf(world, chat.id)).apps).toMatchObject([{ app: "codex" }]);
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
