import { expect, test } from "vitest";
import { saidOrder } from "../../src/migration/said-order.ts";

const after = (hostTurns) => ({ saidAfter: { hostTurns, sessionBytes: {} } });

test.for([
  ["between the host's turns", 3, [after(1), after(1), after(2)], [0, 3, 4, 1, 5, 2]],
  ["before all of them", 1, [after(0)], [1, 0]],
  ["after all of them, if an older store does not say", 2, [{ saidAfter: null }], [0, 1, 2]],
  ["after more than the host has now", 1, [after(5)], [0, 1]],
])("a turn made through the bridge can come %s", ([, hostTurns, bridgeTurns, expected]) => {
  expect(saidOrder(hostTurns, bridgeTurns).map(({ turn }) => turn)).toEqual(expected);
});
