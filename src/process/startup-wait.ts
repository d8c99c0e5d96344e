/**
 * How long a child that is still starting is left alone before it is ended. This is well above Codex's slowest start.
 */
export const STARTUP_WAIT_MS = 30 * 60_000;
