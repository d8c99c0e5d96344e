import { expect } from "vitest";
import { readRollout } from "../../src/rollouts/read-rollout.ts";
import { summaryOfReading } from "../../src/rollouts/reading.ts";
import { computeResumedContext } from "../../src/rollouts/resumed-context.ts";
import { row } from "../support/aionui-store.ts";
import { STOCK_ACP } from "../support/codex-versions.ts";
import { providerTest as test } from "../support/fixture.ts";
import { answerTo } from "../support/model-script.ts";

const PROMPTS = ["<b> is where the vault code PELICAN is", "run: echo polishing zeppelins", "think: 修复登录页面"];

async function holdOnCurrent(world) {
  const agent = await world.start({ script: STOCK_ACP });
  const nativeId = await agent.newSession();
  const rows = [];
  for (const prompt of PROMPTS) {
    rows.push(row.user(prompt, Date.now()), row.assistant((await agent.prompt(nativeId, prompt)).text, Date.now()));
  }
  await agent.stop();
  return { id: world.store(rows), nativeId, path: world.rolloutOf(nativeId) };
}

test.for([
  ["0.29", "bare"],
  ["0.36", "envelope"],
  ["0.63", "envelope"],
  ["0.114", "envelope"],
  ["0.153.4", "envelope"],
  ["current", "paginated"],
])("a rollout of Codex %s is read with the right turns", async ([version, format], { world }) => {
  const { id, nativeId, path } = await (version === "current" ? holdOnCurrent(world) : world.record(version, PROMPTS));
  for (const isThorough of [false, true]) {
    const summary = summaryOfReading(await readRollout(path, "", { isThorough }));
    expect(summary.header).toMatchObject({ format, id: nativeId, cwd: world.workspace });
    expect(summary.turns.map((turn) => [turn.prompts[0], turn.replies, turn.callIds.length])).toEqual([
      [PROMPTS[0], [answerTo(PROMPTS[0])], 0],
      [PROMPTS[1], ["Let me run it.", "The tool has run."], 1],
      [PROMPTS[2], [answerTo(PROMPTS[2])], 0],
    ]);
    expect(computeResumedContext(summary).lostRecords).toBe(0);
  }
  expect((await world.json("status", id)).conversations).toMatchObject([{ sessions: [{ id: nativeId, turns: 3 }] }]);
});

test("a thread that the current Codex has reverted is read through both of its files", async ({ world }) => {
  const { id, nativeId } = await holdOnCurrent(world);
  const agent = await world.start({
    script: STOCK_ACP,
    capabilities: {
      session: { cursors: {} },
      _meta: { jetbrains: { air: { version: 1, capabilities: ["sessionRewind"] } } },
    },
  });
  const cursors = (await agent.open(nativeId)).updates.filter((update) => update.sessionUpdate === "cursor_update");
  await agent.request("_session/rewind", { sessionId: nativeId, cursorId: cursors.at(-2).cursorId });
  await agent.stop();
  expect(world.rollouts()).toHaveLength(2);
  expect((await world.json("status", id)).conversations).toMatchObject([
    { sessions: [{ id: nativeId, turns: 2 }], blockers: [], expectedFidelity: "partial" },
  ]);
});
