import type { Places } from "../shared/places.ts";
import type { Store } from "../store/store.ts";
import type { IndexDatabase } from "./database.ts";
import type { ReadingPool } from "./reading-pool.ts";

/** What all code that reads or updates the index is given. */
export type Work = { db: IndexDatabase; store: Store; places: Places };

export type Progress = (done: number, total: number) => void;

/**
 * What an update is given while it holds the index's lock. `openPool` returns the same pool until `closePool` is
 * called.
 */
export type Update = Work & {
  openPool: () => Promise<ReadingPool>;
  closePool: () => void;
  onProgress: Progress | undefined;
};
