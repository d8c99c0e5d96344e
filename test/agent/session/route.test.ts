import { expect, test } from "vitest";
import {
  activeMigrationOf,
  claimTargetOf,
  isSameRoute,
  listRowIdOf,
  ORDINARY_ROUTE,
  routeToFork,
} from "../../../src/agent/session/route.ts";

const LEGACY = { lane: "legacy", conversationId: "chat", ownerId: "chat" };
const ORIGINAL = { ...LEGACY, ownerId: "chat-legacy" };
const FORK = routeToFork("fork", {});

function migrated(changes = {}) {
  const origin = { kind: "migration", record: { createdAt: 1, undoneAt: null, ...changes } };
  return { lane: "migrated", nativeId: "native", ownerId: "chat", conversationId: "chat", origin };
}

test("an original shares its conversation's runtime, but has a row of its own", () => {
  expect([LEGACY, ORIGINAL, migrated(), FORK].map(claimTargetOf)).toEqual(["chat", "chat", "native", "fork"]);
  expect([LEGACY, ORIGINAL, migrated(), FORK, ORDINARY_ROUTE].map(listRowIdOf)).toEqual([
    "chat",
    "chat-legacy",
    "chat",
    undefined,
    undefined,
  ]);
});

test.for([
  ["the same migration", migrated(), migrated(), true],
  ["a later migration into the same session", migrated(), migrated({ createdAt: 2 }), false],
  ["a conversation and its original", LEGACY, ORIGINAL, false],
  ["a conversation before and after its migration", LEGACY, migrated(), false],
])("routes are compared: %s", ([, one, other, isSame]) => {
  expect(isSameRoute(one, other)).toBe(isSame);
});

test("neither an undone migration nor a fork is one in force", () => {
  expect([migrated(), migrated({ undoneAt: 2 }), FORK].map(activeMigrationOf)).toEqual([
    { createdAt: 1, undoneAt: null },
    undefined,
    undefined,
  ]);
});
