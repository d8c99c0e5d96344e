// The last record of a copy. Codex resumes a session with these settings wherever an app names none of its own.
import { type Fields, fieldsOf } from "../../rpc/message.ts";

export type CopySettings = { model: string | null; isReadOnly: boolean; asksEveryCommand: boolean; profile?: string };

/** `lastTurn` is the context that Codex recorded for the last turn. */
type CopyFacts = { sessionId: string; cwd: string; provider: string; lastTurn: Fields };

function specialPathRule(kind: string, access: string): Fields {
  return { path: { type: "special", value: { kind } }, access };
}

/** A session in plan mode stays in it. The reasoning effort is kept only for the model that it was chosen for. */
function buildCollaborationMode(model: string | null, lastTurn: Fields): Fields {
  const { mode, settings } = fieldsOf(lastTurn.collaboration_mode);
  const { reasoning_effort: effort = null, developer_instructions: instructions = null } = fieldsOf(settings);
  const isPlanning = mode === "plan";
  return {
    mode: isPlanning ? mode : "default",
    settings: {
      model,
      reasoning_effort: lastTurn.model === model ? effort : null,
      developer_instructions: isPlanning ? instructions : null,
    },
  };
}

export function buildSavedSettingsEvent(
  { model, isReadOnly, asksEveryCommand, profile }: CopySettings,
  thread: CopyFacts,
): Fields {
  const { sessionId, cwd, provider, lastTurn } = thread;
  const writable = [
    { path: { type: "path", path: cwd }, access: "write" },
    specialPathRule("slash_tmp", "write"),
    specialPathRule("tmpdir", "write"),
  ];
  const entries = [specialPathRule("root", "read"), ...(isReadOnly ? [] : writable)];
  const collaboration_mode = buildCollaborationMode(model, lastTurn);
  const { reasoning_effort } = fieldsOf(collaboration_mode.settings);
  const thread_settings = {
    model,
    model_provider_id: provider,
    approval_policy: asksEveryCommand ? "untrusted" : "on-request",
    approvals_reviewer: "user",
    permission_profile: { type: "managed", file_system: { type: "restricted", entries }, network: "restricted" },
    ...(profile && { active_permission_profile: { id: profile } }),
    cwd,
    ...(reasoning_effort !== null && { reasoning_effort }),
    collaboration_mode,
  };
  return { type: "thread_settings_applied", thread_id: sessionId, thread_settings };
}
