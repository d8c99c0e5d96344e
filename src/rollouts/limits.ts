const MIB = 2 ** 20;

/** A longer line is skipped and counted as damage. */
export const MAX_ROLLOUT_LINE_BYTES = 128 * MIB;
/** A larger rollout is reported, and cannot be migrated: codex-acp needs about three times its size in memory. */
export const MAX_ROLLOUT_BYTES = 4096 * MIB;
/** How much of a rollout past `MAX_ROLLOUT_BYTES` is read, so that it can still be matched. */
export const OVERSIZED_HEAD_BYTES = 64 * MIB;
/** In a line past this size, strings past `HUGE_STRING_BYTES` are checked but never decoded. */
export const HUGE_LINE_BYTES = 8 * MIB;
export const HUGE_STRING_BYTES = MIB;
/** Reading stops at either of these counts, and the rollout is then treated like one past `MAX_ROLLOUT_BYTES`. */
export const MAX_ROLLOUT_LINES = 2_000_000;
export const MAX_UNREADABLE_LINES = 10_000;
export const ROLLOUT_LIMITS = "4 GiB, 2 million lines or 10,000 unreadable lines";
export const PAST_ROLLOUT_LIMITS: string = `It is past the limit of ${ROLLOUT_LIMITS}, so only its start was read.`;

/** How many forks of forks are followed back. */
export const MAX_FORK_DEPTH = 100;
