import type { MigrationOptions } from "../../migration/situation.ts";
import type { Arrival, Visit } from "../lanes/lane.ts";
import { laneOf } from "../lanes/lanes.ts";
import { evenIfProviderIsGone } from "../lanes/provider-gone.ts";

/** An admitted call that may change its thread's route. `lookUpRoute` finds where the thread leads at that moment. */
export type CommandArrival = Arrival & { lookUpRoute: () => Promise<Visit> };

/**
 * A `/migrate` or `/repair`, with its options. `command` is what the user would type in this thread to name the same
 * conversation again, such as "/migrate" or "/migrate ID".
 */
export type Request = CommandArrival & { options: MigrationOptions; command: string };

/** Shows the client the mode and options of wherever the thread leads now. */
export async function showRoute(request: CommandArrival): Promise<void> {
  await evenIfProviderIsGone(await request.lookUpRoute(), (routed) => laneOf(routed.route).show(routed));
}
