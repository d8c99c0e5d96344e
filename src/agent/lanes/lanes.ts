import type { ThreadState } from "../session/state.ts";
import type { Lane } from "./lane.ts";
import { legacyLane } from "./legacy.ts";
import { migratedLane } from "./migrated.ts";
import { passThroughLane } from "./pass-through.ts";

/** Selects the lane for a route or a thread's state. A closed or unrouted thread is left to codex-acp. */
export function laneOf({ lane }: Pick<ThreadState, "lane">): Lane {
  if (lane === "legacy") return legacyLane;
  return lane === "migrated" ? migratedLane : passThroughLane;
}
