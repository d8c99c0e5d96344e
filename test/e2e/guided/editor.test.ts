// The same questions in an editor, and what its thread is told.
import { rmSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { canWrite } from "../../support/acts.ts";
import {
  addAmbiguousChat,
  addArchivedChat,
  addChat,
  addDamagedChat,
  addMissingChat,
  addMovedChat,
  makeFolder,
  temporaryFolder,
} from "../../support/aged-home.ts";
import { choose } from "../../support/agent-process.ts";
import { installAionUi } from "../../support/aionui-schemas.ts";
import { PIXEL } from "../../support/app-server.ts";
import { succeed } from "../../support/apps.ts";
import { ask, chainOf, QUESTION } from "../../support/chains.ts";
import { sharedTest, test } from "../../support/fixture.ts";
import { answerTo } from "../../support/model-script.ts";

const PERMISSION = "session/request_permission";

function selecting(pick) {
  return ({ options }) => ({ outcome: { outcome: "selected", optionId: pick(options).optionId } });
}

function named(...labels) {
  return selecting((options) => options.find(({ name }) => labels.some((label) => label.test(name))));
}

async function opened(world, id, { answer, cwd, ...options } = {}) {
  const bridge = await world.start(options);
  if (answer) bridge.answers[PERMISSION] = answer;
  await bridge.open(id, cwd && { cwd });
  return bridge;
}

function updatesOf({ updates }, kind) {
  return updates.filter(({ sessionUpdate }) => sessionUpdate === kind);
}

/** The ids in a list of candidates, in the order of their numbers. */
function listedIn({ notices }) {
  return [...notices.matchAll(/^\d\. `([\w-]+)`/gm)].map(([, id]) => id);
}

sharedTest.for([
  ["ready", addChat, /Migrate this conversation/],
  ["archived", addArchivedChat, /archived in Codex/],
  ["damaged", addDamagedChat, /are damaged/],
  ["moved", addMovedChat, /folder of this chat is gone/],
  ["missing", addMissingChat, /only the text is left/],
  ["on another provider", (world) => addChat(world, "Chat", { header: { model_provider: "renamed" } }), /“renamed”/],
  [
    "in a cleaned temporary folder",
    (world) => addChat(world, "Chat", { cwd: temporaryFolder(world, 1) }),
    /Migrate this/,
  ],
])(
  "the first prompt of a chat that is %s asks once, and is then sent with its image",
  async ([, add, about], { world }) => {
    const { id, prompts } = add(world, "Chat");
    const bridge = await opened(world, id, { answer: named(/recommended|Migrate, then|text alone/) });
    const image = { type: "image", mimeType: "image/png", data: PIXEL.split(",")[1] };
    const first = await bridge.exchange("session/prompt", {
      sessionId: id,
      prompt: [{ type: "text", text: QUESTION }, image],
    });
    expect(first.permissions.map(({ toolCall }) => toolCall.title)).toEqual([expect.stringMatching(about)]);
    const context = JSON.stringify(world.model.requests.at(-1).input);
    for (const text of [...prompts.map(answerTo), QUESTION, "input_image"]) expect(context).toContain(text);
    expect(updatesOf(first, "session_info_update").map(({ title }) => title)).toContain("Chat");
    expect((await bridge.prompt(id, "And now?")).permissions).toEqual([]);
  },
);

test("a chat with two causes is asked twice, and nothing is stored unless both are answered", async ({ world }) => {
  const { id } = addAmbiguousChat(world, "Twins", { cwd: join(world.home, "gone") });
  const bridge = await opened(world, id, { answer: named(/secret-b/, /Leave it/) });
  expect((await bridge.prompt(id, "Hello")).permissions).toHaveLength(2);
  expect((await bridge.conversation(id)).migration).toBeNull();
  await bridge.stop();

  const again = await opened(world, id, { answer: named(/secret-a/, /stand-in/) });
  const { context, notices } = await ask(world, again, id);
  expect([context.match(/secret-\w/g), context.includes("Hello")]).toEqual([["secret-a"], true]);
  expect(notices).toContain("/migrate --cwd FOLDER");
  expect(await canWrite(world, again, id, (await again.conversation(id)).cwd)).toBe(false);
});

test.for([
  ["the first option", (options) => options[0]],
  ["the last option", (options) => options.at(-1)],
  ["the first that allows", (options) => options.find(({ kind }) => kind.startsWith("allow"))],
])(
  "a client that takes %s unseen never chooses a candidate, or has a transcript quoted",
  async ([, pick], { world }) => {
    const chats = [addAmbiguousChat(world, "Twins"), addMissingChat(world, "Forgotten")];
    const bridge = await world.start();
    bridge.answers[PERMISSION] = selecting(pick);
    for (const { id } of chats) {
      await bridge.open(id);
      expect((await ask(world, bridge, id)).context).not.toMatch(/secret-|Twins|Forgotten/);
      expect((await bridge.conversation(id)).migration).toBeNull();
    }
  },
);

test("a client with forms is asked in one, with what tells the candidates apart", async ({ world }) => {
  const { id } = addAmbiguousChat(world, "Twins");
  const bridge = await opened(world, id, { capabilities: { elicitation: { form: {} } } });
  bridge.answers["elicitation/create"] = ({ requestedSchema }) => {
    const { const: session } = requestedSchema.properties.session.oneOf.find(({ title }) => title.includes("secret-b"));
    return { action: "accept", content: { session } };
  };
  expect((await ask(world, bridge, id)).context.match(/secret-\w/g)).toEqual(["secret-b"]);
});

sharedTest(
  "a moved project is suggested, and the chat writes there only once the user has said so",
  async ({ world }) => {
    const { id, movedTo } = addMovedChat(world, "Moved");
    const bridge = await opened(world, id, { answer: named(/atlas-2, a clone of the same repository/) });
    expect((await ask(world, bridge, id)).notices).toMatch(/atlas-2.*This thread stays read-only/s);
    expect(await canWrite(world, bridge, id, movedTo)).toBe(false);
    await bridge.setMode(id, "workspace-write");
    expect(await canWrite(world, bridge, id, movedTo)).toBe(true);
  },
);

test("a chat that another program has open asks before it answers without its memory", async ({ world }) => {
  world.requireProc();
  const { id } = await world.record("0.114", ["The vault code is PELICAN."], { keepAlive: true });
  const bridge = await opened(world, id, { answer: choose("allow_once") });
  const requests = world.model.requests.length;
  const { permissions, result } = await bridge.prompt(id, QUESTION);
  expect(permissions[0].toolCall.title).toContain("Another program");
  expect([result.stopReason, world.model.requests.length]).toEqual(["refusal", requests]);
});

test("a candidate's number means the session that was shown under it, also after a prompt and a restart", async ({
  world,
}) => {
  const { id } = addAmbiguousChat(world, "Twins", { twins: 3 });
  const first = await opened(world, id);
  const unseen = await first.prompt(id, "/migrate 2");
  expect([listedIn(unseen).length, (await first.conversation(id)).status]).toEqual([3, "ambiguous"]);
  await ask(world, first, id);
  expect(listedIn(await first.prompt(id, "/migrate"))).toEqual(listedIn(unseen));
  await first.stop();

  const bridge = await opened(world, id);
  await bridge.prompt(id, "/migrate 2");
  expect(await bridge.conversation(id)).toMatchObject({
    sessions: [{ id: listedIn(unseen)[1] }, {}],
    migration: { losses: [] },
  });
});

test("a chat command takes a path from the thread's folder, or from the home", async ({ world }) => {
  const bridge = await world.start({ cwd: world.root });
  for (const [typed, folder] of [
    ["../near by", makeFolder(world.workspace, "..", "near by")],
    ["~/own", makeFolder(world.home, "own")],
  ]) {
    const { id } = addChat(world, typed, { cwd: join(world.home, "gone") });
    await bridge.open(id, { cwd: world.workspace });
    await bridge.prompt(id, `/migrate --cwd "${typed}"`);
    expect((await bridge.conversation(id)).cwd).toBe(folder);
  }
});

sharedTest.for([false, true])(
  "another project's folder is named at the load, and before the first turn (migrated: %s)",
  async (isMigrated, { world }) => {
    const { id } = addChat(world, "Other");
    const bridge = await world.start();
    if (isMigrated) await bridge.migrate(id);
    expect((await bridge.open(id)).notices).toBe("");
    expect((await bridge.open(id, { cwd: world.home })).notices).toContain(world.workspace);
    const { updates } = await bridge.prompt(id, "run: true");
    const at = (test) => updates.findIndex(test);
    expect(at(({ content }) => content?.text?.includes(`own folder, \`${world.workspace}\``))).toBeGreaterThan(-1);
    expect(at(({ content }) => content?.text?.includes("own folder"))).toBeLessThan(at(({ toolCallId }) => toolCallId));
  },
);

sharedTest.for([false, true])(
  "the commands are listed again at the first prompt, and only then (migrated: %s)",
  async (isMigrated, { world }) => {
    const { id } = addChat(world, "Chat");
    const bridge = await world.start();
    if (isMigrated) await bridge.migrate(id);
    await bridge.open(id);
    await bridge.waitFor(({ params }) => params?.update?.sessionUpdate === "available_commands_update");
    const [{ availableCommands }] = updatesOf(await bridge.prompt(id, "Hello"), "available_commands_update");
    expect(availableCommands.map(({ name }) => name)).toEqual(
      expect.arrayContaining(["migrate", ...(isMigrated ? ["review"] : [])]),
    );
    expect(updatesOf(await bridge.prompt(id, "Again"), "available_commands_update")).toEqual([]);
  },
);

sharedTest.for([
  ["set_mode", (bridge, id) => bridge.setMode(id, "agent-full-access")],
  [
    "an option of the load",
    (bridge, id) => bridge.open(id, { configOptions: [{ configId: "mode", value: "agent-full-access" }] }),
  ],
])("a wider mode from %s holds for its thread, and is stored once a turn has run", async ([, widen], { world }) => {
  const { id, bridge } = await world.migrated(["The vault code is PELICAN."], { sandbox: "read-only" });
  const modeElsewhere = async () => {
    const other = await world.start();
    const { modes } = await other.request("session/options", { sessionId: id, cwd: world.workspace });
    await other.stop();
    return modes.currentModeId;
  };
  await bridge.open(id);
  await widen(bridge, id);
  await bridge.prompt(id, "/status");
  expect(await modeElsewhere()).toBe("read-only");
  expect(await canWrite(world, bridge, id)).toBe(true);
  expect(await modeElsewhere()).toBe("agent-full-access");
});

test("a mode that is only held is no consent, and gives way to a later choice", async ({ world }) => {
  installAionUi(world, "2.1");
  const { id } = addChat(world, "Asking", { approval: "untrusted" });
  const looking = await world.start();
  await looking.migrate(id);
  await looking.open(id);
  await looking.setMode(id, "read-only");
  await looking.setMode(id, "workspace-write");
  const { error } = await looking.exchange("_bridge/migrate", { conversationId: id, into: "aionui" });
  expect(error.message).toContain("asked before every command");
  await succeed(world, "migrate", id, "--mode", "read-only");
  expect(await canWrite(world, looking, id)).toBe(false);
});

sharedTest("the title follows a migration, an undo and a binding", async ({ world }) => {
  const { id } = addChat(world, "Chat");
  const bridge = await opened(world, id);
  const titlesAfter = async (thread, command) =>
    updatesOf(await bridge.prompt(thread, command), "session_info_update").map(({ title }) => title);
  expect(await titlesAfter(id, "/migrate")).toContain("Chat");
  expect(await titlesAfter(id, "/migrate undo")).toContain("[legacy] Chat");
  expect(await titlesAfter(await bridge.newSession(), `/migrate ${id}`)).toContain("Chat");
});

sharedTest("a notice after the model's words is a paragraph of its own", async ({ world }) => {
  const { id, bridge, legacySessionId } = await world.migrated(["The vault code is PELICAN."]);
  await bridge.open(legacySessionId);
  await ask(world, bridge, legacySessionId, "In the original");
  await bridge.open(id);
  const text = updatesOf(await bridge.prompt(id, QUESTION), "agent_message_chunk").map(({ content }) => content.text);
  expect(text.join("")).toContain(`${answerTo(QUESTION)}\n\nThe legacy conversation has gained`);
});

test("/legacy shows what a chat would lack", async ({ world }) => {
  const links = [world.fabricate(["One lost turn", "Another lost turn"]), world.fabricate(["The turn that is left"])];
  rmSync(links[0].path);
  chainOf(world, links);
  const bridge = await world.start();
  expect((await bridge.prompt(await bridge.newSession(), "/legacy")).notices).toMatch(
    /ready \(partial\).*no certain record of 2 turns/s,
  );
});
