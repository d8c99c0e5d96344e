// The values of a migration's options. The command line needs them without the schemas, which are slow to load.
export const STRATEGIES = ["auto", "takeover", "stitch"] as const;
export const APPS = ["aionui", "codex"] as const;
export const MODES = ["read-only", "workspace-write", "agent", "agent-full-access"] as const;
