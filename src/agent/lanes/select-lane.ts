import type { ThreadState } from "../session/state.ts";
import type { Lane } from "./lane.ts";
import { legacyLane } from "./legacy/legacy-lane.ts";
import { migratedLane } from "./migrated/migrated-lane.ts";
import { passThroughLane } from "./pass-through.ts";

/** Selects the lane for a route or a thread's state. A closed or unrouted thread is left to codex-acp. */
export function selectLane({ lane }: Pick<ThreadState, "lane">): Lane {
  if (lane === "legacy") return legacyLane;
  return lane === "migrated" ? migratedLane : passThroughLane;
}
