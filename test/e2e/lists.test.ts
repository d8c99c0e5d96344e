import { expect } from "vitest";
import { providerTest as test } from "../support/fixture.ts";

const FIRST = ["The vault code is PELICAN."];
const air = (fields) => ({ _meta: { jetbrains: { air: { version: 1, ...fields } } } });
const AIR = air({ capabilities: ["sessionIndex", "sessionBatchGet", "sessionArchive", "sessionListSubscribe"] });

async function ordinarySession(bridge) {
  const sessionId = await bridge.newSession();
  await bridge.prompt(sessionId, "An ordinary session");
  return sessionId;
}

test("Air's filter treats an archived conversation as it does an archived session", async ({ world }) => {
  const [live, archived] = [world.seedMissing("Stays"), world.seedMissing("Goes")];
  const bridge = await world.start({ capabilities: AIR });
  const [liveSession, archivedSession] = [await ordinarySession(bridge), await ordinarySession(bridge)];
  for (const sessionId of [archived, archivedSession]) await bridge.request("_session/archive", { sessionId });
  const listed = async (filter) => {
    const { sessions } = await bridge.request("session/list", air({ list: { archived: filter } }));
    return Object.fromEntries(sessions.map(({ sessionId, _meta }) => [sessionId, _meta.jetbrains.air.archived]));
  };
  const [shown, putAway] = [
    { [live]: false, [liveSession]: false },
    { [archived]: true, [archivedSession]: true },
  ];
  expect(await listed(undefined)).toEqual(shown);
  expect(await listed("archived")).toEqual(putAway);
  expect(await listed("all")).toEqual({ ...shown, ...putAway });
  await bridge.request("_session/unarchive", { sessionId: archived });
  expect(await listed("unarchived")).toEqual({ ...shown, [archived]: false });
});

test("a batch gives each row in the order asked, under the id asked for", async ({ world }) => {
  const [legacy, { id, nativeId }] = [world.seedMissing(), world.seed(FIRST)];
  const bridge = await world.start({ capabilities: AIR });
  const [ordinary, bound] = [await ordinarySession(bridge), await bridge.newSession()];
  await bridge.prompt(bound, `/migrate ${id}`);
  const known = [legacy, ordinary, `${id}-legacy`, bound, id];
  const { sessions } = await bridge.request("_session/batch_get", { sessionIds: [nativeId, ...known, "0000-aionui"] });
  expect(sessions.map(({ sessionId }) => sessionId)).toEqual(known);
  expect(sessions.at(-1).title).toContain("[migrated]");
});

test("a subscriber hears of a migration, a turn and a deletion under the conversation's id", async ({ world }) => {
  const { id, nativeId } = world.seed(FIRST);
  const elsewhere = world.store(world.fabricate(["Somewhere else"]).rows, { cwd: "/elsewhere" });
  const bridge = await world.start({ capabilities: AIR });
  const { subscriptionId } = await bridge.request("_session/list/subscribe", { cwd: world.workspace });
  const isChange = (message) =>
    message.method === "_session/list/changes" && message.params.subscriptionId === subscriptionId;
  const heard = (test) => bridge.waitFor((message) => isChange(message) && test(message.params));
  const heardRow = (test) => heard(({ sessions }) => sessions.some((row) => row.sessionId === id && test(row)));

  await bridge.migrate(id);
  await heardRow(({ title }) => title.startsWith("[migrated]"));
  await bridge.prompt(id, "Hello");
  await heardRow(({ _meta }) => _meta.jetbrains.air.state === "running");
  for (const sessionId of [elsewhere, id]) await bridge.request("session/delete", { sessionId });
  await heard(({ removed }) => removed.includes(id));
  const rowIds = bridge.messages.filter(isChange).flatMap(({ params }) => params.sessions.map((row) => row.sessionId));
  expect(rowIds.filter((rowId) => [nativeId, elsewhere].includes(rowId))).toEqual([]);
});

test("a session that stands in for a thread is listed under the thread's id", async ({ world }) => {
  const first = await world.start();
  const thread = await first.newSession();
  await first.prompt(thread, "/legacy");
  await first.stop();
  const second = await world.start();
  await second.open(thread);
  await second.prompt(thread, "Now a real turn");
  expect(await second.listedIds()).toEqual([thread]);
});

test.for(["session/delete", "_session/archive"])(
  "%s only hides a candidate of an ambiguous conversation",
  async (method, { world }) => {
    const { id, nativeIds } = world.seedAmbiguous(FIRST);
    const paths = nativeIds.map((nativeId) => world.rolloutOf(nativeId));
    const bridge = await world.start({ capabilities: method === "_session/archive" ? AIR : {} });
    await bridge.request(method, { sessionId: nativeIds[0] });
    expect(await bridge.listedIds()).not.toContain(nativeIds[0]);
    expect(nativeIds.map((nativeId) => world.rolloutOf(nativeId))).toEqual(paths);
    await bridge.request("_bridge/confirm", { conversationId: id, nativeSessionId: nativeIds[0] });
    expect((await bridge.migrate(id)).fidelity).toBe("lossless");
  },
);
