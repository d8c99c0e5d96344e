import type { Places } from "../shared/places.ts";
import type { Store } from "../store/store.ts";
import type { IndexDatabase } from "./database.ts";
import type { ReadingPool } from "./reading-pool.ts";

/** What both sides of the index work with. */
export type Work = { db: IndexDatabase; store: Store; places: Places };

export type Progress = (done: number, total: number) => void;

/** The same while the index's lock is held. `openPool` gives the same pool until it is closed. */
export type Update = Work & {
  openPool: () => Promise<ReadingPool>;
  closePool: () => void;
  onProgress: Progress | undefined;
};
