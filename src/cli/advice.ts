import type { Blocker, Conversation, Status } from "../protocol/schemas.ts";
import type { Tone } from "./terminal.ts";

/** In the order in which they are worth a user's attention. */
export const STATUSES: Record<Status, { label: string; tone: Tone; meaning: string }> = {
  ready_for_migration: {
    label: "ready",
    tone: "green",
    meaning: "Its context was found, and nothing blocks migrating",
  },
  resolved: { label: "resolved", tone: "yellow", meaning: "Its context was found, but something blocks migrating" },
  ambiguous: { label: "ambiguous", tone: "yellow", meaning: "You have to confirm which native session is its own" },
  missing: { label: "missing", tone: "red", meaning: "No native session is left. It still opens and continues" },
  migrated: { label: "migrated", tone: "cyan", meaning: "It continues in codex-acp with its context" },
};

const LIFTING_OPTIONS: Partial<Record<Blocker, string>> = {
  damaged: "--accept-loss",
  archived: "--unarchive",
  workspace_missing: "--cwd FOLDER",
};

export function totalsOf(conversations: Conversation[]): [Status, number][] {
  return (Object.keys(STATUSES) as Status[]).map((status) => [
    status,
    conversations.filter((each) => each.status === status).length,
  ]);
}

/** The command to run next. It holds only the bridge's own id, never stored text, so it is safe to paste. */
export function nextCommand({ status, conversationId, blockers }: Conversation): string | undefined {
  if (status === "ambiguous") return `codex-bridge confirm ${conversationId} NATIVE_ID`;
  if (status === "missing" || status === "migrated") return undefined;
  return [
    "codex-bridge migrate",
    conversationId,
    ...blockers.flatMap(({ reason }) => LIFTING_OPTIONS[reason] ?? []),
  ].join(" ");
}
