import { headOf, timeIn, typeIn } from "./line-marks.ts";
import { tryStampOf } from "./rollout-files.ts";
import { lastLinesOf } from "./rollout-lines.ts";

const TAIL_BYTES = 128 * 1024;

/**
 * Reads when the model was last given or said something in an uncompressed rollout, or gives undefined if that was not
 * later than `after`. Only the file's end is read. If that has no item, the file's own time is used.
 */
export function lastSaidAt(path: string, after: number): number | undefined {
  const stamp = tryStampOf(path);
  if (!stamp || stamp.modifiedAt <= after) return undefined;
  const lastItem = lastLinesOf(path, TAIL_BYTES).findLast((line) => typeIn(headOf(line)) === "response_item");
  const time = (lastItem && timeIn(headOf(lastItem))) || stamp.modifiedAt;
  return time > after ? time : undefined;
}
