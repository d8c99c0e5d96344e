import { isProviderRefusal } from "../../codex/acp-errors.ts";
import { parseNativeId } from "../../shared/ids.ts";
import { routeToRollout } from "../session/find-route.ts";
import type { RoutedCall } from "./lane.ts";
import { ordinaryNativeIdOf } from "./pass-through.ts";

/**
 * Runs `work`, and runs it again on the migrated lane if Codex refuses an ordinary session for its provider. A client
 * would answer the failed load with a blank session. The migrated lane shows the session without opening it, and offers
 * a repair at its next prompt.
 */
export async function runWithProviderFallback<Result>(
  routed: RoutedCall,
  work: (routed: RoutedCall) => Promise<Result>,
): Promise<Result> {
  const { thread, route } = routed;
  try {
    return await work(routed);
  } catch (error) {
    const nativeId = route.lane === "passThrough" && parseNativeId(ordinaryNativeIdOf(thread, route));
    if (!nativeId || !isProviderRefusal(error)) throw error;
    return work({ ...routed, route: routeToRollout(nativeId, undefined) });
  }
}
