// The turns that a conversation has and its migrated session does not, and where a replay has to put them in.
import type { Gap } from "../store/migrations.ts";
import type { Material } from "./material.ts";

export function gapsOf({ entries, ownTurns, base }: Material, hostTurns: number): Gap[] {
  const held = new Set(entries.map(({ opens }) => opens?.held));
  const replayed = entries.filter(({ opens }) => opens?.prompts);
  const own = [...ownTurns].flatMap(([turn, rank]): Gap[] => {
    if (held.has(turn)) return [];
    const beforePrompt = replayed.filter((entry) => entry.rank < rank).length;
    return [{ beforePrompt, turn: turn < hostTurns ? { host: turn } : { bridge: turn - hostTurns } }];
  });
  return [...(base?.description.gaps ?? []), ...own];
}
