import type { Programs } from "../codex/locate.ts";
import type { BridgePlaces } from "../shared/places.ts";
import type { Store } from "../store/store.ts";
import type { Catalog } from "./catalog.ts";

/** What the command line, the extension methods and the chat commands all work with. */
export type Services = { places: BridgePlaces; programs: Programs; store: Store; catalog: Catalog };
