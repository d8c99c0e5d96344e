import * as fc from "fast-check";
import { expect, test } from "vitest";
import { FUZZ } from "../support/fuzzing.ts";
import { resolveAll } from "../support/resolve-all.ts";

// Few prompts, folders and start times, so that conversations look alike. Only a model's answers never repeat.
const prompt = fc.constantFrom(
  "hi",
  "continue",
  "profile the invoice export",
  "rename the billing module",
  "upgrade the ledger driver",
);
const story = fc.record({
  links: fc.array(fc.array(prompt, { minLength: 1, maxLength: 3 }), { minLength: 1, maxLength: 3 }),
  cwd: fc.constantFrom("/shop", "/blog"),
  start: fc.constantFrom(0, 300, 4000, 40_000, 3_600_000),
  clock: fc.constantFrom("exact", "absent", "minutes off"),
});
const stories = fc.array(story, { minLength: 1, maxLength: 8 });

function stage(all) {
  const [subjects, sessions, owners] = [[], [], new Map()];
  for (const [index, { links, cwd, start, clock }] of all.entries()) {
    const conversationId = `c${index}`;
    const turns = [];
    for (const [link, prompts] of links.entries()) {
      const native = prompts.map((text, turn) => {
        const time = 1_700_000_000_123 + start + index + turns.length * 90_000;
        const replies = [`alpha${index} beta${link} gamma${turn} settles matters`];
        const stored = { exact: time, absent: null, "minutes off": time - 200_000 }[clock];
        turns.push({ prompt: text, time: stored, startsRuntime: false, replies, callIds: [], timeouts: 0 });
        return { prompts: [text], time: time + 80, replies, callIds: [], isCutShort: false };
      });
      sessions.push({ id: `s${index}-${link}`, cwd, source: "mcp", model: null, turns: native });
      owners.set(`s${index}-${link}`, conversationId);
    }
    const host = clock === "exact" ? { clock, retryDelays: [602_000] } : { clock: "loose", retryDelays: [] };
    const place = { workspaces: [cwd], uniqueFolderName: null };
    subjects.push({ conversationId, origin: host.clock, model: null, turns, pinned: [], ...host, ...place });
  }
  return { subjects, sessions, owners };
}

function chains(subjects, sessions) {
  return Object.fromEntries(
    [...resolveAll(subjects, sessions)].map(([id, { links }]) => [id, links.map((link) => link.id)]),
  );
}

function anyOrderOf(items) {
  return fc.shuffledSubarray(items, { minLength: items.length });
}

test("the order of the input changes nothing", async () => {
  const shuffled = stories
    .map(stage)
    .chain((world) => fc.tuple(fc.constant(world), anyOrderOf(world.subjects), anyOrderOf(world.sessions)));
  const property = fc.property(shuffled, ([world, subjects, sessions]) => {
    expect(resolveAll(subjects, sessions)).toEqual(resolveAll(world.subjects, world.sessions));
  });
  await fc.assert(property, FUZZ);
});

test("unrelated rollouts may take a claim away, but never make another, even if they open with the same words", async () => {
  const stranger = fc.record({ text: prompt, time: fc.integer({ min: 1_699_999_000_000, max: 1_700_004_000_000 }) });
  const property = fc.property(
    stories.map(stage),
    fc.array(stranger, { maxLength: 150, size: "max" }),
    ({ subjects, sessions }, strangers) => {
      const extra = strangers.map(({ text, time }, index) => {
        const turns = [
          {
            prompts: [text],
            time,
            replies: [`stranger${index} answers otherwise entirely`],
            callIds: [],
            isCutShort: false,
          },
        ];
        return { id: `x${index}`, cwd: "/shop", source: "mcp", model: null, turns };
      });
      const before = chains(subjects, sessions);
      for (const [id, chain] of Object.entries(chains(subjects, [...sessions, ...extra]))) {
        expect(before[id]).toEqual(expect.arrayContaining(chain));
      }
    },
  );
  await fc.assert(property, FUZZ);
});

test("deleting rollouts, and even their rivals' conversations, never hands a conversation another's", async () => {
  const thinned = stories
    .map(stage)
    .chain((world) => fc.tuple(fc.constant(world.owners), fc.subarray(world.subjects), fc.subarray(world.sessions)));
  let claims = 0;
  const property = fc.property(thinned, ([owners, subjects, sessions]) => {
    for (const [id, chain] of Object.entries(chains(subjects, sessions))) {
      claims += chain.length;
      expect(chain.filter((link) => owners.get(link) !== id)).toEqual([]);
    }
  });
  await fc.assert(property, FUZZ);
  expect(claims).toBeGreaterThan(FUZZ.numRuns / 4);
});

test("the same prompts at the same times are not enough, if every answer differs", () => {
  const twin = {
    links: [["profile the invoice export", "rename the billing module"]],
    cwd: "/shop",
    start: 0,
    clock: "aionui",
  };
  const { subjects, sessions } = stage([twin, twin]);
  expect(chains([subjects[0]], [sessions[1]])).toEqual({ c0: [] });
});
