// Writes to the index in short transactions, so that a long scan neither blocks its readers nor loses much if it is
// killed.
import { setImmediate as nextTask } from "node:timers/promises";
import { keepHeapSmallOnceLarge } from "../process/heap.ts";
import type { IndexDatabase } from "./database.ts";

const BATCH_MS = 100;
const BATCH_ITEMS = 2500;

/** Changes to the index that have been worked out. Calling the function makes them, inside a transaction. */
export type IndexWrite = () => void;

/**
 * Calls `changesFor` on each item, and commits the writes that it returns a batch at a time. Between batches it yields
 * to the event loop, so that other requests are answered.
 */
export async function runInBatches<Item>(
  db: IndexDatabase,
  items: Iterable<Item>,
  changesFor: (item: Item) => IndexWrite | undefined | Promise<IndexWrite | undefined>,
  afterBatch?: () => unknown,
): Promise<void> {
  let batch: IndexWrite[] = [];
  let startedAt = performance.now();
  const flush = async (): Promise<void> => {
    db.endReading();
    if (batch.length > 0) {
      db.write(() => {
        for (const change of batch) change();
      });
      batch = [];
      await afterBatch?.();
    }
    keepHeapSmallOnceLarge();
    await nextTask();
    startedAt = performance.now();
  };
  try {
    for (const item of items) {
      db.beginReading();
      const changes = await changesFor(item);
      if (changes) batch.push(changes);
      if (batch.length >= BATCH_ITEMS || performance.now() - startedAt > BATCH_MS) await flush();
    }
  } finally {
    db.endReading();
  }
  await flush();
}
