import type { Outline, OutlineTurn } from "../shared/outline.ts";
import { distinctiveness } from "./distinctiveness.ts";
import { THRESHOLD } from "./weights.ts";

/** A conversation to resolve. */
export type Subject = Pick<Outline, "conversationId" | "source" | "origin" | "model" | "turns"> & {
  /** Keys of its workspace: as stored, and with links resolved. */
  workspaces: string[];
  /** Sessions that the user confirmed or a migration froze, newest decision first. They outrank inference. */
  pinned: string[];
};

export type WeighedTurn = OutlineTurn & { index: number; weight: number };

/** A subject with what every comparison needs worked out once. */
export type Prepared = Omit<Subject, "turns"> & {
  turns: WeighedTurn[];
  byPrompt: Map<string, WeighedTurn[]>;
  byCallId: Map<string, WeighedTurn>;
  hasDistinctivePrompt: boolean;
};

export function uniqueCallIds(turn: { callIds: string[] }): string[] {
  return turn.callIds.filter((id) => id.length >= THRESHOLD.callIdLength);
}

export function prepare(subject: Subject): Prepared {
  const turns = subject.turns.map((turn, index) => ({ ...turn, index, weight: distinctiveness(turn.prompt) }));
  return {
    ...subject,
    turns,
    byPrompt: Map.groupBy(turns, (turn) => turn.prompt),
    byCallId: new Map(turns.flatMap((turn) => uniqueCallIds(turn).map((id) => [id, turn] as const))),
    hasDistinctivePrompt: turns.some((turn) => turn.weight >= THRESHOLD.distinctive),
  };
}
