import { join } from "node:path";
import { expect } from "vitest";
import { textOf } from "../../support/agent-process.ts";
import { acpRow, PREAMBLE, row } from "../../support/aionui-store.ts";
import { ask } from "../../support/chains.ts";
import { providerTest as test } from "../../support/fixture.ts";
import { HappyLog, TITLE_REQUEST } from "../../support/happy-log.ts";
import { answerTo } from "../../support/model-script.ts";

const FACTS = ["The release is called Blue Heron.", "It ships on the ninth.", "The codename is secret."];

test.for(["0.36", "0.114"])("a Happy chat on Codex %s migrates with both its sessions", async (version, { world }) => {
  const log = new HappyLog({ time: Date.now() });
  for (const [first, ...others] of [FACTS.slice(0, 2), FACTS.slice(2)]) {
    const sent = first === FACTS[0] ? first + TITLE_REQUEST : first;
    const runtime = world.runtime(version);
    await runtime.say(sent);
    log.start(sent, { id: runtime.sessionId }).answer(answerTo(first));
    for (const prompt of others) {
      await runtime.say(prompt);
      log.carryOn(prompt).answer(answerTo(prompt));
    }
    await runtime.stop();
  }
  log.write(join(world.home, ".happy"));

  const { migrated } = await world.json("migrate", "--all", "--source", "happy");
  expect(migrated).toMatchObject([{ fidelity: "stitched", turns: { total: 3, inContext: 3 } }]);
  const [{ conversationId }] = migrated;
  const bridge = await world.start();
  expect(await bridge.listedIds()).toEqual([conversationId, `${conversationId}-legacy`]);
  expect(textOf((await bridge.open(conversationId)).updates, "user_message_chunk")).toEqual(FACTS);
  const { context } = await ask(world, bridge, conversationId);
  for (const fact of FACTS) expect([fact, answerTo(fact)].map((text) => context.includes(text))).toEqual([true, true]);
});

/** One turn in a real app server, as an ACP adapter ran it, with the rows that AionUi stored. */
async function adapterTurn(world, prompt, threadId) {
  const time = Date.now();
  const server = await world.appServer("0.114", threadId);
  await server.say(PREAMBLE + prompt);
  await server.stop();
  const rows = [
    row.user(prompt, time),
    acpRow.status("session_active", `start-${time}`, time),
    row.assistant(answerTo(prompt), time),
  ];
  return { rows, id: server.threadId };
}

test("a broken ACP-era chat migrates with all its sessions, also after AionUi has gone on in the last", async ({
  world,
}) => {
  const [first, second, healthy] = [
    await adapterTurn(world, FACTS[0]),
    await adapterTurn(world, FACTS[1]),
    await adapterTurn(world, "Hello"),
  ];
  const asAcp = (id, acpSessionId) => ({ id, type: "acp", extra: { backend: "codex", acpSessionId } });
  const id = world.store([...first.rows, ...second.rows], asAcp("acb00001", second.id));
  world.store(healthy.rows, asAcp("acb00002", healthy.id));
  const bridge = await world.start();
  expect((await bridge.listedIds()).sort()).toEqual([healthy.id, id].sort());
  expect(await bridge.migrate(id)).toMatchObject({ fidelity: "stitched", turns: { total: 2, inContext: 2 } });
  await bridge.open(id);
  const { context } = await ask(world, bridge, id);
  for (const fact of FACTS.slice(0, 2)) expect(context).toContain(answerTo(fact));

  world.store((await adapterTurn(world, FACTS[2], second.id)).rows, asAcp("acb00001", second.id));
  await bridge.request("_bridge/undo", { conversationId: id });
  expect(await bridge.migrate(id)).toMatchObject({ fidelity: "stitched", turns: { total: 4, inContext: 4 } });
  const again = await ask(world, bridge, id, "And now?");
  for (const fact of FACTS) expect(again.context.split(answerTo(fact))).toHaveLength(2);
});
