// Where AionUi keeps the mode and the model that it runs a chat with. 1.x and 2.x each have places of their own.
import { type Fields, fieldsOf } from "../../rpc/message.ts";
import { type BuiltInMode, FULL_ACCESS, READ_ONLY, WORKSPACE_WRITE } from "../../shared/permissions/modes.ts";

const FULL_ACCESS_NAMES = /full-access|^yolo|^bypassPermissions$/;
/** An adapter appends the reasoning effort to a model's name, as in "gpt-5.4/high" or "gpt-5.4[high]". */
const EFFORT_SUFFIX = /[/[](?:none|minimal|low|medium|x?high)]?$/;

/**
 * `extra` is the chat's column of that name. `sessionConfig` is from its row in `acp_session`, and undefined for 1.x.
 */
type StoredChatSettings = { extra: Fields; sessionConfig: Fields | undefined };

/** `showsItsMode` says that the mode which AionUi shows for the chat is the one that it runs the chat in. */
type ChatSettings = { mode: BuiltInMode; model: string | null; showsItsMode: boolean };

/**
 * Gives the names that AionUi's adapter has for a mode. With any other name, 1.9.23 shows "Read Only" and yet writes.
 */
export function toAionUiModeNames(mode: BuiltInMode): { sessionMode: string; sandboxMode: string } {
  if (mode === READ_ONLY) return { sessionMode: "read-only", sandboxMode: "read-only" };
  if (mode === FULL_ACCESS) return { sessionMode: "full-access", sandboxMode: "danger-full-access" };
  return { sessionMode: "auto", sandboxMode: "workspace-write" };
}

function parseAionUiMode(name: string): BuiltInMode {
  if (/^:?read-only$/.test(name)) return READ_ONLY;
  return FULL_ACCESS_NAMES.test(name) ? FULL_ACCESS : WORKSPACE_WRITE;
}

export function parseChatSettings({ extra, sessionConfig }: StoredChatSettings): ChatSettings {
  const runtime = fieldsOf(sessionConfig?.runtime);
  const name = String(sessionConfig ? (runtime.current_mode_id ?? extra.session_mode) : extra.sessionMode);
  const model = sessionConfig ? (runtime.current_model_id ?? extra.current_model_id) : extra.currentModelId;
  const mode = parseAionUiMode(name);
  // 2.x translates every mode's name. 1.x passes the name to its adapter as it is, and then any mode left pending.
  const isPassedOn =
    name === toAionUiModeNames(mode).sessionMode && fieldsOf(extra.pendingConfigOptions).mode === undefined;
  return {
    mode,
    model: typeof model === "string" ? model.replace(EFFORT_SUFFIX, "") : null,
    showsItsMode: sessionConfig !== undefined || isPassedOn,
  };
}
