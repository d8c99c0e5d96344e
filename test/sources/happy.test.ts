import { mkdirSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { importPath } from "../../src/operations/import-path.ts";
import { lookAtAllConversations } from "../../src/operations/look-at-catalog.ts";
import { happyLogFolder } from "../../src/sources/happy/host.ts";
import { readLog } from "../../src/sources/happy/read-log.ts";
import { HappyLog, TITLE_REQUEST } from "../support/happy-log.ts";
import { servicesFor } from "../support/local-catalog.ts";
import { RolloutBuilder } from "../support/rollout-builder.ts";
import { scratchFolder } from "../support/scratch.ts";

/** Five turns in two sessions, with nothing in their text to tell them by. The fourth is aborted. */
function stage({ logsFolder = true } = {}) {
  const services = servicesFor();
  const { codexHome, machine } = services.places;
  const first = new RolloutBuilder().turn(`hi${TITLE_REQUEST}`, "Hello.").turn("ok", "Done.");
  const second = new RolloutBuilder()
    .turn("ok", "Done.")
    .prompt("ok")
    .event({ type: "turn_aborted" })
    .turn("ok", "Done.");
  const named = ({ id, cwd }) => ({ id, cwd: logsFolder ? cwd : undefined });
  const log = new HappyLog().start(`hi${TITLE_REQUEST}`, named(first)).title("Greetings").answer("Hello.");
  log
    .carryOn("ok")
    .answer("Done.")
    .start("ok", named(second))
    .answer("Done.")
    .carryOn("ok")
    .carryOn("ok")
    .answer("Done.");
  const paths = [first, second].map((builder) => builder.write(codexHome));
  const status = async () => lookAtAllConversations(services.catalog, {});
  return { services, log, first, second, paths, status, happyHome: join(machine.home, ".happy") };
}

test.for([
  ["as Happy wrote it", (text) => text],
  ["with a byte-order mark and CRLF", (text) => `\uFEFF${text.replaceAll("\n", "\r\n")}`],
  ["cut in its last line", (text) => text.slice(0, -9)],
])("a log %s gives the chain that it names, beside a look-alike", async ([, edit]) => {
  const { services, log, first, second, status, happyHome } = stage();
  new RolloutBuilder().turn("ok", "Done.").turn("ok", "Done.").write(services.places.codexHome);
  log.write(happyHome, edit);
  expect(await status()).toMatchObject({
    problems: [],
    conversations: [
      {
        source: "happy",
        title: "Greetings",
        cwd: first.cwd,
        confidence: 1,
        turns: { total: 5 },
        expectedFidelity: "stitched",
        sessions: [
          { id: first.id, turns: 2 },
          { id: second.id, turns: 3 },
        ],
      },
    ],
  });
});

test("a named session that is gone is not replaced by its twin", async () => {
  const { services, log, first, second, paths, status, happyHome } = stage();
  log.write(happyHome);
  rmSync(paths[0]);
  new RolloutBuilder({ time: first.time })
    .turn(`hi${TITLE_REQUEST}`, "Hello.")
    .turn("ok", "Done.")
    .write(services.places.codexHome);
  expect((await status()).conversations).toMatchObject([
    { sessions: [{ id: second.id }], expectedFidelity: "partial" },
  ]);
});

test("a Codex that logs no folder leaves the workspace to the rollout", async () => {
  const { log, first, status, happyHome } = stage({ logsFolder: false });
  log.write(happyHome);
  expect((await status()).conversations).toMatchObject([{ cwd: first.cwd, turns: { total: 5 } }]);
});

test("other agents' logs, logs with no turn, links and other files are passed over", async () => {
  const { log, status, happyHome } = stage();
  new HappyLog({ pid: 1, agent: "claude" }).start("hi").write(happyHome);
  new HappyLog({ pid: 2 }).write(happyHome);
  const text = log.lines.join("\n");
  for (const name of ["access.key", `logs/${log.name}-daemon.log`, "logs/notes.txt"])
    writeFileSync(join(happyHome, name), text);
  symlinkSync(join(happyHome, "access.key"), join(happyHome, "logs", `${log.name}.log`));
  mkdirSync(join(happyHome, "logs", `${log.name}1.log`));
  expect(await status()).toMatchObject({ conversations: [], problems: [] });
});

test.for(["", "logs", "log"])("a folder elsewhere is imported by its path, and the part %j under it", async (part) => {
  const { services, log, status } = stage();
  const elsewhere = scratchFolder();
  const path = log.write(elsewhere);
  const { conversationIds } = await importPath(services, part === "log" ? path : join(elsewhere, part));
  expect((await status()).conversations).toMatchObject([{ conversationId: conversationIds[0], source: "happy" }]);
});

test("a start that failed reached no session, a cut prompt is still a turn, and times pass midnight", () => {
  const time = new Date(2026, 0, 15, 23, 59).getTime();
  const session = new RolloutBuilder();
  const log = new HappyLog({ time }).start("first").start("second", session);
  log.time += 120_000;
  log.add('[CodexMCP] Continuing Codex session: {"sessionId":"');
  const problems = [];
  expect(readLog(log.write(scratchFolder()), problems).turns).toMatchObject([
    { text: "first", sessionId: null, time },
    { text: "second", sessionId: session.id },
    { sessionId: session.id, time: time + 120_000 },
  ]);
  expect(problems).toMatchObject([{ message: expect.stringContaining("1 prompt") }]);
});

test("the hour after midnight, which Happy writes as 24, adds one day and no more", () => {
  const time = new Date(2026, 0, 15, 23, 59).getTime();
  const log = new HappyLog({ time });
  const times = [0, 6, 30, 70].map((minutes) => time + minutes * 60_000);
  for (const each of times) Object.assign(log, { time: each }).start("again", new RolloutBuilder());
  log.lines = log.lines.map((line) => line.replace(/^\[00:/, "[24:"));
  expect(readLog(log.write(scratchFolder()), []).turns.map((turn) => turn.time)).toEqual(times);
});

test.for([
  [{ platform: "linux", home: "/home/mei", env: {} }, "/home/mei/.happy/logs"],
  [{ platform: "darwin", home: "/Users/mei", env: { HAPPY_HOME_DIR: "~/.happy-dev" } }, "/Users/mei/.happy-dev/logs"],
  [{ platform: "win32", home: "C:\\Users\\mei", env: {} }, "C:\\Users\\mei\\.happy\\logs"],
])("the logs of %j are in %s", ([machine, folder]) => {
  expect(happyLogFolder(machine)).toBe(folder);
});
