// The values that a migration's options can take. They are kept apart from the schemas, which are slow to load, because
// the command line needs them at every start.
export const STRATEGIES = ["auto", "takeover", "stitch"] as const;
export const APPS = ["aionui", "codex"] as const;
export const MODES = ["read-only", "workspace-write", "agent", "agent-full-access"] as const;
