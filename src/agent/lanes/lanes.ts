import type { ThreadState } from "../session/state.ts";
import type { Lane } from "./lane.ts";
import { legacyLane } from "./legacy.ts";
import { migratedLane } from "./migrated.ts";
import { passThroughLane } from "./pass-through.ts";

/** Of a route or a thread's state. A thread that is in no lane is codex-acp's business, if it is anyone's. */
export function laneOf({ lane }: Pick<ThreadState, "lane">): Lane {
  if (lane === "legacy") return legacyLane;
  return lane === "migrated" ? migratedLane : passThroughLane;
}
