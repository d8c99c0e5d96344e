import { expect, test } from "vitest";
import { MOST_PLANNED, pickReadyFirst } from "../../src/conversations/ready-first.ts";

/** Conversations of these statuses, the nearest first, with their places for ids. */
async function listed(statuses) {
  let planned = 0;
  const nearest = statuses.map((status, id) => ({
    id,
    isMigrated: status === "migrated",
    hasSession: status !== "missing",
  }));
  const views = await pickReadyFirst(nearest, 3, async (ids) => {
    planned += ids.length;
    return ids.toReversed().map((id) => ({ conversationId: id, status: statuses[id] }));
  });
  return { ids: views.map(({ conversationId }) => conversationId), planned };
}

const READY = "ready_for_migration";

function many(status) {
  return Array(5000).fill(status);
}

test("ready ones come first, and migrated ones last", async () => {
  expect((await listed(["migrated", "resolved", "resolved", "resolved", READY])).ids).toEqual([4, 1, 2]);
  expect((await listed(["migrated", "missing", READY])).ids).toEqual([2, 1, 0]);
});

test("of thousands, few are planned", async () => {
  expect(await listed(many(READY))).toEqual({ ids: [0, 1, 2], planned: 3 });
  expect(await listed([...many("migrated"), ...many("missing"), READY])).toEqual({
    ids: [10_000, 5000, 5001],
    planned: 3,
  });
  expect((await listed(many("resolved"))).planned).toBe(MOST_PLANNED);
});
