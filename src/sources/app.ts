// The interface of an app that migrated conversations can be put into: the pure rules that a plan asks, and the writes
// that the plan leads to.
import type { Programs } from "../codex/locate.ts";
import type { SandboxConfig } from "../codex/sandbox-config.ts";
import type { Into } from "../protocol/schemas.ts";
import type { HostTurn, TurnItem } from "../shared/conversation.ts";
import type { BuiltInMode } from "../shared/permissions/modes.ts";
import type { Policy } from "../shared/permissions/policy.ts";
import type { Precedent, TurnPermissions } from "../shared/permissions/turn-permissions.ts";
import type { PromptMarker, WantedTurn } from "../shared/shown-turns.ts";

/** What one of an app's stores cannot do. */
export type StoreLimits = {
  /** Why no chat can be added to the store, if that is so. */
  unsupported?: string;
  /** For each mode that the app would not keep, the reason. */
  modes: Partial<Record<BuiltInMode, string>>;
  /**
   * Set if this version of the app brings an old Codex of its own, to which ChatGPT offers no model after
   * `newestModel`. `wayOut` tells the user what to do about that.
   */
  oldCodex?: { newestModel: string; wayOut: string };
};

/** What an app needs to know to say which mode it would run a conversation in. */
export type AppModeQuery = {
  permissions: TurnPermissions;
  precedent: Precedent;
  /** The user has chosen the mode, now or before. */
  isChosen: boolean;
  sandbox: SandboxConfig;
  limits: StoreLimits;
};

/**
 * The mode that an app would run a chat in, with the reason if that is narrower than in the bridge, or else the
 * obstacle that keeps the chat out. With a `profile`, the app restores that permission profile by its name, and `mode`
 * applies only once the profile is gone.
 */
export type ModeInApp = { mode: BuiltInMode; whyNarrower?: string; profile?: string } | { obstacle: string };

/** The facts about an existing copy that decide whether an app can open it, and with which permissions. */
export type CopyTraits = {
  /** The copy's header has a source that Codex's own list shows. */
  isListed: boolean;
  /** The copy is not compressed, and does not continue an earlier file. */
  isOnePlainFile: boolean;
  savedPolicy: Policy;
};

/** What a copy has to allow and forbid for a conversation to go on in an app. */
export type CopyDemands = {
  mode: BuiltInMode;
  profile: string | undefined;
  /** The user is choosing the mode now, so a narrower one will not do. */
  isExact: boolean;
  /** The conversation has full access, so nothing that the app restores is too wide. */
  allowsAll: boolean;
  asksEveryCommand: boolean;
  sandbox: SandboxConfig;
  limits: StoreLimits;
};

/** A turn with all that is needed to write it into an added chat. */
export type AddedChatTurn = Pick<HostTurn, "text" | "time" | "items"> & WantedTurn;

export type AddedChatText = {
  /** The id of the host's own old chat, which the added chat goes beside. Undefined if another host held it. */
  besideId: string | undefined;
  title: string;
  createdAt: number;
  opening: TurnItem[];
  turns: AddedChatTurn[];
  /** How many of `turns` the old chat has too. */
  oldTurns: number;
};

/**
 * A chat to add or, with a `chatId`, to bring up to date. Its text is read only when the chat is about to be written.
 */
export type ChatToPut = {
  conversationId: string;
  chatId: string | undefined;
  sessionId: string;
  cwd: string;
  mode: BuiltInMode;
  /** The model that the chat asks for is no longer offered, so that choice is to be removed. */
  dropsModel: boolean;
  readText(): Promise<AddedChatText>;
};

/** `remove` has the ids of the added chats to take out of the app's store. */
export type AppStoreChanges = { put: ChatToPut[]; remove: string[] };

export type AppWriteResult = {
  /** The path of the backup that was made first, if the app makes one. */
  backup?: string;
  /** The id of each new chat, by the id of its conversation. */
  added: Map<string, string>;
  /** For each chat that could not be removed, the cause. */
  failures: Map<string, string>;
};

export type AppWriteDependencies = {
  programs: Programs;
  marker: PromptMarker;
  /** Archives a session through this process's own codex-acp. No other Codex can archive one that it has loaded. */
  archiveOwn?: (sessionId: string) => Promise<void>;
};

export type RestoredBackup = {
  store: string;
  /** The path of a new backup, of the store as it was before the restore. */
  backup: string;
  /** Whether the restore took away a chat that the store had before. */
  hasLost(chatId: string): boolean;
};

export type Destination = {
  /** Throws the refusal `host_running` if the app has the store open. */
  requireClosed?(store: string): Promise<void>;
  write(store: string, changes: AppStoreChanges, dependencies: AppWriteDependencies): Promise<AppWriteResult>;
  /** Restores a backup that `write` made, over whichever of `stores` it is a backup of. */
  restore?(backup: string, stores: string[]): Promise<RestoredBackup>;
};

export type App = {
  name: Into;
  title: string;
  /**
   * The app's chats are Codex's sessions themselves, so a new session is a new chat. In any other app, a chat is a
   * record that names its session.
   */
  listsSessions: boolean;
  /** Says which mode the app would keep for a conversation, or why it cannot take the conversation. */
  keep(query: AppModeQuery): ModeInApp;
  /** Whether an existing copy will do for the app, so that no new one has to be made. */
  canOpen(copy: CopyTraits, demands: CopyDemands): boolean;
  /** Tells the user how to go on with the conversation `id` in the app. */
  nextStep(id: string): string;
  /** Loads the code that writes to the app, which few commands need. */
  destination(): Promise<Destination>;
};

export type HostApp = App & {
  /** Selects, of the host's stores that exist, those that it still writes to, likeliest first. */
  liveStores(stores: string[]): string[];
  /** Whether the user has deleted a chat from the host, given the stores that still hold it. */
  isDeleted(storesWithChat: string[], liveStore: string): boolean;
};
