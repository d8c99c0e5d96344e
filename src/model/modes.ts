/** codex-acp's mode ids, narrowest first. */
export const MODE_IDS = ["read-only", "workspace-write", "agent", "agent-full-access"] as const;
export type ModeId = (typeof MODE_IDS)[number];

/** How a native session's last turn ran, from its `turn_context`. */
export type RunPolicy = { sandbox: string | null; approval: string | null };

const WRITABLE_SANDBOXES = new Set(["workspace-write", "danger-full-access", "external-sandbox"]);
const RELAXED_APPROVALS = new Set(["on-request", "on-failure", "never"]);

/** The mode of a conversation whose user has not chosen one: never wider than it last ran. */
export function inheritedMode(policy: RunPolicy | undefined): ModeId {
  const wasWritable = WRITABLE_SANDBOXES.has(policy?.sandbox ?? "") && RELAXED_APPROVALS.has(policy?.approval ?? "");
  return wasWritable ? "workspace-write" : "read-only";
}

export function isModeId(value: unknown): value is ModeId {
  return MODE_IDS.includes(value as ModeId);
}
