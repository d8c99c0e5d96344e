// Offers to migrate an old chat whose prompt the model would otherwise answer without the earlier turns. The prompt
// waits for the user's answer, and is then sent as it was written.

import type { Inspection } from "../../conversations/inspection.ts";
import { listAnswersTo } from "../../migration/answers.ts";
import { describeFidelity } from "../../migration/describe-migration.ts";
import { Inquiry, type MigrationCase } from "../../operations/inquiry.ts";
import { lookAtConversation } from "../../operations/look-at-catalog.ts";
import { untilAborted } from "../../rpc/abort.ts";
import { oneLine } from "../../shared/format-text.ts";
import type { LegacyCall } from "../lanes/lane.ts";
import { askThreadUser } from "../lanes/lane.ts";
import { YES, yesOrNoQuestion } from "../messages.ts";
import { migrateInAgent } from "../session/change-route.ts";
import { askOpenQuestions } from "./ask.ts";

/**
 * `stays` means that the conversation is left on the legacy runtime. `withheld` means that the user wants to deal with
 * something before the prompt is sent.
 */
type FirstPromptDecision = "migrated" | "stays" | "withheld" | "cancelled";

async function askFirstPromptQuestion(
  routed: LegacyCall,
  title: string,
  labels: [string, string],
): Promise<"yes" | "stays" | "cancelled"> {
  const { isCancelled, optionId } = await askThreadUser(
    routed,
    yesOrNoQuestion(routed.thread.id, "migrate", oneLine(title), labels),
  );
  if (isCancelled) return "cancelled";
  return optionId === YES ? "yes" : "stays";
}

/** Returns the refusal's message if a cause has no answer, such as another program that has the session open. */
function findUnanswerableObstacle(
  { services }: LegacyCall,
  { preview: { causes, outcome } }: MigrationCase,
): string | undefined {
  const isUnanswerable = causes.some((cause) => listAnswersTo(cause, services.places.stateFolder).length === 0);
  return isUnanswerable && "refusal" in outcome ? outcome.refusal.message : undefined;
}

async function askDespiteObstacle(
  routed: LegacyCall,
  obstacle: string,
  leaveLabel: string,
): Promise<FirstPromptDecision> {
  const title = `The model cannot be given this chat's earlier turns now. ${obstacle}`;
  const answer = await askFirstPromptQuestion(routed, title, ["Do not send my message yet", leaveLabel]);
  return answer === "yes" ? "withheld" : answer;
}

async function migrateBeforePrompt(
  routed: LegacyCall,
  { conversationId, options }: MigrationCase,
): Promise<FirstPromptDecision> {
  const migration = await migrateInAgent(routed, conversationId, options);
  routed.services.client.notice(routed.thread.id, `Migrated: ${describeFidelity(migration)}.`);
  return "migrated";
}

/** Asks the open questions, and then migrates. With `hasAgreed`, the user has already said yes to a migration. */
async function askAndMigrate(
  routed: LegacyCall,
  found: MigrationCase,
  leaveLabel: string,
  hasAgreed: boolean,
): Promise<FirstPromptDecision> {
  const obstacle = findUnanswerableObstacle(routed, found);
  if (obstacle) return askDespiteObstacle(routed, obstacle, leaveLabel);
  const inquiry = new Inquiry(routed.services, [found]);
  const asked = await askOpenQuestions(routed, inquiry, leaveLabel);
  const [settled] = inquiry.cases;
  if (asked === "cancelled") return asked;
  if (!settled) return "stays";
  const { outcome } = settled.preview;
  if ("refusal" in outcome) return askDespiteObstacle(routed, outcome.refusal.message, leaveLabel);
  if (asked > 0 || hasAgreed) return migrateBeforePrompt(routed, settled);
  const title = `Migrate this conversation so that the model has its earlier turns? (${describeFidelity(outcome.migration)})`;
  const answer = await askFirstPromptQuestion(routed, title, ["Migrate, then answer with context", leaveLabel]);
  return answer === "yes" ? migrateBeforePrompt(routed, settled) : answer;
}

/**
 * Offers the migration, if there is one to offer. `canStay` says whether the legacy runtime could answer the prompt.
 */
export async function offerMigration(
  routed: LegacyCall,
  inspection: Inspection,
  canStay: boolean,
): Promise<FirstPromptDecision> {
  const { services, route, signal } = routed;
  const { conversationId, conversation, isIndexing } = inspection;
  const isPreservedOriginal = route.ownerId !== conversationId && conversation.migration !== null;
  if (isPreservedOriginal || conversation.turns.total === 0) return "stays";
  const leaveLabel = canStay ? "Leave it as it is, and answer without its earlier turns" : "No, do not send my message";
  if (isIndexing) {
    const title = "The bridge is still looking for this chat's earlier turns. Wait for that?";
    const answer = await askFirstPromptQuestion(routed, title, ["Wait, and answer with them", leaveLabel]);
    if (answer !== "yes") return answer;
    await untilAborted(lookAtConversation(services.catalog, conversationId, "current"), signal);
  }
  const [found] = await untilAborted(Inquiry.readCases(services, [{ conversationId, options: {} }]), signal);
  return found ? askAndMigrate(routed, found, leaveLabel, isIndexing) : "stays";
}
