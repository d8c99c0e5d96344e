/**
 * How a conversation gets its session:
 * - `keep`: it stays in the session in force.
 * - `takeover`: Codex loads an existing session as it is, which may be an earlier stitch.
 * - `stitch`: Codex loads a new copy.
 */
export type SessionMethod = "keep" | "takeover" | "stitch";
