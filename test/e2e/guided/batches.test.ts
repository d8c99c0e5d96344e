// What a chat may do after `--yes` has answered for it. Its wording is tested in `test/cli/advice.test.ts`.
import { existsSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { denying } from "../../support/acts.ts";
import { addChat, makeFolder, temporaryFolder } from "../../support/aged-home.ts";
import { installAionUi } from "../../support/aionui-schemas.ts";
import { aionUiChats, canWriteIn, INTO_AIONUI, memoryIn, sayInAionUi, statusOf, succeed } from "../../support/apps.ts";
import { test } from "../../support/fixture.ts";
import { commandsIn } from "../../support/printed.ts";

test("with no terminal, migrate alone is a usage error that names --yes", async ({ world }) => {
  expect(await world.cli(["migrate"])).toMatchObject({ exitCode: 2, stderr: expect.stringContaining("--yes") });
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
