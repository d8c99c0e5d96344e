// How the terminal names, labels and counts conversations.
import { mapValues } from "es-toolkit";
import { STATUS_WORDS } from "../conversations/status-words.ts";
import { appNamed } from "../migration/apps/apps.ts";
import type { Blocker, Conversation, Status } from "../protocol/schemas.ts";
import { clip } from "../shared/format-text.ts";
import { isOrdinarySession } from "../sources/hosts.ts";
import type { Tone } from "./terminal.ts";

const LABEL_TITLE_CHARS = 50;
const STATUS_TONES: Record<Status, Tone> = {
  ready_for_migration: "green",
  resolved: "yellow",
  ambiguous: "yellow",
  missing: "red",
  migrated: "cyan",
};

type StatusLabel = { label: string; meaning: string; tone: Tone };

export const STATUS_LABELS: Record<Status, StatusLabel> = mapValues(STATUS_WORDS, (words, status) => ({
  ...words,
  tone: STATUS_TONES[status],
}));

const ORDINARY_SESSION_LABEL = {
  label: "session",
  meaning: "One of Codex's own, which any client opens as it is",
  tone: "cyan",
} as const;

const NEEDS_REPAIR_LABEL = {
  label: "needs repair",
  meaning: "The service would refuse it as it is",
  tone: "yellow",
} as const;

const ORIGINAL_GONE_LABEL = {
  label: "original gone",
  meaning: "Its own file is gone, and only a copy has its turns",
  tone: "yellow",
} as const;

/**
 * Whether an ordinary session's own rollout is gone, while a copy still has its turns. `repair` makes such a session go
 * on from the copy.
 */
export function isLeftOnlyInCopy(conversation: Conversation): boolean {
  const { sessions, migration, status } = conversation;
  return isOrdinarySession(conversation) && !migration && sessions.length === 0 && status !== "missing";
}

/** An ordinary session needs no migration, so it has labels of its own, such as "session" and "needs repair". */
export function chooseStatusLabel(conversation: Conversation): StatusLabel {
  const { status, defects, migration } = conversation;
  if (!isOrdinarySession(conversation) || status === "missing") return STATUS_LABELS[status];
  if (isLeftOnlyInCopy(conversation)) return ORIGINAL_GONE_LABEL;
  if (defects.length > 0) return NEEDS_REPAIR_LABEL;
  return migration ? STATUS_LABELS[status] : ORDINARY_SESSION_LABEL;
}

export const BLOCKER_LABELS: Record<Blocker, string> = {
  damaged: "damaged",
  archived: "archived",
  in_use: "in use",
  provider_not_configured: "other provider",
  provider_changed: "other provider",
  unloadable_format: "cannot be loaded",
  workspace_missing: "folder is gone",
  too_large: "too large",
  config_invalid: "bad configuration",
};

/** Gives a text such as `“Release planning” (ID)`, because an id alone tells a person nothing. */
export function formatTitleAndId({ title, conversationId }: Pick<Conversation, "title" | "conversationId">): string {
  return `“${clip(title, LABEL_TITLE_CHARS)}” (${conversationId})`;
}

/** Leaves out the chats that were created and never used, which are not worth a person's attention. */
export function withoutEmptyChats<Item extends Conversation>(conversations: Item[]): Item[] {
  return conversations.filter(({ turns }) => turns.total > 0);
}

/** Counts the conversations of each status, including the statuses that none has. */
export function countByStatus(conversations: Conversation[]): [Status, number][] {
  return (Object.keys(STATUS_LABELS) as Status[]).map((status) => [
    status,
    conversations.filter((each) => each.status === status).length,
  ]);
}

/** Says where a conversation's added chats stand, such as "in AionUi (behind), removed in Codex". */
export function formatAppStatesNote({ apps }: Conversation): string {
  const describe = ({ app, state }: Conversation["apps"][number]): string => {
    const { title } = appNamed(app);
    if (state === "removed") return `removed in ${title}`;
    return state === "behind" ? `in ${title} (behind)` : `in ${title}`;
  };
  return apps.map(describe).join(", ");
}
