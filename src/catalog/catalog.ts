import type { Inspection } from "../migration/migrate.ts";
import type { StatusResult } from "../protocol/schemas.ts";
import type { Problem } from "../shared/conversation.ts";
import type { Listing } from "./listing.ts";

export type Overview = { listing: Listing; problems: Problem[]; watchPaths: string[] };

/** What is known of the legacy conversations. Unless it says otherwise, a method first looks at the disk again. */
export type Catalog = {
  status(): Promise<StatusResult>;
  /** For a running agent. `withStatus` adds the whole snapshots. */
  overview(withStatus: boolean): Promise<Overview & { status?: StatusResult }>;
  /** The rows as far as they are known, at once, while a first index is still being built. */
  earlyListing(): Promise<Listing>;
  /** Refuses an unknown id. `isFresh` reads the conversation's rollouts again, whatever the index holds. */
  inspect(conversationId: string, isFresh: boolean): Promise<Inspection>;
  /** The user turns that the legacy conversation shows. Only the sources are looked at. */
  countTurns(conversationId: string): Promise<number>;
  /** The ids of the conversations whose title or messages hold every word. */
  search(words: string[]): Promise<string[]>;
};
