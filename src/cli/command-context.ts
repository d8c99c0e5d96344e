import { SettingsService } from "../codex/settings-service.ts";
import { LocalCatalog } from "../operations/local-catalog.ts";
import type { Services } from "../operations/services.ts";
import { RecentHolderScan } from "../rollouts/holders/recent-scan.ts";
import { Store } from "../store/store.ts";
import type { Environment } from "./environment.ts";
import type { StandardOutput } from "./standard-output.ts";
import { Terminal } from "./terminal.ts";

const PROGRESS_EVERY_MS = 500;

export const Exit = { done: 0, failed: 1, usage: 2 } as const;
export type ExitCode = (typeof Exit)[keyof typeof Exit];

/** What a subcommand works with. Nothing is opened or started until it is used. */
export type CommandContext = Environment &
  Services & {
    terminal: Terminal;
    json: boolean;
    /** Words the progress of indexing. A subcommand that speaks the user's language replaces this function. */
    describeProgress: (done: number, total: number) => string;
  };

export function createCommandContext(
  environment: Environment,
  output: StandardOutput,
  { json, onlyReads }: { json: boolean; onlyReads: boolean },
): CommandContext & { close: () => Promise<void> } {
  const terminal = new Terminal(output, environment.allowsColour);
  const store = new Store(environment.places.stateFolder);
  let progressShownAt = Date.now();
  const onProgress = (done: number, total: number): void => {
    if (done === total || Date.now() - progressShownAt < PROGRESS_EVERY_MS) return;
    progressShownAt = Date.now();
    terminal.progress(context.describeProgress(done, total));
  };
  const { places, programs } = environment;
  const reader = {
    pid: process.pid,
    settings: new SettingsService(programs, places.codexHome, { expires: !onlyReads }),
    hasGateway: () => false,
    recentLook: new RecentHolderScan(),
  };
  const catalog = new LocalCatalog({ places, store, reader, onlyReads, onProgress });
  const close = async (): Promise<void> => {
    await catalog.close();
    store.close();
  };
  const describeProgress = (done: number, total: number): string => `Reading Codex's files: ${done} of ${total}`;
  const context = { ...environment, terminal, json, store, catalog, describeProgress, close };
  return context;
}
