// Works out the `Next:` line that ends a subcommand's output. A migration of one conversation is planned before it is
// suggested, so that its command works as it is printed.
import { whyAppIsUnusable } from "../migration/causes.ts";
import { needsNothing } from "../migration/preview.ts";
import type { Conversation } from "../protocol/schemas.ts";
import { isHostless, isOrdinarySession, isOwnRollout } from "../sources/hosts.ts";
import { formatAdvisedCommand } from "./advised-command.ts";
import type { CommandContext } from "./command-context.ts";
import { isLeftOnlyInCopy } from "./conversation-labels.ts";

function findAppBehind({ apps }: Conversation): Conversation["apps"][number]["app"] | undefined {
  return apps.find(({ state }) => state === "behind")?.app;
}

/**
 * Whether a session has a defect, and no blocker that `repair` would leave: a folder that is gone, or being archived.
 */
function wouldRepairHelp({ defects, blockers }: Conversation): boolean {
  const isBlockedOtherwise = blockers.some(({ reason }) => reason === "workspace_missing" || reason === "archived");
  return defects.length > 0 && !isBlockedOtherwise;
}

/** Finds the command to run next for a conversation. Gives undefined if the user can simply go on in it. */
export async function findNextCommand(
  context: CommandContext,
  conversation: Conversation,
): Promise<string | undefined> {
  const { conversationId, status, turns, blockers } = conversation;
  if (isOwnRollout(conversation) && wouldRepairHelp(conversation)) return `codex-bridge repair ${conversationId}`;
  if (isLeftOnlyInCopy(conversation)) return `codex-bridge repair ${conversationId}`;
  if (isOrdinarySession(conversation) && !conversation.migration) return `codex-bridge show ${conversationId}`;
  if (status === "ambiguous") return `codex-bridge explain ${conversationId}`;
  const opensAsItIs = isHostless(conversation) && !conversation.migration && blockers.length === 0;
  if (turns.total === 0 || opensAsItIs) return undefined;
  const { adviseOnMigrations } = await import("../operations/advice.ts");
  const [advice] = await adviseOnMigrations(context, [
    { conversationId, options: { into: findAppBehind(conversation) } },
  ]);
  if (!advice || needsNothing(advice.result)) return undefined;
  if (advice.cause?.kind === "ambiguous") return `codex-bridge explain ${conversationId}`;
  return formatAdvisedCommand([advice], {}, context.places.machine.platform);
}

export async function printNextCommand(context: CommandContext, conversation: Conversation): Promise<void> {
  const howToGoOn = `codex-bridge resume ${conversation.conversationId}, or open it in your ACP client`;
  const command = await findNextCommand(context, conversation);
  context.terminal.line();
  context.terminal.command(0, "Next:", command ?? howToGoOn);
}

/**
 * Finds a `migrate` command that asks nothing. It names AionUi if any chat came from there. If AionUi cannot take
 * chats, this prints the reason and names Codex's list instead.
 */
async function findUnattendedCommand(context: CommandContext, waiting: Conversation[]): Promise<string> {
  const fromAionUi = waiting.find(({ source }) => source === "aionui");
  if (!fromAionUi) return "codex-bridge migrate --yes";
  const [preview] = await context.catalog.previewMigrations([
    { conversationId: fromAionUi.conversationId, options: { into: "aionui" } },
  ]);
  const whyUnusable = preview && whyAppIsUnusable(preview.causes);
  if (!whyUnusable) return "codex-bridge migrate --yes --into aionui";
  context.terminal.line(whyUnusable);
  return "codex-bridge migrate --yes --into codex";
}

function needsMigratingAgain(conversation: Conversation): boolean {
  const { blockers, migration } = conversation;
  if (!migration) return false;
  const lacksTurns = migration.losses.some(({ reason }) => reason === "turns_elsewhere" || reason === "summarised");
  return blockers.length > 0 || findAppBehind(conversation) !== undefined || lacksTurns;
}

/** Finds the one command to suggest under a list of conversations. */
export async function findNextCommandForList(context: CommandContext, all: Conversation[]): Promise<string> {
  if (all.every(isOrdinarySession))
    return all.some(wouldRepairHelp) ? "codex-bridge repair ID" : "codex-bridge show ID";
  // A conversation with no host opens in any client as it is, so the user is not urged to migrate it.
  const conversations = all.filter((each) => !isHostless(each) || each.migration);
  const unmigrated = conversations.filter(({ migration }) => !migration);
  if (unmigrated.length > 0 && process.stdout.isTTY) return "codex-bridge migrate";
  const waiting = unmigrated.filter(({ status }) => status === "ready_for_migration" || status === "resolved");
  if (waiting.length > 0) return findUnattendedCommand(context, waiting);
  const ambiguous = unmigrated.find(({ status }) => status === "ambiguous");
  const mostPressing = conversations.find(needsMigratingAgain) ?? ambiguous ?? unmigrated[0];
  const command = mostPressing && (await findNextCommand(context, mostPressing));
  return command ?? "codex-bridge resume ID, or codex-bridge setup CLIENT to open them in an editor";
}
