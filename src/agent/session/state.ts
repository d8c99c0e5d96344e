// All that is known of one of the client's sessions, and every way in which that can change.

import type { Defect } from "../../protocol/schemas.ts";
import type { Fields } from "../../rpc/message.ts";
import { isNoWiderThan } from "../../shared/permissions/modes.ts";
import type { Precedent } from "../../shared/permissions/turn-permissions.ts";
import type { Choices } from "../../store/threads-and-choices.ts";
import { type GovernedRoute, isSameRoute } from "./route.ts";

/**
 * What a thread has run so far. `commandsOnly` means only chat commands, so the store has a row for the thread and
 * Codex has nothing.
 */
export type ThreadHistory = "unknown" | "empty" | "commandsOnly" | "used";

type ThreadTurnState =
  | { phase: "idle" }
  /** The turn holds its thread, while it looks up its route or runs a chat command. */
  | { phase: "begun" }
  /** The turn also holds `target`, a legacy conversation or a native session, against every other thread. */
  | { phase: "claimed"; target: string }
  /** A runtime has been sent the turn. Only an ordinary session takes several prompts at once. */
  | { phase: "running"; target: string | undefined; prompts: number };

/** A position in the legacy or the migrated lane, where the bridge decides the permissions. */
type GovernedPosition = { lane: GovernedRoute["lane"]; route: GovernedRoute; precedent: Precedent };

type LanePosition =
  | { lane: "closed" }
  /** The client has the thread open, but where it leads has to be looked up again. */
  | { lane: "unrouted" }
  /** `options` are set again if codex-acp has been restarted since `generation`. */
  | { lane: "passThrough"; nativeId: string; generation: number; options: Record<string, string> }
  | GovernedPosition;

/**
 * A mode that only this thread has, and that is not stored yet. `over` is the choice that was stored when it was set.
 * The hold lapses once the stored choice differs from that, as when another window picks a mode.
 */
export type HeldMode = { ownerId: string; choice: StoredMode; over: StoredMode };

export type StoredMode = Pick<Choices, "mode" | "mode_folder">;

type RefusalOutcome = "declined" | "incurable";

type CommonThreadState = {
  /** The params that the client opened the thread with, such as its MCP servers. */
  params: Fields;
  history: ThreadHistory;
  turn: ThreadTurnState;
  /** The mode that the client shows. No turn runs wider. */
  shown: string | undefined;
  /** A mode that the client may already show, but that is not stored yet. No turn runs until it is. */
  unsaved: string | undefined;
  /**
   * A mode that allows more than the stored one. It is stored only once a turn has run with it, because some clients
   * set a mode by themselves after each load.
   */
  held: HeldMode | undefined;
  /** Whether a reply has said what the user has to know about this route, such as why it is read-only. */
  isIntroduced: boolean;
  /** The generation of the index at which the legacy side's turns were last counted. */
  countedAt: number | undefined;
  /** The defects of the thread's history whose repair the user has declined, or has been told is impossible. */
  refusals: Partial<Record<Defect, RefusalOutcome>>;
};

export type ThreadState = CommonThreadState & LanePosition;
type GovernedState = CommonThreadState & GovernedPosition;

export type ThreadEvent =
  | { type: "opened"; params: Fields; route: GovernedRoute; precedent: Precedent; mode: string }
  | { type: "passedThrough"; nativeId: string; generation: number; params?: Fields; history?: ThreadHistory }
  | { type: "optionsSet"; options: Record<string, string> }
  | { type: "takenOver" }
  | { type: "entered"; route: GovernedRoute; precedent: Precedent }
  | { type: "closed" }
  | { type: "historyNoted"; history: ThreadHistory }
  | { type: "modeRequested"; mode: string }
  | { type: "requestRefused"; mode: string }
  | { type: "modeChosen"; mode: string }
  | { type: "modeHeld"; held: HeldMode }
  | { type: "holdEnded" }
  | { type: "modeShown"; mode: string }
  | { type: "introduced" }
  | { type: "turnsCounted"; generation: number }
  | { type: "refusalSettled"; defect: Defect; as: RefusalOutcome }
  | { type: "turnBegan" }
  | { type: "turnClaimed"; target: string }
  | { type: "turnRan" }
  | { type: "turnEnded" };

const IDLE: ThreadTurnState = { phase: "idle" };

export const CLOSED: ThreadState = {
  lane: "closed",
  params: {},
  history: "unknown",
  turn: IDLE,
  shown: undefined,
  unsaved: undefined,
  held: undefined,
  isIntroduced: false,
  countedAt: undefined,
  refusals: {},
};

