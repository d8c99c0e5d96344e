import type { RolloutPart } from "./rollout-lines.ts";
import type { RolloutSummary } from "./summary.ts";

/** The result of reading one thread's rollout. */
export type RolloutReading = {
  parts: RolloutPart[];
  /** The summary up to the last whole line. A later read goes on from this one. */
  resumable: RolloutSummary;
  /** The summary with the unfinished end of the file too. Undefined if there is none, or the file is too large. */
  settled?: RolloutSummary;
  /** The rollout is past one of the limits in `limits.ts`, so only its start was read. */
  isTooLarge: boolean;
};

export function summaryOfReading(reading: RolloutReading): RolloutSummary {
  return reading.settled ?? reading.resumable;
}
