// Words for the limits that a conversation had, and that no mode can keep.
import { oneLine } from "../format-text.ts";
import { EVERYWHERE } from "./policy.ts";
import type { TurnPermissions } from "./turn-permissions.ts";

export type LostLimits = Pick<TurnPermissions, "needsConsent" | "lostDenials">;

export function nameDenials(places: string[]): string {
  const nameOf = (place: string): string =>
    place === EVERYWHERE ? "anything outside the places that its policy named" : oneLine(place);
  return places.map(nameOf).join(", ");
}

/**
 * Says which denials a conversation would lose, or gives undefined if none. The suggested `--mode` also ends any asking
 * before every command, so the text then names that too.
 */
export function describeLostDenials({ needsConsent, lostDenials }: LostLimits): string | undefined {
  if (lostDenials.length === 0) return undefined;
  const denial = `its last turn could not read ${nameDenials(lostDenials)}, which is no longer denied`;
  return needsConsent
    ? `${denial}, and it asked before every command. Add --mode read-only to go on without those limits`
    : `${denial}. Add --mode read-only to go on without that limit`;
}
