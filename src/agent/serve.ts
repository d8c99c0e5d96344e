import type { Readable, Writable } from "node:stream";
import { setTimeout as delay } from "node:timers/promises";
import type { AcpProcess } from "../codex/acp-process.ts";
import type { Programs } from "../codex/locate.ts";
import { LegacyModels } from "../legacy-adapter/legacy-models.ts";
import { ReadOnlyKeepers } from "../operations/read-only-keeper.ts";
import { RemoteCatalog } from "../operations/remote-catalog.ts";
import { toErrorObject } from "../rpc/errors.ts";
import { type LineTap, Peer } from "../rpc/peer.ts";
import type { Log } from "../shared/log.ts";
import type { BridgePlaces } from "../shared/places.ts";
import { Store } from "../store/store.ts";
import type { Bridge } from "./bridge.ts";
import { Client } from "./client.ts";
import { createUpstreamTranslator } from "./from-upstream.ts";
import { Gateway } from "./gateway.ts";
import { ListSubscriptions } from "./list/subscriptions.ts";
import { LiveIndex } from "./live-index.ts";
import { FailureReports } from "./repair/failure-reports.ts";
import { routeFromClient } from "./router.ts";
import { cancelTurns } from "./session/dispatch.ts";
import { LegacySessions } from "./session/legacy-sessions.ts";
import { RouteChanges } from "./session/route-changes.ts";
import { Threads } from "./session/threads.ts";
import { SessionListeners } from "./session-listeners.ts";
import { Upstream } from "./upstream.ts";
import { UpstreamSessions } from "./upstream-session/sessions.ts";

/** How long requests that were sent before the input closed may still take. */
const LAST_ANSWERS_MS = 2000;

type ServeOptions = {
  input: Readable;
  output: Writable;
  /** Settles when the bridge is told to stop. */
  stopped: Promise<unknown>;
  /** The first codex-acp, which is already started so that its start-up runs beside the bridge's. */
  acp: AcpProcess;
  spawnAcp: () => AcpProcess;
  places: BridgePlaces;
  programs: Programs;
  version: string;
  log: Log;
  tapFor: (peer: string) => LineTap | undefined;
};

/** Serves one ACP connection, and resolves when it is over and every child has exited. */
export async function serve({
  input,
  output,
  stopped,
  acp,
  spawnAcp,
  places,
  programs,
  version,
  log,
  tapFor,
}: ServeOptions): Promise<void> {
  const client = new Client(new Peer(input, output, tapFor("client")), log);
  const upstream = new Upstream(acp, spawnAcp, client.peer, log);
  const gateway = new Gateway(upstream, programs.env);
  // A gateway that cannot be confirmed is refused where it would be used, and must not stop a status.
  const hasGateway = (): Promise<boolean> => gateway.inForce().then(Boolean, () => false);
  const indexer = new RemoteCatalog({ places: () => places, hasGateway }, programs.env);
  const services = { places, programs, catalog: indexer.catalog, store: new Store(places.stateFolder) };
  const threads = new Threads();
  const listeners = new SessionListeners();
  const failures = new FailureReports();
  const upstreamSessions = new UpstreamSessions({ upstream, threads, listeners, failures, places });
  const keepers = new ReadOnlyKeepers(programs);
  const legacySessions = new LegacySessions(programs, tapFor("legacy"));
  const routeChanges = new RouteChanges();
  const legacyModels = new LegacyModels(programs, places.codexHome);
  const index = new LiveIndex(services, client, log, {
    has: (threadId) => upstreamSessions.isOpen(threadId) || threads.find(threadId) !== undefined,
    isAnyInTurn: () => threads.all.some(({ state }) => state.turn.phase !== "idle"),
  });
  const subscriptions = new ListSubscriptions({ ...services, client, upstream, index, threads });
  const sessions = {
    threads,
    listeners,
    failures,
    upstreamSessions,
    legacySessions,
    routeChanges,
    legacyModels,
    keepers,
  };
  const bridge: Bridge = { ...services, ...sessions, version, log, client, upstream, gateway, index, subscriptions };
  upstream.translator = createUpstreamTranslator(bridge);

  const listening = client.peer.listen({
    message: (message, line) => routeFromClient(bridge, message, line),
    rejected: ({ id, error }) => client.peer.send({ id, error: toErrorObject(error) }),
    backPressure: () => upstream.drained(),
  });
  const finished = listening
    .catch((error: Error) => log.error(`The client's connection failed: ${error.message}`))
    .then(() => {
      for (const thread of threads.all) cancelTurns(bridge, thread);
      return Promise.race([client.allAnswered(), delay(LAST_ANSWERS_MS)]);
    });
  await Promise.race([finished, stopped]);
  await Promise.all([index.stop(), indexer.close(), legacySessions.stopAll(), upstream.stop()]);
  await keepers.finish();
  services.store.close();
}
