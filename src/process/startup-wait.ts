/** How long a child that is still starting is left alone. Well above the slowest first start of Codex. */
export const STARTUP_WAIT_MS = 30 * 60_000;
