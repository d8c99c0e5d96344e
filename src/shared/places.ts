/** The facts about a machine that decide where a host keeps its data. */
export type Machine = { platform: NodeJS.Platform; home: string; env: NodeJS.ProcessEnv };

/**
 * A path that the user imported. `origin` is the path that it first had, from which its conversations' ids are made.
 */
export type ImportedSource = { path: string; host: string; origin: string };

/** Where the bridge reads and writes. Plain data, because the indexer process is given a copy. */
export type BridgePlaces = {
  codexHome: string;
  stateFolder: string;
  machine: Machine;
};
