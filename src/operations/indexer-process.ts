// Serves the catalog to one agent over stdio, so that reading rollouts never holds up a session's messages.
import { constants, setPriority } from "node:os";
import { createBirpc } from "birpc";
import { SettingsService } from "../codex/settings-service.ts";
import type { Places } from "../shared/places.ts";
import { Store } from "../store/store.ts";
import type { Catalog } from "./catalog.ts";
import { channelOver } from "./indexer-channel.ts";
import { LocalCatalog } from "./local-catalog.ts";

try {
  setPriority(constants.priority.PRIORITY_BELOW_NORMAL);
} catch {
  // It already runs at a lower priority, which only the system may raise.
}

/** The agent's side of the channel. */
export type Agent = { places(): Places; hasGateway(): Promise<boolean> };

const channel = channelOver(process.stdin, process.stdout);
const { promise: opened, resolve } = Promise.withResolvers<LocalCatalog>();
const agent = createBirpc<Agent>(
  {},
  {
    ...channel,
    resolver: async (name) => {
      const catalog = await opened;
      const method = catalog[name as keyof Catalog] as (...args: unknown[]) => unknown;
      // JSON turns an argument that was left out into null.
      return (...args: unknown[]) => method.call(catalog, ...args.map((each) => each ?? undefined));
    },
  },
);
// Every change to the index is a transaction, so an update can be left at any point.
process.stdin.on("end", () => process.exit(0));
function catalogFor(places: Places): LocalCatalog {
  const programs = { acpPath: undefined, legacyCodexPath: undefined, env: process.env };
  const settings = new SettingsService(programs, places.codexHome);
  const reader = { pid: process.ppid, settings, hasGateway: () => agent.hasGateway() };
  return new LocalCatalog({ places, store: new Store(places.stateFolder), reader });
}
resolve(agent.places().then(catalogFor));
