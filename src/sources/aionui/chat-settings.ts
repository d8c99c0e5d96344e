// Where AionUi keeps the mode and the model that it runs a chat with. 1.x and 2.x each have places of their own.
import { type Fields, fieldsOf } from "../../rpc/message.ts";
import { type BuiltInMode, FULL_ACCESS, READ_ONLY, WORKSPACE_WRITE } from "../../shared/permissions/modes.ts";

const FULL_ACCESS_NAMES = /full-access|^yolo|^bypassPermissions$/;
/** After a model's name, an adapter adds its reasoning effort. */
const EFFORT = /[/[](?:none|minimal|low|medium|x?high)]?$/;

/** `sessionConfig` is that of the chat's row in `acp_session`, and undefined for 1.x. */
export type StoredSettings = { extra: Fields; sessionConfig: Fields | undefined };

export type ChatSettings = { mode: BuiltInMode; model: string | null; showsItsMode: boolean };

/** These are its adapter's names. With any other, 1.9.23 shows "Read Only" and writes. */
export function modeNames(mode: BuiltInMode): { sessionMode: string; sandboxMode: string } {
  if (mode === READ_ONLY) return { sessionMode: "read-only", sandboxMode: "read-only" };
  if (mode === FULL_ACCESS) return { sessionMode: "full-access", sandboxMode: "danger-full-access" };
  return { sessionMode: "auto", sandboxMode: "workspace-write" };
}

function modeNamed(name: string): BuiltInMode {
  if (/^:?read-only$/.test(name)) return READ_ONLY;
  return FULL_ACCESS_NAMES.test(name) ? FULL_ACCESS : WORKSPACE_WRITE;
}

export function readChatSettings({ extra, sessionConfig }: StoredSettings): ChatSettings {
  const runtime = fieldsOf(sessionConfig?.runtime);
  const name = String(sessionConfig ? (runtime.current_mode_id ?? extra.session_mode) : extra.sessionMode);
  const model = sessionConfig ? (runtime.current_model_id ?? extra.current_model_id) : extra.currentModelId;
  const mode = modeNamed(name);
  // 2.x translates every name. 1.x passes it on, and after it any mode that was left pending.
  const isPassedOn = name === modeNames(mode).sessionMode && fieldsOf(extra.pendingConfigOptions).mode === undefined;
  return {
    mode,
    model: typeof model === "string" ? model.replace(EFFORT, "") : null,
    showsItsMode: sessionConfig !== undefined || isPassedOn,
  };
}
