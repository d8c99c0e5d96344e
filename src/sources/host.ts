// What a host has to give. To add one, put a folder beside this file and a line in `registered.ts`.

import type { HostChat, Problem, TurnItem } from "../shared/conversation.ts";
import type { Machine } from "../shared/places.ts";
import type { Marker } from "../shared/shown-turns.ts";
import type { HostApp, StoreLimits } from "./app.ts";

/** One conversation in a store. It is read only if its fingerprint has changed. */
export type Entry = {
  sourceId: string;
  fingerprint: string;
  /** Undefined for what turns out to be no conversation. `problems` takes whatever could not be read. */
  read(problems: Problem[]): HostChat | undefined;
};

export type Scan = {
  entries: Entry[];
  /** Whatever is not among the entries is gone. */
  isWhole: boolean;
  /** Given to the next scan, which may then list only what has changed since. */
  bookmark?: string;
  problems?: Problem[];
  /** Of a store that chats can be added to. */
  limits?: StoreLimits;
};

export type StoreReader = {
  /** For a large store: its conversations without their turns, to be listed while they are being read. */
  previews?(): HostChat[];
  scan(bookmark: string | undefined): Scan;
  close?(): void;
};

/** How a host's prompts differ from what its user typed. */
export type Wrapping = {
  /** Each thing that the user may have typed, likeliest first. Empty if the prompt is not wrapped in this way. */
  unwrap(sent: string): string[];
  /** Without what the host stored with a message and never sent. */
  withoutAdditions?(stored: string): string;
  /** The paths of the files that were attached to a stored message. */
  attachmentsOf?(stored: string): string[];
  /** What the user typed, given the title that codex-acp makes of a first prompt, which is all on one line. */
  unwrapTitle?(title: string): string | undefined;
  /** A title that was cut out of the wrapper, and so says nothing about its conversation. */
  isWrapperTitle?(title: string): boolean;
};

export type Host = {
  /** Lower-case letters. It ends the ids of its conversations, so it can never change. */
  name: string;
  /** `exact` if it stamped each prompt on the machine that ran Codex. */
  clock: "exact" | "loose";
  /** `store` if an id means something only within one file. */
  idsAreUniqueIn: "host" | "store";
  /** Where its stores are or would be, oldest kind first. `imported` are the paths that it has recognised. */
  stores(machine: Machine | undefined, imported: string[]): string[];
  /** The environment variables that move its standard stores. */
  variables?: string[];
  recognises?(path: string): boolean;
  /**
   * Throws if the store cannot be read. What was read from it before then stays known. Most commands find a store
   * unchanged, so its parsers are best loaded only here.
   */
  open(store: string, scratchFolder: string, marker: Marker): StoreReader | Promise<StoreReader>;
  /** The files whose change is the store's. By default, the store alone. */
  filesOf?(store: string): string[];
  /** The same for the watcher, existing or not. The name `*` stands for every file of its folder. */
  watchPathsOf?(store: string): string[];
  /** One conversation from two stores. By default, the newer copy. */
  merge?(older: HostChat, newer: HostChat): HostChat;
  wrapping?: Wrapping;
  /** A turn's items as they are shown, without the host's own noise. */
  tidy?(items: TurnItem[]): TurnItem[];
  /** If a migrated conversation can be added to the host's own list. */
  app?: HostApp;
  /** If it sent a slow first turn again: how long after the first attempt each began, and its error for one that it gave up on. */
  retries?: { delays: number[]; timeoutError: string };
  /** Other spellings of a workspace, given as `workspaceKey` spells it. */
  workspaceAliases?(key: string): string[];
  /** The host made a folder of this name for a chat that had none. It is one workspace, wherever it has been moved. */
  isTemporaryFolderName?(name: string): boolean;
};
