import { addedRows, contentsOf, installAionUi } from "./aionui-schemas.ts";

export const FIRST = "The vault code is PELICAN.";

export function seeded(world, era = "1.9", options = {}) {
  installAionUi(world, era);
  return { ...world.seed([FIRST], options), before: contentsOf(world.databasePath) };
}

export function extraOfAdded(world, before) {
  return addedRows(before, contentsOf(world.databasePath)).conversations.map(({ extra }) => JSON.parse(extra));
}
