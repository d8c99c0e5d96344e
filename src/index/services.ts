import type { BridgePlaces } from "../shared/places.ts";
import type { Store } from "../store/store.ts";
import type { IndexDatabase } from "./database.ts";
import type { ReadingPool } from "./reading-pool.ts";

/** What all code that reads or updates the index is given. */
export type IndexServices = { db: IndexDatabase; store: Store; places: BridgePlaces };

export type ProgressListener = (done: number, total: number) => void;

/**
 * What an update is given while it holds the index's lock. `openPool` returns the same pool until `closePool` is
 * called.
 */
export type UpdateServices = IndexServices & {
  openPool: () => Promise<ReadingPool>;
  closePool: () => void;
  onProgress: ProgressListener | undefined;
};
