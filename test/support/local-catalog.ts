import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { UNKNOWN_SETTINGS } from "../../src/codex/settings.ts";
import { LocalCatalog } from "../../src/operations/local-catalog.ts";
import { Store } from "../../src/store/store.ts";
import { scratchFolder } from "./scratch.ts";

/** For tests of the index, in which Codex's settings play no part. */
export const READER = {
  pid: process.pid,
  settings: { get: async () => ({ in: () => UNKNOWN_SETTINGS }) },
  hasGateway: () => false,
};

function placesIn(root = scratchFolder()) {
  const home = join(root, "home");
  const codexHome = join(home, ".codex");
  mkdirSync(codexHome, { recursive: true });
  return {
    codexHome,
    stateFolder: join(root, "state"),
    machine: { platform: "linux", home, env: {} },
  };
}

/** The services of a subcommand, in this process. */
export function servicesFor(places = placesIn()) {
  const store = new Store(places.stateFolder);
  const catalog = new LocalCatalog({ places, store, reader: READER });
  onTestFinished(async () => {
    await catalog.close();
    store.close();
  });
  return { places, store, catalog };
}
