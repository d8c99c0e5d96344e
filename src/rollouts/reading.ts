import type { RolloutPart } from "./rollout-lines.ts";
import type { RolloutSummary } from "./summary.ts";

export type Reading = {
  parts: RolloutPart[];
  /** Up to the last whole line, where a later read goes on. */
  resumable: RolloutSummary;
  /** With the unfinished end of the file too, where that makes a difference. */
  settled?: RolloutSummary;
  isTooLarge: boolean;
};

export function summaryOf(reading: Reading): RolloutSummary {
  return reading.settled ?? reading.resumable;
}
