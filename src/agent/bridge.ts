import type { LegacyModels } from "../legacy-adapter/legacy-models.ts";
import type { ReadOnlyKeepers } from "../operations/read-only-keeper.ts";
import type { Services } from "../operations/services.ts";
import type { Log } from "../shared/log.ts";
import type { Audience } from "./audience.ts";
import type { Call } from "./call.ts";
import type { Client } from "./client.ts";
import type { Gateway } from "./gateway.ts";
import type { OpenSessions } from "./lanes/open-sessions.ts";
import type { ListSubscriptions } from "./list/subscriptions.ts";
import type { LiveIndex } from "./live-index.ts";
import type { FailureReports } from "./repair/failure-reports.ts";
import type { Conversations } from "./session/conversations.ts";
import type { Threads } from "./session/threads.ts";
import type { Upstream } from "./upstream.ts";

/** The owners of one ACP connection's state, which every handler is given. */
export type Bridge = Services & {
  version: string;
  log: Log;
  client: Client;
  upstream: Upstream;
  gateway: Gateway;
  threads: Threads;
  audience: Audience;
  failures: FailureReports;
  natives: OpenSessions;
  conversations: Conversations;
  legacyModels: LegacyModels;
  keepers: ReadOnlyKeepers;
  index: LiveIndex;
  subscriptions: ListSubscriptions;
  /** Set once a client that can show the panel has been answered. */
  panel?: { take(call: Call): boolean };
};
