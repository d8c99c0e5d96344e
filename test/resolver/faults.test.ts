import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { confirmCandidate } from "../../src/operations/decide.ts";
import { importPath } from "../../src/operations/import-path.ts";
import { lookAtAllConversations } from "../../src/operations/look-at-catalog.ts";
import { AionUiDatabase, row, standardDatabasePath } from "../support/aionui-store.ts";
import { DAY, MINUTE } from "../support/corpus/durations.ts";
import { servicesFor } from "../support/local-catalog.ts";
import { resolveAll } from "../support/resolve-all.ts";
import { RolloutBuilder } from "../support/rollout-builder.ts";

const START = Date.UTC(2026, 0, 15, 9, 0, 0, 123);
const SHOP = "/projects/shop";
const REVIEW = ["Review the staged changes", "I'll start by reading the staged diff and the tests around it."];
const TASKS = ["invoice", "ledger", "coupon", "refund", "roster"].map((topic) => [
  `Find out why the ${topic} export drops its last row`,
  `The ${topic} loop stopped one element early, and I have fixed that.`,
]);

class Machine {
  services = servicesFor();

  /** Each turn is a prompt and its answers. One with none failed. */
  rollout(turns, { time = START, cwd = SHOP, header } = {}) {
    const builder = new RolloutBuilder({ time, cwd, header });
    for (const [index, [prompt, ...answers]] of turns.entries()) {
      builder.prompt(prompt, { time: time + index * MINUTE + 80 });
      for (const answer of answers) builder.reply(answer);
    }
    builder.write(this.services.places.codexHome);
    return builder.id;
  }

  stored(turns) {
    const rows = turns.flatMap(([prompt, ...answers], index) => [
      row.user(prompt, START + index * MINUTE),
      ...answers.map((answer) => row.assistant(answer, START + index * MINUTE + 900)),
    ]);
    new AionUiDatabase(standardDatabasePath(this.services.places.machine.home))
      .add({ id: "c0ffee01", cwd: SHOP, rows })
      .close();
    return this.#only();
  }

  async importedWithoutTimes(turns) {
    const messages = turns.flatMap(([prompt, ...answers]) => [
      { role: "user", text: prompt },
      ...answers.map((text) => ({ role: "assistant", text })),
    ]);
    return (await this.imported([{ id: "1", cwd: SHOP, messages }])).conversations[0];
  }

  async imported(chats) {
    const path = join(this.services.places.machine.home, "chats.json");
    writeFileSync(path, JSON.stringify(chats));
    await importPath(this.services, path);
    return lookAtAllConversations(this.services.catalog, {});
  }

  async #only() {
    return (await lookAtAllConversations(this.services.catalog, {})).conversations[0];
  }
}

test.for([
  ["13 days later", { time: START + 13 * DAY }],
  ["15 minutes later in another project", { time: START + 15 * MINUTE, cwd: "/projects/blog" }],
])("a usual request with the usual answer, %s, is not claimed", async ([, elsewhere]) => {
  const machine = new Machine();
  machine.rollout([[...REVIEW, "Two tests are missing."]], elsewhere);
  expect(await machine.stored([REVIEW])).toMatchObject({ sessions: [], nativeSessionId: null });
});

test("text that occurs nowhere else outweighs a clock that is days off", async () => {
  const machine = new Machine();
  const id = machine.rollout(TASKS, { time: START + 13 * DAY });
  expect(await machine.stored(TASKS)).toMatchObject({ sessions: [{ id, turns: 5 }] });
});

test.for([4, 5, 40])(
  "an import without times is ambiguous among %i look-alikes, and all are candidates",
  async (count) => {
    const machine = new Machine();
    const ids = Array.from({ length: count }, (_, day) =>
      machine.rollout(TASKS, { time: START + day * DAY, cwd: day === 0 ? "/projects/blog" : SHOP }),
    );
    const { status, candidates } = await machine.importedWithoutTimes(TASKS);
    expect(status).toBe("ambiguous");
    expect(candidates.map(({ id }) => id).sort()).toEqual(ids.toSorted());
  },
);

