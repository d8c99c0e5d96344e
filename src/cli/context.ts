import { findConversation } from "../conversations/find-by-id.ts";
import { LocalCatalog } from "../operations/local-catalog.ts";
import type { Services } from "../operations/services.ts";
import type { Conversation } from "../protocol/schemas.ts";
import { Store } from "../store/store.ts";
import type { Environment } from "./environment.ts";
import { Terminal } from "./terminal.ts";

const PROGRESS_EVERY_MS = 500;

export const Exit = { done: 0, failed: 1, usage: 2 } as const;
export type ExitCode = (typeof Exit)[keyof typeof Exit];

/** What a subcommand works with. Nothing is opened or started until it is used. */
export type Context = Environment & Services & { terminal: Terminal; json: boolean };

export function createContext(environment: Environment, json: boolean): Context & { close: () => Promise<void> } {
  const terminal = new Terminal(environment.allowsColour);
  const store = new Store(environment.places.stateFolder);
  let shownAt = Date.now();
  const onProgress = (done: number, total: number): void => {
    if (Date.now() - shownAt < PROGRESS_EVERY_MS) return;
    shownAt = Date.now();
    terminal.progress(`Reading rollouts: ${done} of ${total}`);
  };
  const catalog = new LocalCatalog({ places: environment.places, store, bridgePid: process.pid, onProgress });
  const close = async (): Promise<void> => {
    await catalog.close();
    store.close();
  };
  return { ...environment, terminal, json, store, catalog, close };
}

export async function conversationNamed({ catalog }: Context, typed: string): Promise<Conversation> {
  return findConversation((await catalog.status()).conversations, typed);
}
