// An app that migrated conversations can be put into: the pure rules that a plan asks, and the writes that it leads to.
import type { Programs } from "../codex/locate.ts";
import type { SandboxConfig } from "../codex/sandbox-config.ts";
import type { Into } from "../protocol/schemas.ts";
import type { HostTurn, TurnItem } from "../shared/conversation.ts";
import type { BuiltInMode } from "../shared/permissions/modes.ts";
import type { Policy } from "../shared/permissions/policy.ts";
import type { Precedent, TurnPermissions } from "../shared/permissions/turn-permissions.ts";
import type { Marker, WantedTurn } from "../shared/shown-turns.ts";

/** What one store cannot do. `unsupported` is why nothing can be added, and `modes` why it would not keep each. */
export type StoreLimits = {
  unsupported?: string;
  modes: Partial<Record<BuiltInMode, string>>;
  /** This version of the app brings a Codex of its own, which ChatGPT allows no model after `newestModel`. */
  oldCodex?: { newestModel: string; wayOut: string };
};

export type ModeQuestion = {
  permissions: TurnPermissions;
  precedent: Precedent;
  /** The user has chosen the mode, now or before. */
  isChosen: boolean;
  sandbox: SandboxConfig;
  limits: StoreLimits;
};

/**
 * The mode that the app would run a chat in, with the reason if that is narrower, or what keeps the chat out.
 * With a `profile`, the app restores that by its name, and `mode` holds only once the profile is gone.
 */
export type Keeping = { mode: BuiltInMode; whyNarrower?: string; profile?: string } | { obstacle: string };

/** A copy, as far as it decides whether an app can open it, and with what. */
export type CopyTraits = { isListed: boolean; isOnePlainFile: boolean; savedPolicy: Policy };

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

export type ToldTurn = Pick<HostTurn, "text" | "time" | "items"> & WantedTurn;

export type ChatText = {
  /** The host's own chat that it goes beside, if the conversation is this host's. */
  besideId: string | undefined;
  title: string;
  createdAt: number;
  opening: TurnItem[];
  turns: ToldTurn[];
  /** How many of them the old chat has. */
  oldTurns: number;
};

/** A chat to add or, with a `chatId`, to bring up to date. Its text is read only when its turn comes. */
export type ChatToPut = {
  conversationId: string;
  chatId: string | undefined;
  sessionId: string;
  cwd: string;
  mode: BuiltInMode;
  /** The model that the chat asks for is no longer offered. */
  dropsModel: boolean;
  readText(): Promise<ChatText>;
};

export type Changes = { put: ChatToPut[]; remove: string[] };

/** `added` has each new chat's id, by conversation. `failures` has the cause for each chat that could not be removed. */
export type Written = { backup?: string; added: Map<string, string>; failures: Map<string, string> };

/** `archiveOwn` is for a session that this process's own codex-acp may have loaded, which no other Codex can archive. */
export type WriteMeans = { programs: Programs; marker: Marker; archiveOwn?: (sessionId: string) => Promise<void> };

/** `hasLost` says whether a chat went with the restore. */
export type Restored = { store: string; backup: string; hasLost(chatId: string): boolean };

export type Destination = {
  /** Refuses with `host_running`. */
  requireClosed?(store: string): Promise<void>;
  write(store: string, changes: Changes, means: WriteMeans): Promise<Written>;
  /** Puts one of the backups that `write` makes in the place of the one of `stores` that it is of. */
  restore?(backup: string, stores: string[]): Promise<Restored>;
};

export type App = {
  name: Into;
  title: string;
  /** Its chats are Codex's sessions themselves, so a new session is a new chat. Another app's chat names its session. */
  listsSessions: boolean;
  keep(question: ModeQuestion): Keeping;
  canOpen(copy: CopyTraits, demands: CopyDemands): boolean;
  /** How the user goes on there, with the conversation `id`. */
  nextStep(id: string): string;
  /** Few commands need that code. */
  destination(): Promise<Destination>;
};

export type HostApp = App & {
  /** Of the host's stores that exist, those that it still writes to, likeliest first. */
  liveStores(stores: string[]): string[];
  /** Whether the user has deleted a chat that only these stores still hold. */
  isDeleted(holders: string[], liveStore: string): boolean;
};