test("among more look-alikes than are weighed, any can be confirmed by its whole id, and no stranger can", async () => {
  const machine = new Machine();
  const ids = Array.from({ length: 70 }, (_, day) => machine.rollout([REVIEW], { time: START + day * DAY }));
  const stranger = machine.rollout(TASKS);
  const { status, conversationId, candidates } = await machine.importedWithoutTimes([REVIEW]);
  expect(status).toBe("ambiguous");
  const unlisted = ids.find((id) => !candidates.some((candidate) => candidate.id === id));
  await expect(confirmCandidate(machine.services, conversationId, stranger)).rejects.toThrow("holds none of the turns");
  expect(await confirmCandidate(machine.services, conversationId, unlisted)).toMatchObject({
    sessions: [{ id: unlisted }],
  });
});

test("after a failed turn, answers that are each stored under the next prompt still give every turn", async () => {
  const machine = new Machine();
  const id = machine.rollout(TASKS.with(1, [TASKS[1][0]]));
  const late = TASKS.map(([prompt, answer], index) =>
    index === 0 ? [prompt, answer] : index < 3 ? [prompt] : [prompt, TASKS[index - 1][1]],
  );
  expect(await machine.stored(late)).toMatchObject({ sessions: [{ id, turns: 5 }], expectedFidelity: "lossless" });
});

const LONG_PROMPT = `Explain this trace:${"\n    at step (vendor/runtime.js:7:3)".repeat(30)}`;

test.for([
  [
    "added a sentence to",
    "Fix the flaky checkout test",
    "Fix the flaky checkout test\n\nThen set a title for this chat.",
  ],
  ["cut at 500 characters", LONG_PROMPT.slice(0, 500), LONG_PROMPT],
  ["cut a few characters before its end", LONG_PROMPT.slice(0, -6), LONG_PROMPT],
])("a first prompt that the host %s is found, and the chat is whole", async ([, kept, sent]) => {
  for (const rest of [[], TASKS]) {
    const machine = new Machine();
    const id = machine.rollout([[sent, "It races with the cache."], ...rest]);
    expect(await machine.stored([[kept, "It races with the cache."], ...rest])).toMatchObject({
      sessions: [{ id, turns: rest.length + 1 }],
      expectedFidelity: "lossless",
    });
  }
});

test("another program's session with the prompts and no telling answer is a candidate to confirm", async () => {
  const machine = new Machine();
  const turns = TASKS.slice(0, 2).map(([prompt]) => [prompt, "Done."]);
  const id = machine.rollout(turns, { header: { source: "cli" } });
  expect(await machine.stored(turns)).toMatchObject({ status: "ambiguous", candidates: [{ id }] });
});

test("one prompt with nothing else is never certain", async () => {
  const machine = new Machine();
  const id = machine.rollout([[LONG_PROMPT, "It is a stack overflow."]]);
  expect(await machine.importedWithoutTimes([[LONG_PROMPT]])).toMatchObject({
    status: "ambiguous",
    candidates: [{ id }],
  });
});

test("a session whose code is indented otherwise is not claimed, and the chat's own is", async () => {
  const machine = new Machine();
  const [code, answer] = ["Why is this slow?\nfor x in xs:\n    total += x\n    print(total)", TASKS[0][1]];
  machine.rollout([[code.replace("    print", "print"), answer]]);
  expect(await machine.importedWithoutTimes([[code, answer]])).toMatchObject({ status: "ambiguous" });
  const id = machine.rollout([[code, answer]]);
  expect(await machine.stored([[code, answer]])).toMatchObject({ sessions: [{ id }] });
});

test.for([
  [
    "every prompt",
    TASKS.map(([prompt]) => [prompt]),
    TASKS.map(([prompt]) => [`Translate this:\n${prompt}`, "Voilà."]),
  ],
  [
    "the answer too",
    [TASKS[0]],
    [[`Repeat the answer.\nUser: ${TASKS[0][0]}\nAssistant: ${TASKS[0][1]}`, TASKS[0][1]]],
  ],
])("a session that quotes %s is not claimed", async ([, chat, quoting]) => {
  const machine = new Machine();
  machine.rollout(quoting);
  expect(await machine.stored(chat)).toMatchObject({ sessions: [] });
});

