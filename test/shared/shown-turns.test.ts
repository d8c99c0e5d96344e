import { expect, test } from "vitest";
import { isShownTurnOutdated, pairShownTurns } from "../../src/shared/shown-turns.ts";

const MINUTE = 60_000;

function turn(mark, minute, own) {
  return { mark, time: minute * MINUTE, own: own && { isAnswered: true, mayDiffer: false, ...own } };
}

function answered(wanted) {
  return { ...wanted, isAnswered: true };
}

test.for([
  ["the same turns", [turn(1, 0), turn(2, 1)], [turn(1, 0), turn(2, 1)], [0, 1]],
  ["a chat that lacks one", [turn(1, 0), turn(3, 2)], [turn(1, 0), turn(2, 1), turn(3, 2)], [0, -1, 1]],
  ["repeats under a wrong clock", [turn(1, 90), turn(1, 91)], [turn(1, 0), turn(1, 1)], [0, 1]],
  ["a repeat that the chat lacks", [turn(1, 9)], [turn(1, 0), turn(1, 9)], [-1, 0]],
  ["a failed try and its retry", [turn(1, 0, { isAnswered: false }), turn(1, 1, {})], [turn(1, 0)], [1]],
  ["a failed try that was answered elsewhere", [turn(1, 0, { isAnswered: false })], [answered(turn(1, 1))], [-1]],
  ["a failed try that reached Codex", [turn(1, 0, { isAnswered: false })], [turn(1, 0)], [0]],
  ["a prompt that was sent with a file", [turn(1, 5, { mayDiffer: true })], [turn(2, 5.5)], [0]],
  ["that, and a turn of another time", [turn(1, 5, { mayDiffer: true })], [turn(2, 9)], [-1]],
  ["another prompt at the same time", [turn(1, 5, {})], [turn(2, 5)], [-1]],
])("which shown turn stands for each wanted one, given %s", ([, shown, wanted, expected]) => {
  const pairs = pairShownTurns(shown, wanted);
  expect(wanted.map((each) => shown.indexOf(pairs.get(each)))).toEqual(expected);
});

test.for([
  ["from the same session", { origin: "a" }, "a", false],
  ["from another session", { origin: "a" }, "b", true],
  ["by release 0.2.0", {}, "a", true],
  ["from a session that is gone", { origin: "a" }, "", false],
  ["by the user", { own: {} }, "a", false],
])("whether rows that were written %s are written again", ([, shown, origin, expected]) => {
  expect(isShownTurnOutdated(shown, { origin })).toBe(expected);
});

test("a repeated prompt that the user said in the chat is paired with the turn after it, however slow the start", () => {
  const shown = { mark: 1, time: 100_000, own: { index: 0, isAnswered: true, mayDiffer: false } };
  const [before, after] = [95_000, 120_000].map((time) => ({ mark: 1, time, isAnswered: true }));
  expect([...pairShownTurns([shown], [before, after]).keys()]).toEqual([after]);
});
