// After the service has refused a thread's history: asks once, goes on in a mended copy, and lets the prompt be sent again.
import { inEnglish } from "../../language/translator.ts";
import { describeFidelity } from "../../migration/describe.ts";
import type { MigrationOptions } from "../../migration/situation.ts";
import { MARKS } from "../../migration/stitch/marks.ts";
import { lookAt, lookAtPlans } from "../../operations/looks.ts";
import type { Defect, Migration } from "../../protocol/schemas.ts";
import { untilAborted } from "../../rpc/abort.ts";
import { messageOf } from "../../rpc/errors.ts";
import { fieldsOf } from "../../rpc/message.ts";
import { plain } from "../../shared/markdown.ts";
import { oneLine } from "../../shared/wording.ts";
import type { Bridge } from "../bridge.ts";
import { type Call, withParams } from "../call.ts";
import { describeRepair } from "../chat/repair-command.ts";
import type { CommandArrival } from "../chat/request.ts";
import { askUser } from "../lanes/lane.ts";
import { YES, yesOrNo } from "../messages.ts";
import type { Thread } from "../session/thread.ts";
import { examineThread, type Patient, repairThread } from "./rebind.ts";
import type { RefusedTurn } from "./refused-turn.ts";

const LONGEST_CAUSE_CHARS = 2000;
const ANSWERS: [string, string] = ["Yes, go on in a mended copy", "No, leave it as it is"];
const ADVICE = "Send `/repair` to go on in a mended copy, and then your message again. The original stays as it is.";
const NO_CURE =
  "The bridge has nothing left to take out of this history for that refusal. Another model or provider may accept it.";

/** `provider` is the one that the copy would run on. */
type Remedy = { patient: Patient; options: MigrationOptions; foreseen: Migration; provider: string | null };

/** The client gets what codex-acp gave, and the command that cures it. */
export function leaveUnmended({ client }: Bridge, thread: Thread, refused: RefusedTurn): unknown {
  if (refused.wasSent) client.noticeAfterText(thread.id, ADVICE);
  return refused.unmended();
}

/** Undefined if another copy would be no different. */
async function findRemedy(arrival: CommandArrival, refused: RefusedTurn): Promise<Remedy | undefined> {
  const { catalog } = arrival.bridge;
  const { defect, report, wasSent } = refused;
  const patient = await examineThread(await arrival.routed(), wasSent);
  const { conversationId, sessionId } = patient;
  const { provider } = (await lookAt(catalog, conversationId, "current")).settings;
  const options = wasSent ? { refusal: { defect, report }, resends: true } : {};
  const [preview] = await lookAtPlans(catalog, [{ conversationId, options: { ...patient.options, ...options } }]);
  if (!preview) return undefined;
  if ("refusal" in preview.outcome) throw new Error(preview.outcome.refusal.message);
  const { migration: foreseen } = preview.outcome;
  return foreseen.sessionId === sessionId ? undefined : { patient, options, foreseen, provider };
}

async function askToMend(arrival: CommandArrival, defect: Defect, { foreseen, provider }: Remedy): Promise<boolean> {
  const where = defect === "other_provider" ? ` on the provider “${provider}”` : "";
  const question = `Go on in a mended copy${where}, and send your message there? (${describeFidelity(foreseen)})`;
  const title = `${inEnglish(`defect.${defect}`)} ${question} The original stays as it is.`;
  const { optionId } = await askUser(arrival, yesOrNo(arrival.thread.id, "repair", oneLine(title), ANSWERS));
  return optionId === YES;
}

function isMedia(block: unknown): boolean {
  const { type, resource } = fieldsOf(block);
  const isEmbeddedImage = String(fieldsOf(resource).mimeType).startsWith("image/");
  return type === "image" || type === "audio" || isEmbeddedImage;
}

/** A model that takes no image would refuse the prompt's own too. */
function withoutMedia({ bridge, thread, call }: CommandArrival): Call {
  const { prompt } = call.params;
  if (!Array.isArray(prompt) || !prompt.some(isMedia)) return call;
  bridge.client.notice(thread.id, "Your message is sent without its attachments, which this model does not take.");
  const blocks = prompt.map((block) => (isMedia(block) ? { type: "text", text: MARKS.media } : block));
  return withParams(call, { prompt: blocks });
}

/** Says whether the thread is in a mended copy now. If not, its user has been told what there is to know. */
async function mend(arrival: CommandArrival, refused: RefusedTurn, hasAgreed: boolean): Promise<boolean> {
  const { bridge, thread, signal } = arrival;
  const { defect } = refused;
  const remedy = await untilAborted(findRemedy(arrival, refused), signal);
  if (!remedy) {
    if (!thread.state.refusals[defect]) bridge.client.noticeAfterText(thread.id, NO_CURE);
    thread.apply({ type: "refusalSettled", defect, as: "incurable" });
    return false;
  }
  if (!hasAgreed && !(await askToMend(arrival, defect, remedy))) {
    thread.apply({ type: "refusalSettled", defect, as: "declined" });
    if (refused.wasSent) bridge.client.noticeAfterText(thread.id, ADVICE);
    return false;
  }
  const { patient, options, provider } = remedy;
  const migration = await repairThread(arrival, patient, { ...options, agreedProvider: provider ?? undefined });
  bridge.client.noticeAfterText(thread.id, describeRepair(migration));
  thread.apply({ type: "introduced" });
  return true;
}

/** Gives the prompt to send again, if the thread is in a mended copy now. `hasAgreed`: this prompt has had its yes. */
export async function offerRepair(
  arrival: CommandArrival,
  refused: RefusedTurn,
  hasAgreed: boolean,
): Promise<Call | undefined> {
  const { bridge, thread, call, signal } = arrival;
  try {
    if (!(await mend(arrival, refused, hasAgreed))) return undefined;
    return refused.defect === "images" ? withoutMedia(arrival) : call;
  } catch (error) {
    signal.throwIfAborted();
    bridge.log.stack("repair", error);
    const cause = plain(messageOf(error), LONGEST_CAUSE_CHARS);
    if (refused.wasSent || hasAgreed)
      bridge.client.noticeAfterText(thread.id, `It cannot be mended now. ${cause}\n\nSend \`/repair\` to try again.`);
    return undefined;
  }
}
