// The inputs of a plan: what is true of one conversation, and what the user has asked for.
import type { CodexSettings } from "../codex/settings.ts";
import type { Defect, Into, MigrateParams } from "../protocol/schemas.ts";
import type { BuiltInMode } from "../shared/permissions/modes.ts";
import type { StoreLimits } from "../sources/app.ts";
import type { MigrationRecord } from "../store/migrations.ts";
import type { Choices } from "../store/threads-and-choices.ts";
import type { ChainLink } from "./chain.ts";
import type { Holdings } from "./material.ts";
import type { QuotableTurn } from "./quoted-turns.ts";

export type MigrationOptions = Omit<MigrateParams, "conversationId"> & {
  /** Which Codex is about to continue the conversation outside any app: the user's own, or the bridge's. */
  runsIn?: "own" | "bridge";
  /** The candidates that the user has chosen. They are confirmed only when the conversation is migrated. */
  sessions?: string[];
  /** The user goes on without choosing among the candidates that are left. */
  withoutCandidates?: boolean;
  /** The candidates that the user has seen and passed over. */
  declined?: string[];
  /** The provider that was named when the user agreed to `useCurrentProvider`. */
  agreedProvider?: string;
  /** The error with which the service has just refused the conversation, as the bridge or the user saw it. */
  refusal?: { defect: Defect; report: string };
  /** The last prompt was refused, and is about to be sent again. */
  resends?: boolean;
  /** `mode` was taken from an added chat and not given by the user, so it is no consent to a lost denial. */
  isModeFromApp?: boolean;
  /** The model of the thread that is to continue the conversation. */
  model?: string;
};

export type PlannedWorkspace = {
  path: string;
  /** Null if the folder does not exist, and is not to be made. */
  realPath: string | null;
  /** The folder is not the one that the host stored: the user named it, in this run or an earlier one. */
  isNamed: boolean;
  isToBeMade: boolean;
  /**
   * No migration gave the conversation a real folder before it got a stand-in. So if its chat in the stand-in is
   * read-only, the stand-in is the reason, and not a choice of the user's.
   */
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
  /** The model that the app asks for in place of the session's own, if any. */
  model: string | null;
  /** The chat shows every turn, and its title and mode are labelled correctly. */
  looksRight: boolean;
  /** Something was said in this chat that the old chat does not show. */
  isUsed: boolean;
  /** The app has nothing else left of the conversation. */
  isLastCopy: boolean;
};

/** Where a conversation stands in one app. */
export type AppPresence = {
  app: Into;
  /** Where the app keeps its list. Null if that cannot be found or read, and `limits.unsupported` then says why. */
  store: string | null;
  limits: StoreLimits;
  /** The chat that counts comes first. There are others where an earlier run could not tidy up. */
  chats: AppChat[];
  /** The id of the chat that the bridge has recorded as given to this app. */
  placedId: string | undefined;
  /** How the user has taken the conversation out of the app's list, if at all. */
  removal: "deleted" | "archived" | undefined;
};

export type Situation = Holdings & {
  conversationId: string;
  title: string;
  /**
   * The stored text of each legacy turn, and then of the turns that only an added chat shows. Undefined unless it may
   * be quoted, since it is not read otherwise.
   */
  quotables: QuotableTurn[] | undefined;
  /** Some turns have candidates, but none is certain. */
  isContested: boolean;
  /** A session is known to hold some of the host's turns. */
  hasFoundLink: boolean;
  /** The migration that has been made and not undone. */
  inForce: MigrationRecord | undefined;
  workspace: PlannedWorkspace;
  settings: CodexSettings;
  choices: Choices;
  /** Earlier migrated sessions that had turns of their own, and whose files are gone. */
  goneSessions: string[];
  /** How many turns are shown by an added chat, and held by no session. */
  lostTurns: number;
  /** The times of the prompts that were sent again, and so are left out of the links that first had them. */
  resent: number[];
  /** The bridge can see every program that has a rollout open, so a link with no holder is sure to have no writer. */
  seesAllWriters: boolean;
  apps: AppPresence[];
};

export function sessionWithId({ chain, stitches }: Holdings, id: string | undefined): ChainLink | undefined {
  return chain.find((link) => link.id === id) ?? stitches.find((stitch) => stitch.id === id);
}

/** The session that the next prompt would go to if nothing were done. Only a host's conversation can have none. */
export function sessionInUse(situation: Holdings & Pick<Situation, "inForce">): ChainLink | undefined {
  return situation.inForce ? sessionWithId(situation, situation.inForce.sessionId) : situation.chain.at(-1);
}

/**
 * Whether the conversation is an ordinary session of Codex's. It has no legacy turns, so all its turns are later ones.
 */
export function isOrdinary({ hasNoHost, hostTurns }: Holdings): boolean {
  return Boolean(hasNoHost) && hostTurns === 0;
}

/** The session of the migration in force. Undefined if there is no such migration, or the session's file is gone. */
export function sessionInForce(situation: Situation): ChainLink | undefined {
  return sessionWithId(situation, situation.inForce?.sessionId);
}
