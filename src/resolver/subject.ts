import type { Outline, OutlineTurn } from "../sources/outline.ts";
import { distinctiveness } from "./distinctiveness.ts";
import { THRESHOLD } from "./weights.ts";

/** A conversation to resolve. */
export type Subject = Pick<Outline, "conversationId" | "origin" | "model" | "turns"> & {
  /** `exact` if its host stamped each prompt on the machine that ran Codex. Any other clock may be anything. */
  clock: "exact" | "loose";
  /** If its host sent a slow first turn again, how long after the first attempt each began. */
  retryDelays: number[];
  /** Keys of its workspace: as stored, with links resolved, and as its host also spells it. */
  workspaces: string[];
  /** The name of its workspace, if no other folder has that name. */
  uniqueFolderName: string | null;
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
