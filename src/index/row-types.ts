import type { ChainLink } from "../migration/chain.ts";
import type { EarlierStitch } from "../migration/material.ts";
import type { Rulings, Subject } from "../resolver/subject.ts";
import type { Resolution } from "../shared/resolution.ts";
import type { Outline } from "../sources/outline.ts";
import type { CheckedChat } from "./added-chats.ts";

/** What is shown of a conversation without its text. */
export type Facts = Omit<Outline, "turns"> & { hostTurns: number };

/** The user's rulings are added when it is resolved. */
export type StoredSubject = Omit<Subject, keyof Rulings>;

export type LaterSessions = {
  /** The copies come last, oldest first. */
  stitches: EarlierStitch[];
  /** The session of the migration that was in force when this was found. */
  inForceId: string | null;
  /** Those that hold turns which no migration in force has, and so are ordinary sessions too. */
  released: string[];
  /** The migrated sessions whose files are gone, and that no copy was made from. */
  vanished: string[];
  addedChats: CheckedChat[];
};

export type Findings = LaterSessions & {
  /** `resolvedAt` is when the chain was first found to be what it is now. */
  resolution: Resolution & { resolvedAt: number };
  chain: ChainLink[];
};
