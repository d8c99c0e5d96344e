// What the lanes may use of a connection. `Bridge` has all of this and more, and no lane imports it.
import type { LegacyModels } from "../../legacy-adapter/legacy-models.ts";
import type { ReadOnlyKeepers } from "../../operations/read-only-keeper.ts";
import type { Services } from "../../operations/services.ts";
import type { Log } from "../../shared/log.ts";
import type { Store } from "../../store/store.ts";
import type { Client } from "../client.ts";
import type { Gateway } from "../gateway.ts";
import type { LiveIndex } from "../live-index.ts";
import type { FailureReports } from "../repair/failure-reports.ts";
import type { SessionListeners } from "../session-listeners.ts";
import type { UpstreamCalls } from "../upstream.ts";
import type { UpstreamSessions } from "../upstream-session/sessions.ts";
import type { LegacySessions } from "./legacy-sessions.ts";
import type { RouteChanges } from "./route-changes.ts";
import type { Threads } from "./threads.ts";

/** All that the pass-through lane uses. That lane says nothing of its own to the client, and never reads the index. */
export type PassThroughServices = {
  store: Store;
  upstream: UpstreamCalls;
  threads: Pick<Threads, "all" | "get" | "forgetIfUnused" | "requireFree">;
  listeners: Pick<SessionListeners, "attach" | "detach" | "attachDuring">;
  failures: Pick<FailureReports, "take">;
  upstreamSessions: UpstreamSessions;
  index: Pick<LiveIndex, "schedule">;
};

/** What the legacy and migrated lanes use, together with the chat commands and repairs that run as their turns. */
export type LaneServices = Services &
  PassThroughServices & {
    log: Log;
    /** A lane talks to the client, but answers a call only by returning. */
    client: Omit<Client, "peer" | "handle" | "cancel" | "allAnswered">;
    gateway: Pick<Gateway, "inForce">;
    index: Pick<LiveIndex, "generation" | "isScanning" | "publish">;
    legacySessions: Pick<LegacySessions, "get">;
    legacyModels: LegacyModels;
    routeChanges: RouteChanges;
    keepers: Pick<ReadOnlyKeepers, "start">;
  };
