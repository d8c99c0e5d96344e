// What is true of one conversation now, and what the user has asked for. A plan is made of these alone.
import type { CodexSettings } from "../codex/settings.ts";
import type { Into, MigrateParams } from "../protocol/schemas.ts";
import type { BuiltInMode } from "../shared/permissions/modes.ts";
import type { StoreLimits } from "../sources/app.ts";
import type { MigrationRecord } from "../store/migrations.ts";
import type { Choices } from "../store/routes.ts";
import type { ChainLink } from "./chain.ts";
import type { Holdings } from "./material.ts";

/** `runsIn` is the Codex that is about to continue it, in no app: the user's own, or the bridge's. */
export type MigrationOptions = Omit<MigrateParams, "conversationId"> & { runsIn?: "own" | "bridge" };

/** One of the conversation's chats in an app, with what the app would run it with. */
export type AppChat = {
  id: string;
  sessionId: string | null;
  cwd: string;
  mode: BuiltInMode;
  /** The app would ask before every command. */
  asksEveryCommand?: boolean;
  /** One that the app asks for in place of the session's own. */
  model: string | null;
  /** It shows every turn, under a true title and mode. */
  looksRight: boolean;
  /** Something was said in it that the old chat does not show. */
  isUsed: boolean;
  /** The app has nothing else left of the conversation. */
  isLastCopy: boolean;
};

/** Where a conversation stands in one app. */
export type Presence = {
  app: Into;
  /** Where the app keeps its list. Null if that cannot be found or read, and `limits.unsupported` then says why. */
  store: string | null;
  limits: StoreLimits;
  /** The one that counts comes first. There are others where an earlier run could not tidy up. */
  chats: AppChat[];
  /** The chat that the store says it was given. */
  placedId: string | undefined;
  /** How the user has taken it out of the list. */
  removal: "deleted" | "archived" | undefined;
};

export type Situation = Holdings & {
  conversationId: string;
  title: string;
  hostTurns: number;
  /** Some turns have candidates, but none is certain. */
  isContested: boolean;
  inForce: MigrationRecord | undefined;
  /** `realPath` is null if it does not exist. `isNamed`: it is not the host's, and the user gave it, now or before. */
  workspace: { path: string; realPath: string | null; isNamed: boolean };
  settings: CodexSettings;
  choices: Choices;
  /** Earlier migrated sessions that had turns of their own, and whose files are gone. */
  goneSessions: string[];
  /** How many turns are shown by a chat in an app, and held by no session. */
  lostTurns: number;
  /** Whether a link that has no holder is sure to have no writer. */
  seesAllWriters: boolean;
  apps: Presence[];
};

export function sessionWithId({ chain, stitches }: Holdings, id: string | undefined): ChainLink | undefined {
  return chain.find((link) => link.id === id) ?? stitches.find((stitch) => stitch.id === id);
}

/** Undefined if it is not migrated, or the session's file is gone. */
export function sessionInForce(situation: Situation): ChainLink | undefined {
  return sessionWithId(situation, situation.inForce?.sessionId);
}
