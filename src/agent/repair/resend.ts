import type { Defect } from "../../protocol/schemas.ts";
import type { Call } from "../call.ts";
import type { CommandArrival } from "../chat/request.ts";
import { adviseOnSecondRefusal, leaveUnmended, offerRepair } from "./offer.ts";
import { RefusedTurn } from "./refused-turn.ts";

/** A turn that has run has let go of its thread's queue. */
async function beginAgain({ thread, slot }: CommandArrival): Promise<void> {
  thread.apply({ type: "turnEnded" });
  thread.apply({ type: "turnBegan" });
  slot.release();
  await slot.retake();
}

/** A service names one defect at a time, so the yes to the first holds for each other that the same prompt meets. */
export async function mendAndResend(
  arrival: CommandArrival,
  refused: RefusedTurn,
  send: (call: Call) => Promise<unknown>,
  mended: Defect[] = [],
): Promise<unknown> {
  const { services, thread } = arrival;
  const { defect } = refused;
  if (thread.state.refusals[defect] === "declined") return leaveUnmended(services, thread, refused);
  const call = await offerRepair(arrival, refused, mended.length > 0);
  if (!call) return refused.unmended();

  const outcome = await send(call);
  if (!(outcome instanceof RefusedTurn)) return outcome;
  await beginAgain(arrival);
  const tried = [...mended, defect];
  if (!tried.includes(outcome.defect)) return mendAndResend({ ...arrival, call }, outcome, send, tried);
  await adviseOnSecondRefusal(arrival, outcome);
  return outcome.unmended();
}
