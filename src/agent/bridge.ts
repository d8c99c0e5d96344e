import type { Call } from "./call.ts";
import type { Client } from "./client.ts";
import type { Gateway } from "./gateway.ts";
import type { ListSubscriptions } from "./list/subscriptions.ts";
import type { LiveIndex } from "./live-index.ts";
import type { FailureReports } from "./repair/failure-reports.ts";
import type { LaneServices } from "./session/lane-services.ts";
import type { Threads } from "./session/threads.ts";
import type { SessionListeners } from "./session-listeners.ts";
import type { Upstream } from "./upstream.ts";

/** Everything that belongs to one ACP connection. The router has all of it, and a lane sees only `LaneServices`. */
export type Bridge = Omit<
  LaneServices,
  "client" | "upstream" | "gateway" | "threads" | "listeners" | "failures" | "index"
> & {
  version: string;
  client: Client;
  upstream: Upstream;
  gateway: Gateway;
  threads: Threads;
  listeners: SessionListeners;
  failures: FailureReports;
  index: LiveIndex;
  subscriptions: ListSubscriptions;
  /** Martty's panel. It is set when `initialize` is answered, if the client can show it. */
  panel?: { take(call: Call): boolean };
};
