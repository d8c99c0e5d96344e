// The sources that have no store. Each of their conversations is one rollout, and goes by that rollout's id.

/**
 * The source of a rollout of the legacy runtime that no host holds. Claude Code, opencode and the Agents SDK start a
 * new session at each call on purpose, so each such rollout is a whole conversation.
 */
export const HOSTLESS_SOURCE = "codex";

/** The source of any other session: one of Codex's terminal, of its app, or of codex-acp. */
export const ORDINARY_SESSION_SOURCE = "session";
