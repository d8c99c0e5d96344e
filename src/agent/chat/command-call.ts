import type { MigrationOptions } from "../../migration/situation.ts";
import type { AdmittedCall, RoutedCall } from "../lanes/lane.ts";
import { runWithProviderFallback } from "../lanes/provider-fallback.ts";
import { selectLane } from "../lanes/select-lane.ts";

/** An admitted call that may change its thread's route. `lookUpRoute` finds where the thread leads at that moment. */
export type CommandCall = AdmittedCall & { lookUpRoute: () => Promise<RoutedCall> };

/**
 * A `/migrate` or `/repair`, with its options. `command` is what the user would type in this thread to name the same
 * conversation again, such as "/migrate" or "/migrate ID".
 */
export type MigrateCommandCall = CommandCall & { options: MigrationOptions; command: string };

/** Shows the client the mode and options of wherever the thread leads now. */
export async function showRoute(request: CommandCall): Promise<void> {
  await runWithProviderFallback(await request.lookUpRoute(), (routed) => selectLane(routed.route).show(routed));
}
