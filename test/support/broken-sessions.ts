// Sessions that today's Codex makes, and that the service later refuses.
import { randomBytes } from "node:crypto";
import { crc32, deflateSync } from "node:zlib";
import { expect } from "vitest";
import { PIXEL } from "./app-server.ts";
import { STOCK_ACP } from "./codex-versions.ts";
import { answerTo } from "./model-script.ts";

export const [FIRST, LAST, NEXT] = ["The vault code is PELICAN.", "The door code is WALRUS.", "What were the codes?"];
const MIB = 2 ** 20;

function chunkOf(type, data) {
  const body = Buffer.concat([Buffer.from(type), data]);
  const chunk = Buffer.concat([Buffer.alloc(4), body, Buffer.alloc(4)]);
  chunk.writeUInt32BE(data.length);
  chunk.writeUInt32BE(crc32(body), chunk.length - 4);
  return chunk;
}

/** A square of noise, which takes four bytes of a request for each pixel. */
export function noise(side) {
  const header = Buffer.from([0, 0, 0, 0, 0, 0, 0, 0, 8, 2, 0, 0, 0]);
  header.writeUInt32BE(side, 0);
  header.writeUInt32BE(side, 4);
  const rows = Array.from({ length: side }, () => Buffer.concat([Buffer.alloc(1), randomBytes(3 * side)]));
  const chunks = [
    chunkOf("IHDR", header),
    chunkOf("IDAT", deflateSync(Buffer.concat(rows), { level: 0 })),
    chunkOf("IEND", Buffer.alloc(0)),
  ];
  return `data:image/png;base64,${Buffer.concat([Buffer.from("89504e470d0a1a0a", "hex"), ...chunks]).toString("base64")}`;
}

export function emitting(...calls) {
  const usual = { type: "function_call", call_id: "call_1", name: "exec_command", arguments: '{"cmd":"true"}' };
  return `emit: ${JSON.stringify(calls.map((call) => ({ ...usual, ...call })))}`;
}

async function flood(codex, turns) {
  for (let turn = 0; turn < turns; turn++) await codex.say("flood: 8");
}

/** `plant` goes on in the session while the service takes anything. `strike` is what changes afterwards. */
export const CAUSES = {
  "too many tokens": {
    plant: (codex) => flood(codex, 3),
    strike: (world) => Object.assign(world.service, { window: 45_000 }),
    loss: "tools_shortened",
  },
  "12 images past 20 MiB": {
    plant: async (codex) => {
      // In few turns, since each sends all the earlier images again.
      for (const [album, length] of [1, 10, 1].entries()) {
        await codex.say(`Look at album ${album}.`, { images: Array.from({ length }, () => noise(700)) });
      }
    },
    strike: (world) => Object.assign(world.service, { byteLimit: 20 * MIB }),
    loss: "images_dropped",
  },
  "another account's reasoning": {
    plant: (codex) => codex.say("think: about the codes"),
    strike: (world) => Object.assign(world.service, { account: "other" }),
    loss: "reasoning_dropped",
  },
  "an image, for a model that takes none": {
    plant: (codex) => codex.say("Look at this.", { images: [PIXEL] }),
    strike: (world) => Object.assign(world.service, { takesImages: false }),
    loss: "images_dropped",
  },
  "a call with no name": {
    plant: (codex) => codex.say(emitting({ name: "", call_id: "call_a" })),
    loss: "calls_dropped",
  },
  "a call whose arguments are cut short": {
    plant: (codex) => codex.say(emitting({ arguments: '{"cmd":"tr', call_id: "call_b" })),
    loss: "calls_dropped",
  },
  "a call id that is too long": { plant: (codex) => codex.say(emitting({ call_id: "c".repeat(80) })) },
  "a call id that comes twice": {
    plant: async (codex) => {
      await codex.say(emitting({ call_id: "call_0" }));
      await codex.say(emitting({ call_id: "call_0", arguments: '{"cmd":"pwd"}' }));
    },
  },
  "an item id with the wrong start": { plant: (codex) => codex.say(emitting({ id: "item_1", call_id: "call_c" })) },
  "a provider that is gone": {
    strike: (world) => world.offline.configure({ model_context_window: world.service.window }, "other"),
  },
};

/** Gives the id of a session that has FIRST, whatever the causes plant, and LAST. */
export async function brokenSession(world, causes, settings) {
  world.service.isStrict = false;
  const codex = await world.appServer("current");
  if (settings)
    codex.threadId = (await codex.peer.request("thread/start", { cwd: world.workspace, ...settings })).thread.id;
  await codex.say(FIRST);
  for (const { plant } of causes) await plant?.(codex);
  await codex.say(LAST);
  await codex.stop();
  world.service.isStrict = true;
  for (const { strike } of causes) strike?.(world);
  return codex.threadId;
}

export async function expectStockToFail(world, id) {
  const stock = await world.start({ script: STOCK_ACP, isChecked: false });
  const { error } = await stock.open(id);
  if (!error) expect((await stock.prompt(id, "Are you there?")).text).not.toContain(answerTo("Are you there?"));
  await stock.stop();
  expect(error ?? world.service.refusals.splice(0)[0]).toBeDefined();
}

/** The model has answered, and had the earlier turns and the prompt itself once each. */
export function expectAnswerWithContext(world, { text }, prompt = NEXT) {
  expect(text).toContain(answerTo(prompt));
  const context = world.model.contextOf(prompt);
  for (const said of [FIRST, answerTo(FIRST), LAST, answerTo(LAST), prompt]) {
    expect(context.split(said), said).toHaveLength(2);
  }
}
