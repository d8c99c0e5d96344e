import { flushCompileCache } from "node:module";

const LARGE_BYTES = 170 * 2 ** 20;

let isKeptSmall = false;

/**
 * Stops V8 from trading memory for speed. Left alone, V8 grows its young generation to 128 MiB in a large scan or a
 * long session. Call this only once the program is loaded, because a changed flag makes V8 reject the compile cache.
 */
export function keepHeapSmall(): void {
  if (isKeptSmall) return;
  isKeptSmall = true;
  flushCompileCache();
  const { setFlagsFromString } = process.getBuiltinModule("node:v8");
  setFlagsFromString("--semi-space-growth-factor=1");
  setFlagsFromString("--heap-growing-percent=30");
}

/**
 * Calls `keepHeapSmall` only if the process is large, or is about to become so. This suits work that is usually short,
 * and is then faster with a young generation that may grow.
 */
export function keepHeapSmallOnceLarge(bytesAboutToBeRead = 0): void {
  if (!isKeptSmall && process.memoryUsage.rss() + bytesAboutToBeRead > LARGE_BYTES) keepHeapSmall();
}