function moveToPosition(place: LanePosition, state: ThreadState): ThreadState {
  const { params, history, turn, shown, unsaved, held, isIntroduced, countedAt, refusals } = state;
  return { ...place, params, history, turn, shown, unsaved, held, isIntroduced, countedAt, refusals };
}

export function isOnRoute(state: ThreadState, route: GovernedRoute): state is GovernedState {
  return "route" in state && isSameRoute(state.route, route);
}

export function isTurnStarting({ phase }: ThreadTurnState): boolean {
  return phase === "begun" || phase === "claimed";
}

/**
 * Returns the unsaved mode after a request for `mode`. A wider mode counts only once it is accepted. Any other holds
 * turns back from the moment that it is requested, and is replaced only by a narrower one.
 */
function unsavedModeAfterRequest(mode: string, { shown, unsaved }: ThreadState): string | undefined {
  if (unsaved !== undefined) return isNoWiderThan(mode, unsaved) ? mode : unsaved;
  const isWidening = shown !== undefined && isNoWiderThan(shown, mode);
  return isWidening ? undefined : mode;
}

function turnAfterRun({ lane, turn }: ThreadState): ThreadTurnState | undefined {
  if (turn.phase === "claimed") return { phase: "running", target: turn.target, prompts: 1 };
  if (lane !== "passThrough") return undefined;
  return { phase: "running", target: undefined, prompts: turn.phase === "running" ? turn.prompts + 1 : 1 };
}

function turnAfterEnd(turn: ThreadTurnState): ThreadTurnState | undefined {
  if (turn.phase === "idle") return undefined;
  return turn.phase === "running" && turn.prompts > 1 ? { ...turn, prompts: turn.prompts - 1 } : IDLE;
}

function withTurnState(state: ThreadState, event: ThreadEvent, turn: ThreadTurnState | undefined): ThreadState {
  if (!turn) throw new Error(`${event.type} cannot follow a turn that is ${state.turn.phase}.`);
  return { ...state, turn };
}

export function transition(state: ThreadState, event: ThreadEvent): ThreadState {
  const { phase } = state.turn;
  switch (event.type) {
    case "opened": {
      const { params, route, precedent, mode } = event;
      return {
        ...moveToPosition({ lane: route.lane, route, precedent }, state),
        params,
        shown: mode,
        isIntroduced: false,
      };
    }
    case "passedThrough": {
      const { nativeId, generation, params = state.params, history = state.history } = event;
      const options = state.lane === "passThrough" ? state.options : {};
      return { ...moveToPosition({ lane: "passThrough", nativeId, generation, options }, state), params, history };
    }
    case "optionsSet":
      if (state.lane !== "passThrough") return state;
      return { ...state, options: { ...state.options, ...event.options }, shown: event.options.mode ?? state.shown };
    case "takenOver":
      return state.lane === "passThrough" ? moveToPosition({ lane: "unrouted" }, state) : state;
    case "entered": {
      const { route, precedent } = event;
      const entered = moveToPosition({ lane: route.lane, route, precedent }, state);
      return isOnRoute(state, route) ? entered : { ...entered, isIntroduced: false, refusals: {} };
    }
    case "closed":
      return { ...CLOSED, turn: state.turn };
    case "historyNoted":
      return { ...state, history: event.history };
    case "modeRequested":
      return { ...state, unsaved: unsavedModeAfterRequest(event.mode, state) };
    case "requestRefused":
      return state.unsaved === event.mode ? { ...state, unsaved: undefined } : state;
    case "modeChosen":
      return { ...state, shown: event.mode, unsaved: undefined, held: undefined };
    case "modeHeld":
      return { ...state, shown: event.held.choice.mode, unsaved: undefined, held: event.held };
    case "holdEnded":
      return { ...state, held: undefined };
    case "modeShown":
      return { ...state, shown: event.mode };
    case "introduced":
      return { ...state, isIntroduced: true };
    case "turnsCounted":
      return { ...state, countedAt: event.generation };
    case "refusalSettled":
      return { ...state, refusals: { ...state.refusals, [event.defect]: event.as } };
    case "turnBegan":
      return withTurnState(state, event, phase === "idle" ? { phase: "begun" } : undefined);
    case "turnClaimed":
      return withTurnState(
        state,
        event,
        isTurnStarting(state.turn) ? { phase: "claimed", target: event.target } : undefined,
      );
    case "turnRan":
      return { ...withTurnState(state, event, turnAfterRun(state)), history: "used" };
    case "turnEnded":
      return withTurnState(state, event, turnAfterEnd(state.turn));
  }
}
