// What a host has to give for migrated conversations to be added to its own list.
import type { HostTurn, TurnItem } from "../shared/conversation.ts";
import type { BuiltInMode } from "../shared/permissions/modes.ts";

export type NewChat = {
  chatId: string;
  /** The session that the host is to resume. */
  sessionId: string;
  /** The host's own chat that it goes beside, if the conversation is this host's. */
  besideId: string | undefined;
  title: string;
  cwd: string;
  mode: BuiltInMode;
  createdAt: number;
  opening: TurnItem[];
  turns: Pick<HostTurn, "text" | "time" | "items">[];
  /** How many of them the old chat has. */
  legacyTurns: number;
};

/** Of a chat that the bridge has added, or would. `used`: it has gained a message. */
export type ChatState = "absent" | "untouched" | "used";

/** A store as of one moment, read without a write. */
export type StoreView = {
  holds(sourceId: string): boolean;
  /** Throws a refusal if the store has anything that an added chat would need, and that is not known. */
  requireKnownSchema(): void;
  /** Why the host would run a chat wider than this mode, if it would. */
  whyNot(mode: BuiltInMode): string | undefined;
  /** The same each time, so that a run that was killed finds its own chat again. */
  chatIdFor(conversationId: string, sessionId: string): string;
  stateOf(chatId: string): ChatState;
  close(): void;
};

/** A chat that has gained a message by then is not removed. */
export type StoreChanges = { add: NewChat[]; remove: string[] };

export type Destination = {
  appName: string;
  /** Of the host's stores that exist, those that it still writes to, likeliest first. */
  liveStores(stores: string[]): string[];
  /** The store that an upgrade has copied this one's chats to, or else itself. */
  successorOf(store: string): string;
  view(store: string, scratchFolder: string): Promise<StoreView>;
  /** Refuses with `host_running`. */
  requireClosed(store: string): Promise<void>;
  /** Makes all the changes or none, and gives the path of the backup that it made first. */
  write(store: string, changes: StoreChanges): Promise<string>;
};
