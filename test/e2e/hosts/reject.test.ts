import { expect } from "vitest";
import { ask } from "../../support/chains.ts";
import { providerTest as test } from "../../support/fixture.ts";
import { twins } from "../../support/twins.ts";

test.for(["takeover", "stitch"])(
  "rejecting undoes a %s, and the model never gets that session again",
  async (strategy, { world }) => {
    const {
      id,
      nativeIds: [right, wrong],
    } = twins(world);
    const bridge = await world.start();
    await bridge.request("_bridge/confirm", { conversationId: id, nativeSessionId: wrong });
    await bridge.migrate(id, { strategy });
    await bridge.open(id);
    expect((await ask(world, bridge, id)).context).toContain("MARK-1");

    const rejected = await bridge.request("_bridge/reject", { conversationId: id, nativeSessionId: wrong });
    expect(rejected).toMatchObject({ migration: null, sessions: [{ id: right }] });
    expect(await bridge.listedIds()).toContain(wrong);
    await bridge.migrate(id);
    const { context } = await ask(world, bridge, id, "And now?");
    expect([context.includes("MARK-0"), context.includes("MARK-1")]).toEqual([true, false]);
  },
);

test("confirming another twin instead keeps the turns that were made in the first", async ({ world }) => {
  const {
    id,
    nativeIds: [right, wrong],
  } = twins(world);
  const bridge = await world.start();
  await bridge.open(id);
  await bridge.prompt(id, `/migrate ${wrong}`);
  await bridge.prompt(id, "The gate code is OCELOT.");
  await bridge.prompt(id, "/migrate undo");
  await bridge.prompt(id, `/migrate ${right}`);
  const { context } = await ask(world, bridge, id);
  expect(["MARK-0", "MARK-1", "OCELOT"].map((word) => context.includes(word))).toEqual([true, false, true]);
});

test("in a chat, candidates are chosen and rejected by number, or in a form", async ({ world }) => {
  const [byNumber, fromElsewhere, byForm] = ["exports", "imports", "reports"].map((topic) =>
    twins(world, `Profile the ${topic} module`),
  );
  const bridge = await world.start();
  const numbered = async ({ id }) => (await bridge.conversation(id)).candidates.map((candidate) => candidate.id);

  const [first, second] = await numbered(byNumber);
  await bridge.open(byNumber.id);
  expect((await bridge.prompt(byNumber.id, "/migrate")).notices).toContain(`2. \`${second}\``);
  expect((await bridge.prompt(byNumber.id, "/migrate 9")).notices).toContain("none has the number 9");
  await bridge.prompt(byNumber.id, "/migrate 2");
  expect((await bridge.conversation(byNumber.id)).migration.sessionId).toBe(second);
  expect((await bridge.prompt(byNumber.id, "/migrate Reject #2")).notices).toContain("undone");
  expect(await bridge.conversation(byNumber.id)).toMatchObject({
    migration: null,
    rejected: [second],
    sessions: [{ id: first }],
  });

  const thread = await bridge.newSession();
  const [unwanted] = await numbered(fromElsewhere);
  expect((await bridge.prompt(thread, "/migrate 1")).notices).toContain("not a legacy conversation");
  await bridge.prompt(thread, `/migrate ${fromElsewhere.id}`);
  await bridge.prompt(thread, `/migrate ${fromElsewhere.id} reject 1`);
  expect((await bridge.conversation(fromElsewhere.id)).rejected).toEqual([unwanted]);
  expect((await bridge.prompt(thread, "/migrate reject the old schema")).text).toContain("Answering");

  const withForms = await world.start({ capabilities: { elicitation: { form: {} } } });
  const content = { session: byForm.nativeIds[0], verdict: "reject" };
  withForms.answers["elicitation/create"] = () => ({ action: "accept", content });
  await withForms.prompt(await withForms.newSession(), `/migrate ${byForm.id}`);
  expect(await withForms.conversation(byForm.id)).toMatchObject({ migration: null, rejected: [byForm.nativeIds[0]] });
});
