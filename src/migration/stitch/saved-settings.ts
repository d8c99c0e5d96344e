// The last record of a copy. Codex resumes a thread with these settings wherever an app names none of its own.
import type { Fields } from "../../rpc/message.ts";

export type CopySettings = { model: string | null; isReadOnly: boolean; asksEveryCommand: boolean };

type Thread = { sessionId: string; cwd: string; provider: string };

function entry(kind: string, access: string): Fields {
  return { path: { type: "special", value: { kind } }, access };
}

export function savedSettingsEvent({ model, isReadOnly, asksEveryCommand }: CopySettings, thread: Thread): Fields {
  const { sessionId, cwd, provider } = thread;
  const writable = [
    { path: { type: "path", path: cwd }, access: "write" },
    entry("slash_tmp", "write"),
    entry("tmpdir", "write"),
  ];
  const entries = [entry("root", "read"), ...(isReadOnly ? [] : writable)];
  const thread_settings = {
    model,
    model_provider_id: provider,
    approval_policy: asksEveryCommand ? "untrusted" : "on-request",
    approvals_reviewer: "user",
    permission_profile: { type: "managed", file_system: { type: "restricted", entries }, network: "restricted" },
    cwd,
    collaboration_mode: { mode: "default", settings: { model, reasoning_effort: null, developer_instructions: null } },
  };
  return { type: "thread_settings_applied", thread_id: sessionId, thread_settings };
}
