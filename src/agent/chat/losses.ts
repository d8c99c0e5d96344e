import type { LossReason, Migration } from "../../protocol/schemas.ts";
import { plain } from "../../shared/markdown.ts";

/** Those of whole turns whose text the host still has. */
const RECAP_HELPS: LossReason[] = ["missing_turns", "incomplete_turns", "links_left_out"];

/** As a list to follow a sentence, or nothing. */
export function describeLosses({ losses, dryRun, turns }: Pick<Migration, "losses"> & Partial<Migration>): string {
  if (losses.length === 0) return "";
  const list = losses.map(({ message }) => `- ${plain(message)}`).join("\n");
  const offersRecap = !dryRun && !turns?.quoted && losses.some(({ reason }) => RECAP_HELPS.includes(reason));
  return `\n\n${list}${offersRecap ? "\n\nSend `/recap` to give the model the text of the turns that it lacks." : ""}`;
}
