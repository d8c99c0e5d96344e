// The sources that have no store. Each of their conversations is one rollout, and goes by that rollout's id.

/**
 * A rollout of the legacy runtime that no host holds. Claude Code, opencode and the Agents SDK start a session on purpose
 * at each call, so it is a whole conversation.
 */
export const HOSTLESS = "codex";

/** Any other session: one of Codex's terminal, of its app, or of codex-acp. */
export const SESSION = "session";
