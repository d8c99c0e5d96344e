// Asks whether a conversation may go on without a limit that its runtime cannot keep.
import type { PromptResponse } from "@agentclientprotocol/sdk/unstable";
import type { LostLimits } from "../../shared/permissions/lost-limits.ts";
import { allowReading, putChoices } from "../../store/threads-and-choices.ts";
import { CANCELLED, consentRequest, NOT_SENT, YES } from "../messages.ts";
import type { GovernedCall } from "./lane.ts";
import { askThreadUser, START_AGAIN } from "./lane.ts";
import { noConsentNotice } from "./notices.ts";

export function awaitsConsent({ needsConsent, lostDenials }: LostLimits): boolean {
  return needsConsent || lostDenials.length > 0;
}

/** Asks the user, and has the turn start again after a yes. That is stored only for the limits that were named. */
export async function askConsent(
  routed: GovernedCall,
  limits: LostLimits,
): Promise<PromptResponse | typeof START_AGAIN> {
  const { services, thread, route, signal } = routed;
  const { isCancelled, optionId } = await askThreadUser(routed, consentRequest(thread.id, limits));
  if (isCancelled) return CANCELLED;
  if (optionId !== YES) {
    services.client.notice(thread.id, noConsentNotice(limits));
    return NOT_SENT;
  }
  await services.store.write((sql) => {
    if (limits.needsConsent) putChoices(sql, route.ownerId, { consent: "given" });
    if (limits.lostDenials.length > 0) allowReading(sql, route.ownerId, limits.lostDenials);
  }, signal);
  return START_AGAIN;
}