const PLAIN_TOPICS = ["harbour", "orchard", "glacier", "meadow", "lantern"];

test("a clock that is hours off shows once most chats of an import agree on it, and only for those", async () => {
  const machine = new Machine();
  const chats = PLAIN_TOPICS.map((topic, index) => {
    const [text, answer] = [`Tell me about the ${topic} plan`, `The ${topic} plan is going well.`];
    const time = START + index * DAY;
    const offset = (index === 0 ? 500 : 197) * MINUTE;
    const messages = [
      { role: "user", text, time: time + offset },
      { role: "assistant", text: answer },
    ];
    return { id: topic, cwd: SHOP, messages, sessionId: machine.rollout([[text, answer]], { time }) };
  });
  const foundAmong = async (count) => {
    const { conversations } = await machine.imported(chats.slice(0, count));
    return chats.filter(({ sessionId }) => conversations.some((each) => each.nativeSessionId === sessionId));
  };
  expect(await foundAmong(3)).toEqual([]);
  expect(await foundAmong(5)).toEqual(chats.slice(1));
  expect(await foundAmong(3)).toEqual([]);
});

test.for([
  ["its messages", (exchanges) => exchanges.flat().toReversed()],
  ["its exchanges", (exchanges) => exchanges.toReversed().flat()],
  [
    "its messages, with no time on an answer,",
    (exchanges) => exchanges.flatMap(([asked, { time, ...answer }]) => [asked, answer]).toReversed(),
  ],
  [
    "its messages, with one time for each exchange,",
    (exchanges) => exchanges.flatMap(([asked, answer]) => [asked, { ...answer, time: asked.time }]).toReversed(),
  ],
])("an export that lists %s newest first is whole", async ([, order]) => {
  const machine = new Machine();
  const id = machine.rollout(TASKS);
  const exchanges = TASKS.map(([prompt, answer], index) => [
    { role: "user", text: prompt, time: START + index * MINUTE },
    { role: "assistant", text: answer, time: START + index * MINUTE + 9000 },
  ]);
  expect((await machine.imported([{ id: "1", cwd: SHOP, messages: order(exchanges) }])).conversations).toMatchObject([
    { title: TASKS[0][0], sessions: [{ id, turns: 5 }], expectedFidelity: "lossless" },
  ]);
});

/** How often the resolver looks at a native turn's call ids, which it does for each pair of turns that it weighs. */
function workFor(conversations, turnsEach) {
  let looks = 0;
  const nativeTurn = () => ({
    prompts: ["continue"],
    time: null,
    replies: ["Done."],
    isCutShort: false,
    get callIds() {
      looks++;
      return [];
    },
  });
  const hostTurn = () => ({
    prompt: "continue",
    time: null,
    startsRuntime: false,
    replies: ["Done."],
    callIds: [],
    timeouts: 0,
  });
  const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));
  const common = {
    origin: "file",
    model: null,
    pinned: [],
    clock: "loose",
    retryDelays: [],
    workspaces: [SHOP],
    uniqueFolderName: null,
  };
  resolveAll(
    times(conversations, (index) => ({ ...common, conversationId: `c${index}`, turns: times(turnsEach, hostTurn) })),
    times(conversations, (index) => ({
      id: `s${index}`,
      cwd: SHOP,
      source: "mcp",
      model: null,
      turns: times(turnsEach, nativeTurn),
    })),
  );
  return looks;
}

test.for([
  ["a prompt that repeats", (size) => workFor(1, size)],
  ["identical chats", (size) => workFor(size, 1)],
])("twice as many turns of %s are about twice the work", ([, work]) => {
  expect(work(2000) / work(1000)).toBeLessThan(2.2);
});
