// Offers a repair after the service has refused a thread's history. It asks once, moves the thread into a repaired
// copy, and gives back the prompt to send again.

import { inEnglish } from "../../language/translator.ts";
import { describeFidelity } from "../../migration/describe-migration.ts";
import type { MigrationOptions } from "../../migration/situation.ts";
import { lookAtConversation, lookAtPlans } from "../../operations/look-at-catalog.ts";
import type { Defect, Migration } from "../../protocol/schemas.ts";
import { untilAborted } from "../../rpc/abort.ts";
import { messageOf } from "../../rpc/errors.ts";
import { oneLine } from "../../shared/format-text.ts";
import { escapeMarkdown } from "../../shared/markdown.ts";
import type { Call } from "../call.ts";
import type { CommandCall } from "../chat/command-call.ts";
import { describeRepair } from "../chat/repair-command.ts";
import { askThreadUser } from "../lanes/lane.ts";
import { YES, yesOrNoQuestion } from "../messages.ts";
import type { LaneServices } from "../session/lane-services.ts";
import type { Thread } from "../session/thread.ts";
import type { RefusedTurn } from "./refused-turn.ts";
import { examineThread, repairThread } from "./repair-thread.ts";
import { planResend, type ResendPlan, withoutMediaBlocks } from "./resent-prompt.ts";

const LONGEST_CAUSE_CHARS = 2000;
const ANSWERS: [string, string] = ["Yes, go on in a mended copy", "No, leave it as it is"];
const ADVICE = "Send `/repair` to go on in a mended copy, and then your message again. The original stays as it is.";
const NO_CURE =
  "The bridge has nothing left to take out of this history for that refusal. Another model or provider may accept it.";
const TOO_LARGE = "Your message is too large for the model, and now stands in the way of every later one.";
const NOT_RESENT = "Your message is not in the copy. Send a shorter one, or put its text in a file.";

/**
 * The repair that is put to the user. `provider` is the one that the copy would run on, which may be news to the user,
 * because Codex may have kept the thread on another all along.
 */
type RepairProposal = {
  options: MigrationOptions;
  foreseen: Migration;
  provider: string | null;
  changesProvider: boolean;
  resendPlan: ResendPlan;
};

/** Gives the client codex-acp's own answer, and tells the user of the command that repairs the thread. */
export function leaveUnrepaired({ client }: LaneServices, thread: Thread, refused: RefusedTurn): unknown {
  if (refused.wasSent) client.noticeAfterText(thread.id, ADVICE);
  return refused.releaseOriginalAnswer();
}

/** Plans a repair. Returns undefined if another copy would be no different, and tells the user so once. */
async function proposeRepair(admitted: CommandCall, refused: RefusedTurn): Promise<RepairProposal | undefined> {
  const { services, thread, call } = admitted;
  const { defect, report, wasSent } = refused;
  const { conversationId, sessionId, options: ofThread } = await examineThread(await admitted.lookUpRoute());
  const { settings, conversation } = await lookAtConversation(services.catalog, conversationId, "current");
  const changesProvider = conversation.defects.includes("other_provider");
  const options = wasSent ? { refusal: { defect, report }, resends: true } : {};
  const [preview] = await lookAtPlans(services.catalog, [{ conversationId, options: { ...ofThread, ...options } }]);
  const outcome = preview?.outcome;
  if (outcome && "refusal" in outcome) throw new Error(outcome.refusal.message);
  const foreseen = outcome?.migration;
  if (foreseen && foreseen.sessionId !== sessionId) {
    return {
      options,
      foreseen,
      provider: settings.provider,
      changesProvider,
      resendPlan: planResend(call, defect, foreseen),
    };
  }
  if (!thread.state.refusals[defect]) services.client.noticeAfterText(thread.id, NO_CURE);
  thread.apply({ type: "refusalSettled", defect, as: "incurable" });
  return undefined;
}

