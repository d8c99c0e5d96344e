// The turns that a conversation has and its migrated session does not, and where a replay has to put them in.
import type { Gap } from "../store/migrations.ts";
import type { Material } from "./material.ts";
import { isQuoted, turnNumberOfGap } from "./quoted-turns.ts";

/** The base's gaps that are not filled with quoted text. Each filled gap adds one prompt before the later gaps. */
function findUnquotedGapsOfBase({ entries, base }: Material, hostTurns: number): Gap[] {
  const quoted = new Set(entries.filter(isQuoted).map(({ piece }) => piece.turn));
  const left: Gap[] = [];
  for (const [index, gap] of (base?.description.gaps ?? []).entries()) {
    const quotedBefore = index - left.length;
    if (!quoted.has(turnNumberOfGap(gap, hostTurns)))
      left.push({ ...gap, beforePrompt: gap.beforePrompt + quotedBefore });
  }
  return left;
}

export function findReplayGaps(material: Material, hostTurns: number): Gap[] {
  const { entries, ownTurns } = material;
  const held = new Set(entries.map(({ opens }) => opens?.held));
  const replayed = entries.filter(({ opens }) => opens?.prompts);
  const own = [...ownTurns].flatMap(([turn, rank]): Gap[] => {
    if (held.has(turn)) return [];
    const beforePrompt = replayed.filter((entry) => entry.rank < rank).length;
    return [{ beforePrompt, turn: turn < hostTurns ? { host: turn } : { bridge: turn - hostTurns } }];
  });
  return [...findUnquotedGapsOfBase(material, hostTurns), ...own];
}
