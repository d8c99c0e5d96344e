// A migration as the protocol and the messages describe it.
import type { Blocker, Conversation, Fidelity, Loss, Migration } from "../protocol/schemas.ts";
import { formatCount } from "../shared/format-text.ts";
import { toPreservedId } from "../shared/ids.ts";
import { appNamed } from "./apps/apps.ts";
import type { AppPresence } from "./situation.ts";

const LIFTING_FLAGS: Partial<Record<Blocker, string>> = {
  damaged: "--accept-loss",
  archived: "--unarchive",
  workspace_missing: "--cwd FOLDER",
  provider_changed: "--use-current-provider",
  provider_not_configured: "--use-current-provider",
};

export const FIDELITY_WORDS: Record<Fidelity, string> = {
  lossless: "lossless",
  stitched: "full copy",
  partial: "partial",
};

type MigrationEssentials = Pick<
  Migration,
  "conversationId" | "sessionId" | "fidelity" | "turns" | "losses" | "hostConversationId"
>;

export function toMigration(essentials: MigrationEssentials): Migration {
  const { conversationId, sessionId, fidelity, turns, losses, hostConversationId } = essentials;
  return {
    conversationId,
    sessionId,
    legacySessionId: toPreservedId(conversationId),
    fidelity,
    turns,
    losses,
    conversation: { type: "acp", extra: { backend: "codex", acpSessionId: sessionId } },
    ...(hostConversationId && { hostConversationId }),
  };
}

export function migrationWithSessionId(migration: Migration, sessionId: string): Migration {
  return { ...migration, ...toMigration({ ...migration, sessionId }) };
}

/** Finds the id of the conversation's added chat in a host's own list. */
export function findHostChatId(apps: AppPresence[]): string | undefined {
  return apps.find(({ app }) => !appNamed(app).listsSessions)?.chats[0]?.id;
}

/** Gives a phrase such as "partial, 3 of 5 turns in context". */
export function describeFidelity({ fidelity, turns }: Pick<Migration, "fidelity" | "turns">): string {
  const quoted = turns.quoted ? `, and ${turns.quoted} as quoted text` : "";
  return `${FIDELITY_WORDS[fidelity]}, ${turns.inContext} of ${formatCount(turns.total, "turn")} in context${quoted}`;
}

/**
 * Lists the flags with which `migrate` gets past these blockers. A migrated session that is gone counts as `damaged`,
 * but is remade without any flag.
 */
export function listLiftingFlags(blockers: Conversation["blockers"], isMigrated: boolean): string[] {
  const needingOptions = blockers.filter(({ reason }) => !(isMigrated && reason === "damaged"));
  return needingOptions.flatMap(({ reason }) => LIFTING_FLAGS[reason] ?? []);
}

/** The reasons why a conversation's migration is, or would be, partial. */
export function lossesOf({ migration, expectedLosses }: Conversation): Loss[] {
  return migration?.losses ?? expectedLosses;
}
