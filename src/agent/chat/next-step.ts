import type { Conversation } from "../../protocol/schemas.ts";
import { code, plain } from "./markdown.ts";

/** How the user can get a conversation's context back, from inside it. */
export function nextStep({ status, blockers, conversationId }: Conversation): string {
  switch (status) {
    case "ready_for_migration":
      return "Send `/migrate` to give them back.";
    case "resolved":
      return `\`/migrate\` can give them back once this is dealt with: ${blockers.map(({ message }) => plain(message)).join(" ")}`;
    case "ambiguous":
      return "Send `/migrate` to choose the native session that holds them.";
    case "missing":
      return "No native session that holds them is left in Codex's home.";
    case "migrated":
      return `The migrated conversation, ${code(conversationId)}, has those made before the migration.`;
  }
}
