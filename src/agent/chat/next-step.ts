import type { Conversation } from "../../protocol/schemas.ts";
import { escapeMarkdown, inlineCode } from "../../shared/markdown.ts";

/** Says how the user can give the model a conversation's earlier turns, from inside that conversation. */
export function adviseOnForgottenTurns({ status, blockers, conversationId }: Conversation): string {
  switch (status) {
    case "ready_for_migration":
      return "Send `/migrate` to give them back.";
    case "resolved":
      return `\`/migrate\` can give them back once this is dealt with: ${blockers.map(({ message }) => escapeMarkdown(message)).join(" ")}`;
    case "ambiguous":
      return "Send `/migrate` to choose the session that holds them.";
    case "missing":
      return "No session that holds them is left in Codex's home. Send `/recap` to give the model their text.";
    case "migrated":
      return `The migrated conversation, ${inlineCode(conversationId)}, has those made before the migration.`;
  }
}
