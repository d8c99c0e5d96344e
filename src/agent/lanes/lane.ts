import { markThreadUsed } from "../../store/threads-and-choices.ts";
import type { Call } from "../call.ts";
import type { PermissionAnswer } from "../client.ts";
import type { ClientRequest } from "../messages.ts";
import type { QueueSlot } from "../session/call-queue.ts";
import type { LaneServices, PassThroughServices } from "../session/lane-services.ts";
import type { GovernedRoute, LegacyRoute, MigratedRoute, PassThroughRoute, Route } from "../session/route.ts";
import type { Thread } from "../session/thread.ts";

/** A call that has reached the front of its thread's queue. Every long wait in it ends when `signal` aborts. */
export type AdmittedCall<Needs = LaneServices> = {
  services: Needs;
  thread: Thread;
  call: Call;
  signal: AbortSignal;
  slot: QueueSlot;
};

/** An admitted call, together with the route that its thread has for this call. */
export type RoutedCall<Where extends Route = Route, Needs = LaneServices> = AdmittedCall<Needs> & { route: Where };

export type PassThroughCall = RoutedCall<PassThroughRoute, PassThroughServices>;
export type LegacyCall = RoutedCall<LegacyRoute>;
export type MigratedCall = RoutedCall<MigratedRoute>;
export type GovernedCall = RoutedCall<GovernedRoute>;

/** A turn returns this when it has changed its route or its consent, and has to be decided again from the start. */
export const START_AGAIN = Symbol("start again");

/** One way of serving a session. `call-kinds.ts` says which calls reach which method. */
export type Lane<Where extends Route = Route> = {
  open(routed: RoutedCall<Where>): Promise<unknown>;
  prompt(routed: RoutedCall<Where>): Promise<unknown>;
  steer(routed: RoutedCall<Where>): Promise<unknown>;
  configure(routed: RoutedCall<Where>): Promise<unknown>;
  /** Serves a call that works on the stored session, such as a fork or a rename, without opening that. */
  handleUnopened(routed: RoutedCall<Where>): Promise<unknown>;
  /** Tells the client the mode and options of a route that it did not open the thread on. */
  show(routed: RoutedCall<Where>): Promise<void>;
  /** Passes a cancel, or any other notification, to the runtime. */
  notify(services: LaneServices, thread: Thread, call: Call): void;
  close(admitted: AdmittedCall): Promise<unknown>;
};

/**
 * Notes that a turn has been sent to a runtime. From then on, the thread can no longer be bound to a conversation, and
 * its session is never replaced by a new one.
 */
export function markTurnRunning({ store }: Pick<LaneServices, "store">, thread: Thread): void {
  const { history, lane } = thread.state;
  const mayHaveRecord = history === "commandsOnly" || (history === "unknown" && lane !== "passThrough");
  if (mayHaveRecord) void store.tryWrite((sql) => markThreadUsed(sql, thread.storedId));
  thread.apply({ type: "turnRan" });
}

/** Lets the thread's other calls go ahead during a question, because the user may change the mode before answering. */
export async function releaseQueueWhileAsking<Answer>(
  { slot }: AdmittedCall,
  ask: () => Promise<Answer>,
): Promise<Answer> {
  slot.release();
  const answer = await ask();
  await slot.retake();
  return answer;
}

export function askThreadUser(admitted: AdmittedCall, question: ClientRequest): Promise<PermissionAnswer> {
  return releaseQueueWhileAsking(admitted, () => admitted.services.client.askPermission(question, admitted.signal));
}
