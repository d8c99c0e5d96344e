import type { Defect } from "../../protocol/schemas.ts";
import type { Call } from "../call.ts";
import type { CommandCall } from "../chat/command-call.ts";
import { adviseOnSecondRefusal, leaveUnrepaired, offerRepair } from "./offer.ts";
import { RefusedTurn } from "./refused-turn.ts";

/** Ends the turn that has run and begins another. It takes the thread's queue back, which a running turn lets go of. */
async function restartThreadTurn({ thread, slot }: CommandCall): Promise<void> {
  thread.apply({ type: "turnEnded" });
  thread.apply({ type: "turnBegan" });
  slot.release();
  await slot.retake();
}

/**
 * Offers a repair and sends the prompt again, once for each defect. A service names one defect at a time, so the user's
 * yes to the first repair holds for each other that the same prompt needs.
 */
export async function repairAndResend(
  admitted: CommandCall,
  refused: RefusedTurn,
  send: (call: Call) => Promise<unknown>,
  repairedDefects: Defect[] = [],
): Promise<unknown> {
  const { services, thread } = admitted;
  const { defect } = refused;
  if (thread.state.refusals[defect] === "declined") return leaveUnrepaired(services, thread, refused);
  const call = await offerRepair(admitted, refused, repairedDefects.length > 0);
  if (!call) return refused.releaseOriginalAnswer();

  const outcome = await send(call);
  if (!(outcome instanceof RefusedTurn)) return outcome;
  await restartThreadTurn(admitted);
  const tried = [...repairedDefects, defect];
  if (!tried.includes(outcome.defect)) return repairAndResend({ ...admitted, call }, outcome, send, tried);
  await adviseOnSecondRefusal(admitted, outcome);
  return outcome.releaseOriginalAnswer();
}
