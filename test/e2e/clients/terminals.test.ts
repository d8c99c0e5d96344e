import { expect } from "vitest";
import { choose } from "../../support/agent-process.ts";
import { row } from "../../support/aionui-store.ts";
import { providerTest as test } from "../../support/fixture.ts";

const COMMAND = "echo found-$((6 * 7))";
const OUTPUT = "found-42\n";
const AS_ZED = { capabilities: { _meta: { terminal_output: true } } };

/** Each call as a client with terminals holds it in the end. */
function commandsIn({ updates }) {
  const calls = Map.groupBy(
    updates.filter(({ toolCallId }) => toolCallId),
    ({ toolCallId }) => toolCallId,
  );
  return [...calls].map(([toolCallId, reports]) => {
    const { title, status, content } = Object.assign({}, ...reports);
    const [first] = reports;
    return {
      title,
      status,
      hasTerminal: content?.[0]?.terminalId === toolCallId && first._meta?.terminal_info?.terminal_id === toolCallId,
      output: reports.map(({ _meta }) => _meta?.terminal_output?.data ?? "").join(""),
      exitCode: reports.at(-1)._meta?.terminal_exit?.exit_code,
    };
  });
}

function ran(fields = {}) {
  return { title: COMMAND, status: "completed", hasTerminal: true, output: OUTPUT, exitCode: 0, ...fields };
}

/** Without what only Codex knows of a call: its id, its tool's name and the shell around the command. */
function reportsIn({ updates }) {
  const reports = updates.filter(({ toolCallId }) => toolCallId);
  const text = JSON.stringify(reports, (key, value) => (key === "name" || key === "command" ? undefined : value));
  return JSON.parse(text.replaceAll(reports[0].toolCallId, "ID"));
}

/** Codex has no record of this turn. */
function lostTurn(time) {
  return [row.user("Count the herons", time), row.command("call_lost", COMMAND, OUTPUT, time + 500)];
}

test.for([
  { terminal_output: true },
  { terminal_output_delta: true },
  { terminal_output: true, terminal_output_delta: true },
  { terminal_output: true, jetbrains: { air: { version: 1 } } },
])("with %j, an old command is replayed as codex-acp replays its own", async (_meta, { world }) => {
  const id = world.store(lostTurn(world.nextHour()));
  const bridge = await world.start({ capabilities: { _meta } });
  const ordinary = await bridge.newSession();
  await bridge.prompt(ordinary, `run: ${COMMAND}`);
  await bridge.request("session/close", { sessionId: ordinary });
  const [start, end] = reportsIn(await bridge.open(ordinary));
  expect(JSON.stringify(end)).toContain("found-42");
  expect(reportsIn(await bridge.open(id))).toEqual([start, { ...end, status: "completed" }]);
});

test("a migrated replay has terminals for old commands, a lost turn's and a later turn's", async ({ world }) => {
  const { rows } = await world.hold("0.114", [`run: ${COMMAND}`]);
  const id = world.store([...lostTurn(rows[0].time - 9e6), ...rows]);
  const old = ran({ output: expect.stringContaining(OUTPUT) });
  const bridge = await world.start(AS_ZED);
  await bridge.migrate(id);
  expect(commandsIn(await bridge.open(id))).toEqual([ran(), old]);
  await bridge.prompt(id, `run: ${COMMAND}`);
  expect(commandsIn(await bridge.open(id))).toEqual([ran(), old, old]);
});

test("the commands that a copy holds as calls of a tool are commands again", async ({ world }) => {
  const server = await world.appServer("current");
  await server.say(`run: ${COMMAND}`);
  await server.say("run: echo broken; exit 3");
  await server.stop();
  const id = world.store(server.rows);
  await world.cli(["confirm", id, server.threadId]);
  const bridge = await world.start(AS_ZED);
  await bridge.migrate(id, { strategy: "stitch" });
  const failed = ran({ title: "echo broken; exit 3", status: "failed", output: "broken\n", exitCode: null });
  expect(commandsIn(await bridge.open(id))).toEqual([ran(), failed]);
  await bridge.stop();
  expect(commandsIn(await (await world.start()).open(id))[0].title).toBe(`shell: ${COMMAND}`);
});

test("a command on the legacy runtime streams whole, and is stored alike for every client", async ({ world }) => {
  const id = world.seedMissing();
  const bridge = await world.start(AS_ZED);
  bridge.answers["session/request_permission"] = ({ options }) => {
    const isApproval = options.some(({ optionId }) => optionId === "allow_once");
    return choose(isApproval ? "allow_once" : "reject_once")({ options });
  };
  await bridge.open(id);
  const long = "sleep 0.3; seq 20000; exit 3";
  const lines = Array.from({ length: 20_000 }, (_, index) => `${index + 1}\n`).join("");
  const failed = ran({ title: long, status: "failed", output: lines, exitCode: 3 });
  expect(commandsIn(await bridge.prompt(id, `run: ${COMMAND}`))).toEqual([ran()]);
  expect(commandsIn(await bridge.prompt(id, `run: ${long}`))).toEqual([failed]);
  const clipped = { ...failed, output: `…${lines.slice(-32_000)}` };
  expect(commandsIn(await bridge.open(id))).toEqual([ran(), clipped]);

  const { updates } = await (await world.start()).open(id);
  expect(JSON.stringify(updates)).not.toMatch(/terminal|printed/);
  expect(JSON.stringify(updates)).toContain("```\\nfound-42\\n```");
});
