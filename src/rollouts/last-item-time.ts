import { decodeLineHead, parseLineTime, parseLineType } from "./line-patterns.ts";
import { tryReadFileStamp } from "./rollout-files.ts";
import { readLastLines } from "./rollout-lines.ts";

const ROLLOUT_TAIL_BYTES = 128 * 1024;

/**
 * Reads when the model was last given or said something in an uncompressed rollout, or gives undefined if that was not
 * later than `after`. Only the file's end is read. If that has no item, the file's own time is used.
 */
export function readLastItemTime(path: string, after: number): number | undefined {
  const stamp = tryReadFileStamp(path);
  if (!stamp || stamp.modifiedAt <= after) return undefined;
  const lastItem = readLastLines(path, ROLLOUT_TAIL_BYTES).findLast(
    (line) => parseLineType(decodeLineHead(line)) === "response_item",
  );
  const time = (lastItem && parseLineTime(decodeLineHead(lastItem))) || stamp.modifiedAt;
  return time > after ? time : undefined;
}
