// The indexer process, which serves the catalog to one agent over stdio. It is a process of its own so that reading
// rollouts never holds up a session's messages.
import { constants, setPriority } from "node:os";
import { createBirpc } from "birpc";
import { SettingsService } from "../codex/settings-service.ts";
import type { BridgePlaces } from "../shared/places.ts";
import { Store } from "../store/store.ts";
import type { Catalog } from "./catalog.ts";
import { type AgentForIndexer, createIndexerChannel } from "./indexer-channel.ts";
import { LocalCatalog } from "./local-catalog.ts";

try {
  setPriority(constants.priority.PRIORITY_BELOW_NORMAL);
} catch {
  // The process already has a lower priority than that, and is not allowed to raise it.
}

const channel = createIndexerChannel(process.stdin, process.stdout);
const { promise: openedCatalog, resolve: resolveCatalog } = Promise.withResolvers<LocalCatalog>();
const agent = createBirpc<AgentForIndexer>(
  {},
  {
    ...channel,
    resolver: async (name) => {
      const catalog = await openedCatalog;
      const method = catalog[name as keyof Catalog] as (...args: unknown[]) => unknown;
      // JSON turns an argument that was left out into null.
      return (...args: unknown[]) => method.call(catalog, ...args.map((each) => each ?? undefined));
    },
  },
);
// Exiting in the middle of an update is safe, because every change to the index is a transaction.
process.stdin.on("end", () => process.exit(0));

function openLocalCatalog(places: BridgePlaces): LocalCatalog {
  const programs = { acpPath: undefined, legacyCodexPath: undefined, env: process.env };
  const settings = new SettingsService(programs, places.codexHome);
  const reader = { pid: process.ppid, settings, hasGateway: () => agent.hasGateway() };
  return new LocalCatalog({ places, store: new Store(places.stateFolder), reader });
}

resolveCatalog(agent.places().then(openLocalCatalog));
