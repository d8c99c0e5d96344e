import { expect } from "vitest";
import { aionUiChats, INTO_AIONUI, listedByCodex, seedInAionUi, statusOf, succeed } from "../../support/apps.ts";
import { providerTest as test } from "../../support/fixture.ts";

test("a repair moves AionUi's chat to the mended copy, and Codex lists only that", async ({ world }) => {
  const { id } = seedInAionUi(world, "2.1", ["The vault code is PELICAN."]);
  const before = await succeed(world, "migrate", id, ...INTO_AIONUI);
  const { sessionId } = await succeed(world, "repair", id, "--refused");
  expect(sessionId).not.toBe(before.sessionId);
  expect(aionUiChats(world)).toMatchObject([{ sessionId }]);
  expect(await listedByCodex(world)).toMatchObject([{ id: sessionId }]);
  expect((await statusOf(world, id)).apps.map(({ state }) => state)).toEqual(["current", "current"]);
});
