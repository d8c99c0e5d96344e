// `confirm` and `reject`: the user decides whether a candidate is one of a conversation's sessions.
import { readCandidatesShown, resolveCandidateNumber } from "../../operations/candidate-numbers.ts";
import { confirmCandidate, type DecisionResult, rejectCandidate } from "../../operations/decide.ts";
import type { Conversation } from "../../protocol/schemas.ts";
import { printWithdrawal } from "../app-changes.ts";
import { type CommandContext, Exit, type ExitCode } from "../command-context.ts";
import { printConversationDetails } from "../conversation-details.ts";
import { printNextCommand } from "../next-step.ts";
import { findTypedConversation } from "../typed-ids.ts";

/** Prints what a decision has changed in the apps, and the conversation as it is afterwards. */
export async function printDecision(context: CommandContext, headline: string, decided: DecisionResult): Promise<void> {
  const { terminal, json } = context;
  const { conversation, withdrawal } = decided;
  if (json) return terminal.json(conversation);
  terminal.line(headline);
  printWithdrawal(terminal, withdrawal);
  terminal.line();
  await printConversationDetails(terminal, conversation);
  await printNextCommand(context, conversation);
}

/**
 * Turns a candidate's number into its id, and leaves an id as it is. The numbers are those that `explain` last showed,
 * or else the places in `candidates`.
 */
async function findTypedCandidateId(
  { store }: CommandContext,
  { conversationId, candidates }: Conversation,
  typed: string,
): Promise<string> {
  const shown = await readCandidatesShown(store, conversationId);
  return resolveCandidateNumber(conversationId, shown ?? candidates.map(({ id }) => id), typed);
}

export async function runConfirmSubcommand(
  context: CommandContext,
  typedId: string,
  typedCandidate: string,
): Promise<ExitCode> {
  const before = await findTypedConversation(context, typedId);
  const candidateId = await findTypedCandidateId(context, before, typedCandidate);
  const after = await confirmCandidate(context, before.conversationId, candidateId);
  await printDecision(context, "Confirmed.", { conversation: after, withdrawal: { receipts: [], kept: [] } });
  return Exit.done;
}

export async function runRejectSubcommand(
  context: CommandContext,
  typedId: string,
  typedCandidate: string,
): Promise<ExitCode> {
  const before = await findTypedConversation(context, typedId);
  const candidateId = await findTypedCandidateId(context, before, typedCandidate);
  const decided = await rejectCandidate(context, before.conversationId, candidateId);
  const undone = decided.conversation.migration ? null : before.migration;
  const aftermath = undone
    ? ` The migration that used it is undone, and any turns made since are in session ${undone.sessionId}.`
    : "";
  await printDecision(context, `Rejected.${aftermath}`, decided);
  return Exit.done;
}
