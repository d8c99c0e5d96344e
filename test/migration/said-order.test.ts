import { expect, test } from "vitest";
import { orderAsSaid, placeLaterTurns } from "../../src/migration/said-order.ts";
import { copy, link } from "../support/situations.ts";

const after = (hostTurns) => ({ saidAfter: { hostTurns, sessionBytes: {} } });

test.for([
  ["between the host's turns", 3, [after(1), after(1), after(2)], [0, 3, 4, 1, 5, 2]],
  ["before all of them", 1, [after(0)], [1, 0]],
  ["after all of them, if an older store does not say", 2, [{ saidAfter: null }], [0, 1, 2]],
  ["after more than the host has now", 1, [after(5)], [0, 1]],
])("a turn made through the bridge can come %s", ([, hostTurns, bridgeTurns, expected]) => {
  expect(orderAsSaid(hostTurns, bridgeTurns).map(({ turn }) => turn)).toEqual(expected);
});

test.for([
  ["before them", 15, [1.5, 1.5]],
  ["between them", 25, [0.5, 1.5]],
  ["after them", 35, [0.5, 0.5]],
  ["by a clock that puts it before the migration", 5, [0.5, 0.5]],
  ["at no known time", null, [0.5, 0.5]],
])("the later turns of a copy are placed around a turn that the host gained %s", ([, time, expected]) => {
  const chain = [link("first", [0], { times: [1] }), link("second", [1], { times: [time] })];
  const continued = copy("copy", { laterTurns: 2, migratedAt: 10, times: [1, 20, 30] });
  const places = placeLaterTurns(continued, chain, [{ turn: 0 }, { turn: 1 }]);
  expect([...places.values()].map(({ rank }) => rank)).toEqual(expected);
});
