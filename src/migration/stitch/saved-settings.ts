// Codex's own apps know nothing of the bridge's modes. They keep a session read-only if its rollout says so, and
// otherwise give it their configured default. Saving the named profile for the workspace would drop the user's denials.
import type { Fields } from "../../rpc/message.ts";
import { FULL_ACCESS, isNoWiderThan, policyOfMode, WORKSPACE_WRITE } from "../../shared/permissions/modes.ts";
import { excessOf, movedTo, type Policy } from "../../shared/permissions/policy.ts";

type Standing = { chosenMode: string | undefined; lastPolicy: Policy | null; cwd: string; hasWideDefault: boolean };

/** Whether Codex's default could allow more than the conversation has. */
export function needsReadOnly({ chosenMode, lastPolicy, cwd, hasWideDefault }: Standing): boolean {
  const defaultMode = hasWideDefault ? FULL_ACCESS : WORKSPACE_WRITE;
  if (chosenMode !== undefined) return !isNoWiderThan(defaultMode, chosenMode);
  if (!lastPolicy || lastPolicy.approval === "every-command") return true;
  const byDefault = policyOfMode(defaultMode, { cwd, additional: [] }, []);
  return excessOf(byDefault, movedTo(lastPolicy, cwd)) !== undefined;
}

export function readOnlyEvent(sessionId: string, cwd: string, model: string, provider: string): Fields {
  const everything = { path: { type: "special", value: { kind: "root" } }, access: "read" };
  const thread_settings = {
    model,
    model_provider_id: provider,
    approval_policy: "on-request",
    approvals_reviewer: "user",
    permission_profile: {
      type: "managed",
      file_system: { type: "restricted", entries: [everything] },
      network: "restricted",
    },
    cwd,
    collaboration_mode: { mode: "default", settings: { model, reasoning_effort: null, developer_instructions: null } },
  };
  return { type: "thread_settings_applied", thread_id: sessionId, thread_settings };
}