function phraseRepairQuestion(
  defect: Defect,
  { foreseen, provider, changesProvider, resendPlan }: RepairProposal,
): string {
  const outcome = `(${describeFidelity(foreseen)}) The original stays as it is.`;
  const where = changesProvider ? ` on the provider “${provider}”` : "";
  if (resendPlan === "tooLarge") return `${TOO_LARGE} Go on in a copy${where} without it? ${outcome}`;
  const how = resendPlan === "withoutMedia" ? " without its attachments" : "";
  return `${inEnglish(`defect.${defect}`)} Go on in a mended copy${where}, and send your message there${how}? ${outcome}`;
}

async function askToRepair(admitted: CommandCall, refused: RefusedTurn, proposal: RepairProposal): Promise<boolean> {
  const { services, thread } = admitted;
  const { defect, wasSent } = refused;
  const { optionId } = await askThreadUser(
    admitted,
    yesOrNoQuestion(thread.id, "repair", oneLine(phraseRepairQuestion(defect, proposal)), ANSWERS),
  );
  if (optionId === YES) return true;
  thread.apply({ type: "refusalSettled", defect, as: "declined" });
  if (wasSent) services.client.noticeAfterText(thread.id, ADVICE);
  return false;
}

async function repairAndPrepareResend(
  admitted: CommandCall,
  { options, provider, resendPlan }: RepairProposal,
): Promise<Call | undefined> {
  const { services, thread, call, signal } = admitted;
  // The thread is examined again, because the user may have changed its options before answering.
  const threadBefore = await untilAborted(examineThread(await admitted.lookUpRoute()), signal);
  const migration = await repairThread(admitted, threadBefore, { ...options, agreedProvider: provider ?? undefined });
  services.client.noticeAfterText(thread.id, describeRepair(migration));
  thread.apply({ type: "introduced" });
  if (resendPlan === "asItIs") return call;
  if (resendPlan === "tooLarge") {
    services.client.notice(thread.id, NOT_RESENT);
    return undefined;
  }
  services.client.notice(thread.id, "Your message is sent without its attachments, which this model does not take.");
  return withoutMediaBlocks(call);
}

/** Runs a step of a repair. A failure is told in a notice, so that it never takes the place of codex-acp's answer. */
async function tryRepairStep<Result>(admitted: CommandCall, work: () => Promise<Result>): Promise<Result | undefined> {
  const { services, thread, signal } = admitted;
  try {
    return await work();
  } catch (error) {
    signal.throwIfAborted();
    services.log.stack("repair", error);
    const cause = escapeMarkdown(messageOf(error), LONGEST_CAUSE_CHARS);
    services.client.noticeAfterText(thread.id, `It cannot be mended now. ${cause}\n\nSend \`/repair\` to try again.`);
    return undefined;
  }
}

/**
 * Offers a repair, and returns the prompt to send again in the repaired copy, if there is one to send. With
 * `hasAgreed`, the user has already said yes for this prompt and is not asked again.
 */
export function offerRepair(
  admitted: CommandCall,
  refused: RefusedTurn,
  hasAgreed: boolean,
): Promise<Call | undefined> {
  return tryRepairStep(admitted, async () => {
    const proposal = await untilAborted(proposeRepair(admitted, refused), admitted.signal);
    if (!proposal) return undefined;
    const isAgreed = hasAgreed || (await askToRepair(admitted, refused, proposal));
    return isAgreed ? repairAndPrepareResend(admitted, proposal) : undefined;
  });
}

/** Advises the user when a copy is refused for the very defect that it was made for. The prompt is not sent again. */
export async function adviseOnSecondRefusal(admitted: CommandCall, refused: RefusedTurn): Promise<void> {
  const { services, thread, signal } = admitted;
  const proposal = await tryRepairStep(admitted, () => untilAborted(proposeRepair(admitted, refused), signal));
  if (proposal) services.client.noticeAfterText(thread.id, ADVICE);
}
