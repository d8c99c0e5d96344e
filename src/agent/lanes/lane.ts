import { markUsed } from "../../store/routes.ts";
import type { Call } from "../call.ts";
import type { PermissionAnswer } from "../client.ts";
import type { Question } from "../messages.ts";
import type { Slot } from "../session/call-queue.ts";
import type { LaneServices, PassThroughServices } from "../session/lane-services.ts";
import type { GovernedRoute, LegacyRoute, MigratedRoute, PassThroughRoute, Route } from "../session/route.ts";
import type { Thread } from "../session/thread.ts";

/** A call whose turn in its thread's queue has come. Every long wait in it ends when `signal` aborts. */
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

/** What a turn returns when it has changed its route or its consent, and is to start again. */
export const START_AGAIN = Symbol("start again");

/** One way of serving a session. `call-kinds.ts` says which calls reach which method. */
export type Lane<Where extends Route = Route> = {
  open(visit: Visit<Where>): Promise<unknown>;
  prompt(visit: Visit<Where>): Promise<unknown>;
  steer(visit: Visit<Where>): Promise<unknown>;
  configure(visit: Visit<Where>): Promise<unknown>;
  unopened(visit: Visit<Where>): Promise<unknown>;
  /** Tells the client the mode and options of a route that it did not open the thread on. */
  show(visit: Visit<Where>): Promise<void>;
  /** Passes a cancel, or any other notification, to the runtime. */
  notify(services: LaneServices, thread: Thread, call: Call): void;
  close(arrival: Arrival): Promise<unknown>;
};

/** From its first real turn on, a thread is never bound to a conversation or replaced by a stand-in. */
export function markRunning({ store }: Pick<LaneServices, "store">, thread: Thread): void {
  const { history, lane } = thread.state;
  const mayHaveRecord = history === "commandsOnly" || (history === "unknown" && lane !== "passThrough");
  if (mayHaveRecord) void store.tryWrite((sql) => markUsed(sql, thread.storedId));
  thread.apply({ type: "turnRan" });
}

/** The user may change the mode before answering, so other calls go ahead meanwhile. */
export async function whileAsking<Answer>({ slot }: Arrival, ask: () => Promise<Answer>): Promise<Answer> {
  slot.release();
  const answer = await ask();
  await slot.retake();
  return answer;
}

export function askUser(arrival: Arrival, question: Question): Promise<PermissionAnswer> {
  return whileAsking(arrival, () => arrival.services.client.askPermission(question, arrival.signal));
}
