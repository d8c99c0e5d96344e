// The `Next:` lines. Each command in them is planned first, so that it works as it is printed.
import { whyAppIsUnusable } from "../migration/causes.ts";
import { needsNothing } from "../migration/preview.ts";
import type { Conversation } from "../protocol/schemas.ts";
import { isHostless, isOrdinarySession, isOwnRollout } from "../sources/hosts.ts";
import { isLeftOnlyInCopy } from "./advice.ts";
import { commandFor } from "./command-text.ts";
import type { Context } from "./context.ts";

function behindIn({ apps }: Conversation): Conversation["apps"][number]["app"] | undefined {
  return apps.find(({ state }) => state === "behind")?.app;
}

/** A repair lifts only the blockers that are defects too. */
function needsRepair({ defects, blockers }: Conversation): boolean {
  const isBlockedOtherwise = blockers.some(({ reason }) => reason === "workspace_missing" || reason === "archived");
  return defects.length > 0 && !isBlockedOtherwise;
}

/** Undefined if there is nothing to do but go on in it. */
export async function findNextCommand(context: Context, conversation: Conversation): Promise<string | undefined> {
  const { conversationId, status, turns, blockers } = conversation;
  if (isOwnRollout(conversation) && needsRepair(conversation)) return `codex-bridge repair ${conversationId}`;
  if (isLeftOnlyInCopy(conversation)) return `codex-bridge repair ${conversationId}`;
  if (isOrdinarySession(conversation) && !conversation.migration) return `codex-bridge show ${conversationId}`;
  if (status === "ambiguous") return `codex-bridge explain ${conversationId}`;
  const opensAsItIs = isHostless(conversation) && !conversation.migration && blockers.length === 0;
  if (turns.total === 0 || opensAsItIs) return undefined;
  const { advise } = await import("../operations/advice.ts");
  const [advice] = await advise(context, [{ conversationId, options: { into: behindIn(conversation) } }]);
  if (!advice || needsNothing(advice.result)) return undefined;
  if (advice.cause?.kind === "ambiguous") return `codex-bridge explain ${conversationId}`;
  return commandFor([advice], {}, context.places.machine.platform);
}

export async function printNextStep(context: Context, conversation: Conversation): Promise<void> {
  const wayOn = `codex-bridge resume ${conversation.conversationId}, or open it in your ACP client`;
  const command = await findNextCommand(context, conversation);
  context.terminal.line();
  context.terminal.command(0, "Next:", command ?? wayOn);
}

/** AionUi's chats go back into it, unless it cannot take any, which is then said first. */
async function commandWithoutTerminal(context: Context, waiting: Conversation[]): Promise<string> {
  const fromAionUi = waiting.find(({ source }) => source === "aionui");
  if (!fromAionUi) return "codex-bridge migrate --yes";
  const [preview] = await context.catalog.preview([
    { conversationId: fromAionUi.conversationId, options: { into: "aionui" } },
  ]);
  const unusable = preview && whyAppIsUnusable(preview.causes);
  if (!unusable) return "codex-bridge migrate --yes --into aionui";
  context.terminal.line(unusable);
  return "codex-bridge migrate --yes --into codex";
}

function needsMending(conversation: Conversation): boolean {
  const { blockers, migration } = conversation;
  const lacksTurns = migration?.losses.some(({ reason }) => reason === "turns_elsewhere" || reason === "summarised");
  return migration !== null && (blockers.length > 0 || behindIn(conversation) !== undefined || Boolean(lacksTurns));
}

/** For a list. Those with no host open in any client as they are. */
export async function findNextForAll(context: Context, all: Conversation[]): Promise<string> {
  if (all.every(isOrdinarySession)) return all.some(needsRepair) ? "codex-bridge repair ID" : "codex-bridge show ID";
  const conversations = all.filter((each) => !isHostless(each) || each.migration);
  const notBack = conversations.filter(({ migration }) => !migration);
  if (notBack.length > 0 && process.stdout.isTTY) return "codex-bridge migrate";
  const waiting = notBack.filter(({ status }) => status === "ready_for_migration" || status === "resolved");
  if (waiting.length > 0) return commandWithoutTerminal(context, waiting);
  const first = conversations.find(needsMending) ?? notBack.find(({ status }) => status === "ambiguous") ?? notBack[0];
  const command = first && (await findNextCommand(context, first));
  return command ?? "codex-bridge resume ID, or codex-bridge setup CLIENT to open them in an editor";
}
