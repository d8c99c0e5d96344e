// `/recap`: goes on in a copy that has the text of the turns whose sessions are gone.

import { describeFidelity } from "../../migration/describe-migration.ts";
import { Inquiry } from "../../operations/inquiry.ts";
import { lookAtConversation } from "../../operations/look-at-catalog.ts";
import type { Migration } from "../../protocol/schemas.ts";
import { untilAborted } from "../../rpc/abort.ts";
import { formatCount } from "../../shared/format-text.ts";
import { inlineCode } from "../../shared/markdown.ts";
import { askOpenQuestions } from "../questions/ask.ts";
import { migrateInAgent } from "../session/change-route.ts";
import { type CommandCall, showRoute } from "./command-call.ts";
import { formatChatLosses } from "./losses.ts";

const NOTHING_STORED =
  "This thread has no stored turns that the model lacks. Send `/legacy` to list your old conversations.";

function describeRecap(migration: Migration, before: Migration | null): string {
  const gained = (migration.turns.quoted ?? 0) - (before?.turns.quoted ?? 0);
  const state = `${describeFidelity(migration)}. Carry on in this thread.${formatChatLosses({ ...migration, dryRun: true })}`;
  if (gained > 0)
    return `The model now has the text of ${formatCount(gained, "turn")}, as a quoted transcript without tool calls: ${state}`;
  if (migration.sessionId !== before?.sessionId) return `Migrated: ${state}`;
  return `The model already has every turn that \`/recap\` could give it, and that fits: ${state}`;
}

export async function runRecapCommand(admitted: CommandCall): Promise<string> {
  const { services, signal } = admitted;
  const { route } = await admitted.lookUpRoute();
  const isConversation = route.lane === "legacy" || (route.lane === "migrated" && route.origin.kind === "migration");
  const conversationId = isConversation ? route.conversationId : undefined;
  if (conversationId === undefined) return NOTHING_STORED;
  const { conversation } = await untilAborted(lookAtConversation(services.catalog, conversationId, "current"), signal);
  if (conversation.turns.total === 0) return NOTHING_STORED;
  if (route.lane === "legacy" && route.ownerId !== conversationId) {
    return `This is the original of a migrated conversation. Open ${inlineCode(conversationId)}, which has its earlier turns.`;
  }
  const inquiry = new Inquiry(
    services,
    await Inquiry.readCases(services, [{ conversationId, options: { recap: true } }]),
  );
  const answered = await askOpenQuestions(admitted, inquiry, "Leave it as it is");
  const [settled] = inquiry.cases;
  if (answered === "cancelled" || !settled) return "Nothing has changed.";
  const migration = await migrateInAgent(admitted, conversationId, settled.options);
  await showRoute(admitted);
  return describeRecap(migration, conversation.migration);
}
