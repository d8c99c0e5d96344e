import { expect } from "vitest";
import { EXTENSIONS } from "../../../src/codex/acp-methods.ts";
import { row } from "../../support/aionui-store.ts";
import { providerTest as test } from "../../support/fixture.ts";
import { OFFERS_CORDIS } from "../../support/martty.ts";
import { answerTo } from "../../support/model-script.ts";

const PROMPTS = ["The vault code is PELICAN.", "Now rotate the staging keys"];
const LOST = "Where did we leave the audit?";

/** Martty adds text to the answer that it has begun, wherever that stands, until it is told of its end. */
function drawn({ updates }) {
  const blocks = [];
  let answerAt = null;
  for (const { sessionUpdate, content, _meta } of updates) {
    if (sessionUpdate === "user_message_chunk") blocks.push(content.text);
    if (sessionUpdate !== "agent_message_chunk") continue;
    if (_meta?.dsh?.event === "assistant_message") answerAt = null;
    else {
      answerAt ??= blocks.push("") - 1;
      blocks[answerAt] += content.text;
    }
  }
  return blocks;
}

test("each answer stands under its own question, in a load and a read, migrated or not", async ({ world }) => {
  const { rows, time } = world.fabricate(PROMPTS);
  const id = world.store([row.user(LOST, time - 9e6), row.assistant(answerTo(LOST), time - 8e6), ...rows]);
  const expected = [LOST, ...PROMPTS].flatMap((prompt) => [prompt, answerTo(prompt)]);
  const martty = await world.start({ capabilities: OFFERS_CORDIS });
  const other = await world.start();
  for (const isMigrated of [false, true]) {
    if (isMigrated) await martty.migrate(id);
    expect(drawn(await martty.exchange(EXTENSIONS.session_read, { sessionId: id }))).toEqual(expected);
    expect(drawn(await martty.open(id))).toEqual(expected);
    const { updates } = await other.exchange(EXTENSIONS.session_read, { sessionId: id });
    expect(updates.filter(({ sessionUpdate }) => sessionUpdate === "agent_message_chunk")).toHaveLength(3);
  }
  expect(JSON.stringify((await martty.prompt(id, "And now?")).updates)).not.toContain("dsh");
});

test("nothing is added to an ordinary session's replay", async ({ world }) => {
  const martty = await world.start({ capabilities: OFFERS_CORDIS });
  const sessionId = await martty.newSession();
  for (const prompt of PROMPTS) await martty.prompt(sessionId, prompt);
  const replay = JSON.stringify((await martty.open(sessionId)).updates);
  expect(replay).toContain("PELICAN");
  expect(replay).not.toContain("dsh");
});
