import { isProviderRefusal } from "../../codex/acp-errors.ts";
import { nativeIdIn } from "../../shared/ids.ts";
import { rolloutRouteTo } from "../session/find-route.ts";
import type { Visit } from "./lane.ts";
import { nativeIdOf } from "./pass-through.ts";

/**
 * Clients answer a failed load with a blank session. So an ordinary one that Codex refuses for its provider moves to
 * the migrated lane, which shows it unopened, and where its prompt gets the offer of a repair.
 */
export async function evenIfProviderIsGone<Result>(
  routed: Visit,
  work: (routed: Visit) => Promise<Result>,
): Promise<Result> {
  const { thread, route } = routed;
  try {
    return await work(routed);
  } catch (error) {
    const nativeId = route.lane === "passThrough" && nativeIdIn(nativeIdOf(thread, route));
    if (!nativeId || !isProviderRefusal(error)) throw error;
    return work({ ...routed, route: rolloutRouteTo(nativeId, undefined) });
  }
}
