import type { MigrationOptions } from "../../migration/situation.ts";
import type { Arrival, Visit } from "../lanes/lane.ts";
import { laneOf } from "../lanes/lanes.ts";
import { evenIfProviderIsGone } from "../lanes/provider-gone.ts";

/** `routed` looks up where the thread leads now. */
export type CommandArrival = Arrival & { lookUpRoute: () => Promise<Visit> };

/** A `/migrate`. `command` is how to name the same conversation in this thread again. */
export type Request = CommandArrival & { options: MigrationOptions; command: string };

/** Shows the client the mode and options of wherever the thread leads now. */
export async function showRoute(request: CommandArrival): Promise<void> {
  await evenIfProviderIsGone(await request.lookUpRoute(), (routed) => laneOf(routed.route).show(routed));
}
