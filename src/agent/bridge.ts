import type { Services } from "../catalog/operations.ts";
import type { Log } from "../model/log.ts";
import type { Client } from "./client.ts";
import type { LiveIndex } from "./live-index.ts";
import type { Conversations } from "./sessions/conversations.ts";
import type { SessionTable } from "./sessions/session-table.ts";
import type { Upstream } from "./upstream.ts";

/** The state of one ACP connection, which every handler is given. */
export type Bridge = Services & {
  version: string;
  log: Log;
  client: Client;
  upstream: Upstream;
  sessions: SessionTable;
  conversations: Conversations;
  index: LiveIndex;
};
