// The checks of the user's data: the bridge's store, the sources, and the sessions that the conversations need.
import { memoize } from "es-toolkit";
import { EVERY_OLD_CHAT } from "../../operations/catalog.ts";
import { lookAtAllConversations } from "../../operations/look-at-catalog.ts";
import type { Conversation } from "../../protocol/schemas.ts";
import { formatCount } from "../../shared/format-text.ts";
import { isHostless } from "../../sources/hosts.ts";
import type { CommandContext } from "../command-context.ts";
import { formatTitleAndId, withoutEmptyChats } from "../conversation-labels.ts";
import { findNextCommand } from "../next-step.ts";
import { type DoctorCheck, requireNoProblems } from "./check.ts";

const readStatusOnce = memoize(({ catalog }: CommandContext) => lookAtAllConversations(catalog, EVERY_OLD_CHAT));

/** Skips `check` if the conversations cannot be read, so that this failure is reported only under "Sources". */
function whenSourcesAreRead(
  check: (context: CommandContext, conversations: Conversation[]) => string | Promise<string>,
): DoctorCheck["run"] {
  return async (context) => {
    const status = await readStatusOnce(context).catch(() => undefined);
    return status ? check(context, status.conversations) : "not checked, until the sources can be read";
  };
}

async function checkBridgeStore({ store }: CommandContext): Promise<string> {
  const verdict = await store.write((sql) => sql.get<{ quick_check: string }>("PRAGMA quick_check")?.quick_check);
  if (verdict !== "ok") throw new Error(`${store.path} is corrupt (${verdict}). Restore it from a backup.`);
  return store.path;
}

async function checkSources(context: CommandContext): Promise<string> {
  const { conversations, problems } = await readStatusOnce(context);
  requireNoProblems(problems);
  if (conversations.length === 0) return "none found; add a host's with `codex-bridge import PATH`";
  return formatCount(conversations.length, "legacy conversation");
}

/** Fails only if no host's conversation has a session, which suggests that this is the wrong Codex home. */
function checkSessionsAreFound({ places }: CommandContext, conversations: Conversation[]): string {
  const chats = withoutEmptyChats(conversations).filter((each) => !isHostless(each));
  if (chats.length === 0) return "none is needed";
  const found = chats.filter(({ status }) => status !== "missing");
  if (found.length === 0) {
    throw new Error(`${places.codexHome} has no session of any of the ${formatCount(chats.length, "conversation")}`);
  }
  return `found for ${found.length} of ${formatCount(chats.length, "host's conversation")}`;
}

async function describeBlockedMigration(context: CommandContext, conversation: Conversation): Promise<string> {
  const causes = conversation.blockers.map(({ message }) => message).join(" ");
  return `${formatTitleAndId(conversation)}: ${causes} (${await findNextCommand(context, conversation)})`;
}

async function checkMigratedSessions(context: CommandContext, conversations: Conversation[]): Promise<string> {
  const migrated = conversations.filter(({ migration }) => migration);
  const blocked = migrated.filter(({ blockers }) => blockers.length > 0);
  if (blocked.length === 0) return `${formatCount(migrated.length, "session")}, each in its place`;
  const descriptions = await Promise.all(blocked.map((each) => describeBlockedMigration(context, each)));
  throw new Error(descriptions.join(" "));
}

export const CONVERSATION_CHECKS: DoctorCheck[] = [
  {
    name: "Store",
    fix: "Follow the advice above, or set CODEX_BRIDGE_HOME to a folder that you can write to. New sessions work meanwhile.",
    run: checkBridgeStore,
  },
  {
    name: "Sources",
    fix: "Repair or restore what is named above. `codex-bridge import --forget PATH` drops an imported path.",
    run: checkSources,
  },
  {
    name: "Context",
    fix: "Copy the folders `sessions` and `archived_sessions` from the Codex home that these chats were made with (usually ~/.codex on the old machine) into this one, or set CODEX_HOME to that home.",
    run: whenSourcesAreRead(checkSessionsAreFound),
  },
  {
    name: "Migrated sessions",
    fix: "Run the command that follows each.",
    run: whenSourcesAreRead(checkMigratedSessions),
  },
];
