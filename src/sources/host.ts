// The interface that each host implements. To add a host, put a folder beside this file and a line in `registered.ts`.

import type { HostChat, Problem, TurnItem } from "../shared/conversation.ts";
import type { Machine } from "../shared/places.ts";
import type { PromptMarker } from "../shared/shown-turns.ts";
import type { HostApp, StoreLimits } from "./app.ts";

/** One conversation in a host's store. The index reads it only if its fingerprint has changed. */
export type HostStoreEntry = {
  sourceId: string;
  fingerprint: string;
  /** Gives undefined if the entry turns out to be no conversation. Whatever cannot be read is added to `problems`. */
  read(problems: Problem[]): HostChat | undefined;
};

export type HostStoreScan = {
  entries: HostStoreEntry[];
  /** The entries are all that the store holds, so any conversation that is not among them is gone. */
  isWhole: boolean;
  /** A value that is given to the next scan, which may then list only what has changed since this one. */
  bookmark?: string;
  problems?: Problem[];
  /** Set for a store that chats can be added to. */
  limits?: StoreLimits;
};

export type HostStoreReader = {
  /** Lists a large store's conversations without their turns, so that they can be shown while they are being read. */
  previews?(): HostChat[];
  scan(bookmark: string | undefined): HostStoreScan;
  close?(): void;
};

/** How a host's prompts differ from what its user typed. */
export type PromptWrapping = {
  /** Gives each thing that the user may have typed, likeliest first. Empty if the prompt does not have this wrapper. */
  unwrap(sent: string): string[];
  /** Removes what the host stored with a message but never sent to Codex. */
  withoutAdditions?(stored: string): string;
  /** The paths of the files that were attached to a stored message. */
  listAttachments?(stored: string): string[];
  /** Gives what the user typed, from the title that codex-acp makes by putting a first prompt on one line. */
  unwrapTitle?(title: string): string | undefined;
  /** Whether a title holds only the start of the wrapper, and so says nothing about its conversation. */
  isWrapperTitle?(title: string): boolean;
};

export type Host = {
  /** The name is in lower-case letters. It ends the ids of the host's conversations, so it can never change. */
  name: string;
  /** `exact` if the host stamped each prompt on the machine that ran Codex, so that its times match the rollouts'. */
  clock: "exact" | "loose";
  /** `store` if the host's id for a conversation is unique only within one file. */
  idsAreUniqueIn: "host" | "store";
  /**
   * Gives the paths of the host's stores, existing or not, oldest kind first. `imported` are the paths that the user
   * has imported for this host.
   */
  stores(machine: Machine | undefined, imported: string[]): string[];
  /** The environment variables that move the host's standard stores. */
  variables?: string[];
  /** Whether a path that the user imports is one of this host's stores or folders. */
  recognises?(path: string): boolean;
  /**
   * Opens a store, and throws if it cannot be read. What was read from it earlier then stays in the index. Most
   * commands find a store unchanged, so a host should import its parsers only here.
   */
  open(store: string, scratchFolder: string, marker: PromptMarker): HostStoreReader | Promise<HostStoreReader>;
  /** Lists the files whose change means that the store has changed. By default, that is the store's own path. */
  listFiles?(store: string): string[];
  /** Lists the paths to watch for a store, existing or not. The name `*` stands for every file of its folder. */
  listWatchPaths?(store: string): string[];
  /** Merges a conversation that two of the host's stores hold. By default, the newer store's is used. */
  merge?(older: HostChat, newer: HostChat): HostChat;
  wrapping?: PromptWrapping;
  /** Gives a turn's items as they are to be shown, without the host's own noise. */
  tidy?(items: TurnItem[]): TurnItem[];
  /** Set if a migrated conversation can be added to the host's own list. */
  app?: HostApp;
  /**
   * Set if the host sent a slow first turn again. `delays` are the milliseconds from the first attempt to each later
   * one, and `timeoutError` is the error that it stored for an attempt that it gave up on.
   */
  retries?: { delays: number[]; timeoutError: string };
  /** Gives other spellings of a workspace. Both `key` and the results are spelled as `workspaceKey` does. */
  workspaceAliases?(key: string): string[];
  /**
   * Whether the host gives this name to a folder that it makes for a chat with no workspace. Folders with the same such
   * name are one workspace, wherever it has been moved.
   */
  isTemporaryFolderName?(name: string): boolean;
};
