// What the bridge knows of one session that it opens in codex-acp, and every way in which that can change.

import { isDeepStrictEqual } from "node:util";
import type { SessionConfigOption } from "@agentclientprotocol/sdk/unstable";
import { FULL_ACCESS, isNoWiderThan, type TurnFolders } from "../../shared/permissions/modes.ts";
import type { Pickers } from "../pickers.ts";
import type { Thread } from "../session/thread.ts";

/** What a successful load, resume or fork has left in codex-acp. */
type LoadedSession = {
  /** The generation of the codex-acp that has the session. A later codex-acp knows nothing of it. */
  generation: number;
  /** The thread that is sent the session's updates. */
  thread: Thread;
  folders: TurnFolders;
  /** The mode that codex-acp was last given. */
  mode: string;
  pickers: Pickers;
};

/**
 * Whether Codex runs a turn, which a goal or a steering message may have started. This does not depend on the phase,
 * because a goal starts its turn before the load is answered.
 */
type CodexActivity = "idle" | "active";

export type OpenSessionState = LoadedSession & {
  /** A full-access turn makes Codex forget its configured denials, until the session is closed. */
  phase: "open" | "openAfterFullAccess";
  activity: CodexActivity;
};

export type UpstreamSessionState = { phase: "closed"; activity: CodexActivity } | OpenSessionState;

export type UpstreamSessionEvent =
  /** codex-acp has opened a session that it did not have open. */
  | { type: "opened"; session: LoadedSession }
  /** codex-acp has answered a load or resume of a session that it had open already. */
  | { type: "resumed"; session: LoadedSession }
  | { type: "modeSet"; mode: string }
  | { type: "optionsReported"; configOptions: SessionConfigOption[] }
  | { type: "becameActive" }
  | { type: "becameIdle" }
  | { type: "closed" };

export const CLOSED_SESSION: UpstreamSessionState = { phase: "closed", activity: "idle" };

function phaseAfterMode(before: UpstreamSessionState["phase"], mode: string): OpenSessionState["phase"] {
  return before === "openAfterFullAccess" || mode === FULL_ACCESS ? "openAfterFullAccess" : "open";
}

export function transitionSession(state: UpstreamSessionState, event: UpstreamSessionEvent): UpstreamSessionState {
  const { phase, activity } = state;
  switch (event.type) {
    case "opened":
      return { ...event.session, phase: phaseAfterMode("closed", event.session.mode), activity };
    case "resumed":
      return { ...event.session, phase: phaseAfterMode(phase, event.session.mode), activity };
    case "modeSet":
      if (state.phase === "closed") return state;
      return { ...state, phase: phaseAfterMode(phase, event.mode), mode: event.mode };
    case "optionsReported":
      if (state.phase === "closed") return state;
      return { ...state, pickers: { ...state.pickers, configOptions: event.configOptions } };
    case "becameActive":
      return { ...state, activity: "active" };
    case "becameIdle":
      return { ...state, activity: "idle" };
    case "closed":
      return CLOSED_SESSION;
  }
}

/** A session that was opened in a codex-acp which has since died is not open. */
export function isOpenInGeneration(state: UpstreamSessionState, generation: number): state is OpenSessionState {
  return state.phase !== "closed" && state.generation === generation;
}

/**
 * Whether a session has to be closed and opened afresh to run in this mode and these folders. A resume is not enough
 * then, because it leaves the session's folders, its forgotten denials and its running turn's mode as they are.
 */
export function mustCloseBeforeUse(open: OpenSessionState, mode: string, folders: TurnFolders): boolean {
  const leavesFullAccess = open.phase === "openAfterFullAccess" && mode !== FULL_ACCESS;
  const runsWiderTurn = open.activity === "active" && !isNoWiderThan(open.mode, mode);
  return leavesFullAccess || runsWiderTurn || !isDeepStrictEqual(open.folders, folders);
}
