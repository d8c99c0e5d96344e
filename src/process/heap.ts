import { flushCompileCache } from "node:module";

const LARGE_BYTES = 170 * 2 ** 20;

let isSmall = false;

/**
 * Stops V8 from trading memory for speed. Left alone, it grows its young generation to 128 MiB in a large scan or a
 * long session. Call it once the program is loaded: a changed flag makes V8 reject the compile cache.
 */
export function keepHeapSmall(): void {
  if (isSmall) return;
  isSmall = true;
  flushCompileCache();
  const { setFlagsFromString } = process.getBuiltinModule("node:v8");
  setFlagsFromString("--semi-space-growth-factor=1");
  setFlagsFromString("--heap-growing-percent=30");
}

/** For work that is mostly short, and is then faster with a young generation that may grow. */
export function keepHeapSmallOnceLarge(bytesAboutToBeRead = 0): void {
  if (!isSmall && process.memoryUsage.rss() + bytesAboutToBeRead > LARGE_BYTES) keepHeapSmall();
}
