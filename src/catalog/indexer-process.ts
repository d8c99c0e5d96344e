// Serves the catalog to one agent over stdio, so that reading rollouts never holds up a session's messages.
import { constants, setPriority } from "node:os";
import { Peer } from "../rpc/peer.ts";
import type { Places } from "../shared/places.ts";
import { Store } from "../store/store.ts";
import type { Catalog } from "./catalog.ts";
import { LocalCatalog } from "./local-catalog.ts";

try {
  setPriority(constants.priority.PRIORITY_BELOW_NORMAL);
} catch {
  // It already runs at a lower priority, which only the system may raise.
}

const agent = new Peer(process.stdin, process.stdout);
let catalog: LocalCatalog | undefined;

await agent.listen({
  message: (message) => {
    if (message.method === undefined) return;
    if (message.id === undefined) {
      const places = message.params as Places;
      catalog = new LocalCatalog({ places, store: new Store(places.stateFolder), bridgePid: process.ppid });
      return;
    }
    const method = catalog?.[message.method as keyof Catalog] as (...args: unknown[]) => Promise<unknown>;
    void agent.answer(message.id, () => method.apply(catalog, message.params as unknown[]));
  },
  rejected: () => {},
});
catalog?.close();
process.exit(0);
