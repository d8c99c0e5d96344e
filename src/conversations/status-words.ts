import type { Status } from "../protocol/schemas.ts";

/** The label and the explanation of each status, in the order in which they deserve the user's attention. */
export const STATUS_WORDS: Record<Status, { label: string; meaning: string }> = {
  ready_for_migration: { label: "ready", meaning: "Its context was found, and nothing blocks migrating" },
  resolved: { label: "blocked", meaning: "Its context was found, but something blocks migrating" },
  ambiguous: { label: "ambiguous", meaning: "You have to confirm which of Codex's sessions is its own" },
  missing: { label: "missing", meaning: "Its context is gone. With --recap or /recap, the model is given its text" },
  migrated: { label: "migrated", meaning: "It continues with its context" },
};
