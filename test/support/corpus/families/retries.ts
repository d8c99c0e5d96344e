/** The host retries a runtime's first call twice at most, and sends later turns to the last attempt. */
function retried(world, failure, chat = world.chat()) {
  return chat.work({ failures: Array(world.variant([1, 2])).fill(failure) });
}

function lastAttemptDeleted(world, failure) {
  // Later turns are what proves that no surviving attempt was the last.
  retried(world, failure).carryOn(1, 3).live.deleted = true;
}

export const retries = {
  "timed-out": (world) => retried(world, "timeout").carryOn(1, 3),
  "timed-out-single-turn": (world) => retried(world, "timeout"),
  "timed-out-after-restart": (world) => retried(world, "timeout", world.chat().talk().restart()).carryOn(),
  "timed-out-last-deleted": (world) => lastAttemptDeleted(world, "timeout"),
  "quick-retry": (world) => retried(world, "error").carryOn(),
  "quick-retry-after-restart": (world) => retried(world, "error", world.chat().talk().restart()).carryOn(),
  "quick-retry-last-deleted": (world) => lastAttemptDeleted(world, "error"),
};
