import { markUsed } from "../../store/routes.ts";
import type { Call } from "../call.ts";
import type { PermissionAnswer } from "../client.ts";
import type { Question } from "../messages.ts";
import type { Slot } from "../session/call-queue.ts";
import type { LaneServices, PassThroughServices } from "../session/lane-services.ts";
import type { GovernedRoute, LegacyRoute, MigratedRoute, PassThroughRoute, Route } from "../session/route.ts";
import type { Thread } from "../session/thread.ts";

/** A call that has reached the front of its thread's queue. Every long wait in it ends when `signal` aborts. */
export type Arrival<Needs = LaneServices> = {
  services: Needs;
  thread: Thread;
  call: Call;
  signal: AbortSignal;
  slot: Slot;
};

/** An admitted call, together with the route that its thread has for this call. */
export type Visit<Where extends Route = Route, Needs = LaneServices> = Arrival<Needs> & { route: Where };

export type PassThroughVisit = Visit<PassThroughRoute, PassThroughServices>;
export type LegacyVisit = Visit<LegacyRoute>;
export type MigratedVisit = Visit<MigratedRoute>;
export type GovernedVisit = Visit<GovernedRoute>;

/** A turn returns this when it has changed its route or its consent, and has to be decided again from the start. */
export const START_AGAIN = Symbol("start again");

/** One way of serving a session. `call-kinds.ts` says which calls reach which method. */
export type Lane<Where extends Route = Route> = {
  open(routed: Visit<Where>): Promise<unknown>;
  prompt(routed: Visit<Where>): Promise<unknown>;
  steer(routed: Visit<Where>): Promise<unknown>;
  configure(routed: Visit<Where>): Promise<unknown>;
  /** Serves a call that works on the stored session, such as a fork or a rename, without opening that. */
  handleUnopened(routed: Visit<Where>): Promise<unknown>;
  /** Tells the client the mode and options of a route that it did not open the thread on. */
  show(routed: Visit<Where>): Promise<void>;
  /** Passes a cancel, or any other notification, to the runtime. */
  notify(services: LaneServices, thread: Thread, call: Call): void;
  close(admitted: Arrival): Promise<unknown>;
};

/**
 * Notes that a turn has been sent to a runtime. From then on, the thread can no longer be bound to a conversation, and
 * its session is never replaced by a new one.
 */
export function markRunning({ store }: Pick<LaneServices, "store">, thread: Thread): void {
  const { history, lane } = thread.state;
  const mayHaveRecord = history === "commandsOnly" || (history === "unknown" && lane !== "passThrough");
  if (mayHaveRecord) void store.tryWrite((sql) => markUsed(sql, thread.storedId));
  thread.apply({ type: "turnRan" });
}

/** Lets the thread's other calls go ahead during a question, because the user may change the mode before answering. */
export async function whileAsking<Answer>({ slot }: Arrival, ask: () => Promise<Answer>): Promise<Answer> {
  slot.release();
  const answer = await ask();
  await slot.retake();
  return answer;
}

export function askUser(admitted: Arrival, question: Question): Promise<PermissionAnswer> {
  return whileAsking(admitted, () => admitted.services.client.askPermission(question, admitted.signal));
}
