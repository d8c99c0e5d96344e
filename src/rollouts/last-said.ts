import { headOf, timeIn, typeIn } from "./line-marks.ts";
import { tryStampOf } from "./rollout-files.ts";
import { lastLinesOf } from "./rollout-lines.ts";

const TAIL_BYTES = 128 * 1024;

/** When the model was last given or said something in a plain rollout, if that is past `after`. Only its end is read. */
export function lastSaidAt(path: string, after: number): number | undefined {
  const stamp = tryStampOf(path);
  if (!stamp || stamp.modifiedAt <= after) return undefined;
  const lastItem = lastLinesOf(path, TAIL_BYTES).findLast((line) => typeIn(headOf(line)) === "response_item");
  const time = (lastItem && timeIn(headOf(lastItem))) || stamp.modifiedAt;
  return time > after ? time : undefined;
}
