import type { Services } from "../../operations/services.ts";
import type { Client } from "../client.ts";
import type { Threads } from "../session/threads.ts";
import type { Upstream } from "../upstream.ts";

/** What listing sessions uses of a connection. */
export type ListServices = Pick<Services, "catalog" | "store"> & {
  client: Pick<Client, "usesAirIndex" | "send">;
  upstream: Pick<Upstream, "forward" | "crashLoopError">;
  threads: Threads;
};
