// What is true of one conversation now, and what the user has asked for. A plan is made of these alone.
import type { CodexSettings } from "../codex/settings.ts";
import type { Defect, Into, MigrateParams } from "../protocol/schemas.ts";
import type { BuiltInMode } from "../shared/permissions/modes.ts";
import type { StoreLimits } from "../sources/app.ts";
import type { MigrationRecord } from "../store/migrations.ts";
import type { Choices } from "../store/routes.ts";
import type { ChainLink } from "./chain.ts";
import type { Holdings } from "./material.ts";
import type { Quotable } from "./quoted-turns.ts";

export type MigrationOptions = Omit<MigrateParams, "conversationId"> & {
  /** The Codex that is about to continue it, in no app: the user's own, or the bridge's. */
  runsIn?: "own" | "bridge";
  /** The candidates that the user has chosen. They are confirmed only as it is migrated. */
  sessions?: string[];
  /** The user goes on without choosing among the candidates that are left. */
  withoutCandidates?: boolean;
  /** The candidates that the user has seen and passed over. */
  declined?: string[];
  /** The provider that was named when the user agreed to `useCurrentProvider`. */
  agreedProvider?: string;
  /** What the service has just said of it, or the user has seen it say. */
  refusal?: { defect: Defect; report: string };
  /** Its last prompt was refused, and is about to be sent again. */
  resends?: boolean;
  /** The model of the thread that is to go on in it. */
  model?: string;
};

export type PlannedWorkspace = {
  path: string;
  /** Null if it does not exist, and is not to be made. */
  realPath: string | null;
  /** It is not the host's, and the user gave it, now or before. */
  isNamed: boolean;
  isToBeMade: boolean;
  /** No migration gave it a real folder before a stand-in, so only that can have made a chat in one read-only. */
  beganInStandIn: boolean;
};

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
  /** The stored text of each legacy turn, and then of those that only an app shows. It is read only where it may be quoted. */
  quotables: Quotable[] | undefined;
  /** Some turns have candidates, but none is certain. */
  isContested: boolean;
  /** A session is known to hold some of the host's turns. */
  hasFoundLink: boolean;
  inForce: MigrationRecord | undefined;
  workspace: PlannedWorkspace;
  settings: CodexSettings;
  choices: Choices;
  /** Earlier migrated sessions that had turns of their own, and whose files are gone. */
  goneSessions: string[];
  /** How many turns are shown by a chat in an app, and held by no session. */
  lostTurns: number;
  /** The times of the prompts that were sent again, and so are left out of the links that first had them. */
  resent: number[];
  /** Whether a link that has no holder is sure to have no writer. */
  seesAllWriters: boolean;
  apps: Presence[];
};

export function sessionWithId({ chain, stitches }: Holdings, id: string | undefined): ChainLink | undefined {
  return chain.find((link) => link.id === id) ?? stitches.find((stitch) => stitch.id === id);
}

/** The session that its next prompt would go to, if nothing were done. Only a host's conversation can have none. */
export function sessionInUse(situation: Holdings & Pick<Situation, "inForce">): ChainLink | undefined {
  return situation.inForce ? sessionWithId(situation, situation.inForce.sessionId) : situation.chain.at(-1);
}

/** It has no legacy turns, so all that it has count as turns made since. */
export function isOrdinary({ hasNoHost, hostTurns }: Holdings): boolean {
  return Boolean(hasNoHost) && hostTurns === 0;
}

/** Undefined if it is not migrated, or the session's file is gone. */
export function sessionInForce(situation: Situation): ChainLink | undefined {
  return sessionWithId(situation, situation.inForce?.sessionId);
}
