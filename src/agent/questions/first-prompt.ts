// Offers to migrate an old chat whose prompt the model would otherwise answer without the earlier turns. The prompt
// waits for the user's answer, and is then sent as it was written.

import type { Inspection } from "../../conversations/inspection.ts";
import { answersTo } from "../../migration/answers.ts";
import { describeFidelity } from "../../migration/describe.ts";
import { type Case, Inquiry } from "../../operations/inquiry.ts";
import { lookAt } from "../../operations/looks.ts";
import { untilAborted } from "../../rpc/abort.ts";
import { oneLine } from "../../shared/wording.ts";
import type { LegacyVisit } from "../lanes/lane.ts";
import { askUser } from "../lanes/lane.ts";
import { YES, yesOrNo } from "../messages.ts";
import { migrateHere } from "../session/change-route.ts";
import { askOpenQuestions } from "./ask.ts";

/**
 * `stays` means that the conversation is left on the legacy runtime. `withheld` means that the user wants to deal with
 * something before the prompt is sent.
 */
type Verdict = "migrated" | "stays" | "withheld" | "cancelled";

async function askYesOrNo(
  routed: LegacyVisit,
  title: string,
  labels: [string, string],
): Promise<"yes" | "stays" | "cancelled"> {
  const { isCancelled, optionId } = await askUser(routed, yesOrNo(routed.thread.id, "migrate", oneLine(title), labels));
  if (isCancelled) return "cancelled";
  return optionId === YES ? "yes" : "stays";
}

/** Returns the refusal's message if a cause has no answer, such as another program that has the session open. */
function obstacleIn({ services }: LegacyVisit, { preview: { causes, outcome } }: Case): string | undefined {
  const isUnanswerable = causes.some((cause) => answersTo(cause, services.places.stateFolder).length === 0);
  return isUnanswerable && "refusal" in outcome ? outcome.refusal.message : undefined;
}

async function askDespite(routed: LegacyVisit, obstacle: string, leaveLabel: string): Promise<Verdict> {
  const title = `The model cannot be given this chat's earlier turns now. ${obstacle}`;
  const answer = await askYesOrNo(routed, title, ["Do not send my message yet", leaveLabel]);
  return answer === "yes" ? "withheld" : answer;
}

async function migrate(routed: LegacyVisit, { conversationId, options }: Case): Promise<Verdict> {
  const migration = await migrateHere(routed, conversationId, options);
  routed.services.client.notice(routed.thread.id, `Migrated: ${describeFidelity(migration)}.`);
  return "migrated";
}

/** Asks the open questions, and then migrates. With `hasAgreed`, the user has already said yes to a migration. */
async function settleQuestions(
  routed: LegacyVisit,
  found: Case,
  leaveLabel: string,
  hasAgreed: boolean,
): Promise<Verdict> {
  const obstacle = obstacleIn(routed, found);
  if (obstacle) return askDespite(routed, obstacle, leaveLabel);
  const inquiry = new Inquiry(routed.services, [found]);
  const asked = await askOpenQuestions(routed, inquiry, leaveLabel);
  const [settled] = inquiry.cases;
  if (asked === "cancelled") return asked;
  if (!settled) return "stays";
  const { outcome } = settled.preview;
  if ("refusal" in outcome) return askDespite(routed, outcome.refusal.message, leaveLabel);
  if (asked > 0 || hasAgreed) return migrate(routed, settled);
  const title = `Migrate this conversation so that the model has its earlier turns? (${describeFidelity(outcome.migration)})`;
  const answer = await askYesOrNo(routed, title, ["Migrate, then answer with context", leaveLabel]);
  return answer === "yes" ? migrate(routed, settled) : answer;
}

/**
 * Offers the migration, if there is one to offer. `canStay` says whether the legacy runtime could answer the prompt.
 */
export async function offerToBringBack(
  routed: LegacyVisit,
  inspection: Inspection,
  canStay: boolean,
): Promise<Verdict> {
  const { services, route, signal } = routed;
  const { conversationId, conversation, isIndexing } = inspection;
  const isPreservedOriginal = route.ownerId !== conversationId && conversation.migration !== null;
  if (isPreservedOriginal || conversation.turns.total === 0) return "stays";
  const leaveLabel = canStay ? "Leave it as it is, and answer without its earlier turns" : "No, do not send my message";
  if (isIndexing) {
    const title = "The bridge is still looking for this chat's earlier turns. Wait for that?";
    const answer = await askYesOrNo(routed, title, ["Wait, and answer with them", leaveLabel]);
    if (answer !== "yes") return answer;
    await untilAborted(lookAt(services.catalog, conversationId, "current"), signal);
  }
  const [found] = await untilAborted(Inquiry.look(services, [{ conversationId, options: {} }]), signal);
  return found ? settleQuestions(routed, found, leaveLabel, isIndexing) : "stays";
}
