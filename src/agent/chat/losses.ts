import type { LossReason, Migration } from "../../protocol/schemas.ts";
import { escapeMarkdown } from "../../shared/markdown.ts";

/** The losses of whole turns whose text the host still has, so that `/recap` can quote it. */
const RECAP_HELPS: LossReason[] = ["missing_turns", "incomplete_turns", "links_left_out"];

/** Formats a migration's losses as a list to put after a sentence. The result is empty if there are none. */
export function formatChatLosses({ losses, dryRun, turns }: Pick<Migration, "losses"> & Partial<Migration>): string {
  if (losses.length === 0) return "";
  const list = losses.map(({ message }) => `- ${escapeMarkdown(message)}`).join("\n");
  const offersRecap = !dryRun && !turns?.quoted && losses.some(({ reason }) => RECAP_HELPS.includes(reason));
  return `\n\n${list}${offersRecap ? "\n\nSend `/recap` to give the model the text of the turns that it lacks." : ""}`;
}
