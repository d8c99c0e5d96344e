import { closeSync, openSync, readSync, statSync } from "node:fs";

const TAIL_BYTES = 128 * 1024;
const MODEL_ITEM = /^\{"timestamp":"([^"]+)",(?:"\w+":\d+,)?"type":"response_item"/gm;

function tailOf(path: string, size: number): string {
  const bytes = Buffer.allocUnsafe(Math.min(TAIL_BYTES, size));
  const file = openSync(path, "r");
  try {
    return bytes.toString("latin1", 0, readSync(file, bytes, 0, bytes.length, size - bytes.length));
  } finally {
    closeSync(file);
  }
}

/** When the model was last given or said something in a plain rollout, if that is past `after`. Only its end is read. */
export function lastSaidAt(path: string, after: number): number | undefined {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats || stats.mtimeMs <= after) return undefined;
  const stamp = [...tailOf(path, stats.size).matchAll(MODEL_ITEM)].at(-1)?.[1];
  const time = stamp === undefined ? stats.mtimeMs : Date.parse(stamp);
  return time > after ? time : undefined;
}
