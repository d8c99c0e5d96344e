import { findCandidateById } from "../../conversations/find-by-id.ts";
import { noteCandidatesShown } from "../../operations/candidate-numbers.ts";
import type { Conversation } from "../../protocol/schemas.ts";
import { escapeMarkdown, inlineCode } from "../../shared/markdown.ts";
import { rejectInAgent } from "../session/change-route.ts";
import { formatCandidatesWithAdvice, numberCandidates, resolveTypedCandidate } from "./candidates.ts";
import { type MigrateCommandCall, showRoute } from "./command-call.ts";

async function describeAfterRejection(request: MigrateCommandCall, conversation: Conversation): Promise<string> {
  const { command } = request;
  switch (conversation.status) {
    case "ambiguous":
      return formatCandidatesWithAdvice(conversation, await numberCandidates(request, conversation), command);
    case "missing":
      return "No other session holds its turns.";
    case "migrated":
      return "Its migration does not use that session, and stays as it is.";
    default:
      return `Send ${inlineCode(command)} to continue it with ${conversation.sessions.map(({ id }) => inlineCode(id)).join(" and ")}.`;
  }
}

export async function rejectInChat(
  request: MigrateCommandCall,
  before: Conversation,
  typed: string | undefined,
): Promise<string> {
  const { services, thread, command, options } = request;
  const meant = typed && (await resolveTypedCandidate(request, before, typed));
  if (!meant) {
    const listed = before.candidates.map(
      ({ id, firstWords }, index) => `${index + 1}. ${inlineCode(id)} · “${escapeMarkdown(firstWords)}”`,
    );
    if (listed.length === 0) return "This conversation has no session to reject.";
    await noteCandidatesShown(services.store, before.conversationId, before.candidates, thread.storedId);
    return `Send ${inlineCode(`${command} reject NUMBER`)} with the session that is not this conversation's:\n\n${listed.join("\n")}`;
  }
  const nativeId = findCandidateById(before, meant);
  if (options.dryRun) return `This would reject ${inlineCode(nativeId)}. Nothing has changed.`;
  const after = await rejectInAgent(request, before.conversationId, nativeId);
  const wasUndone = before.migration !== null && after.migration === null;
  if (wasUndone) await showRoute(request);
  const undone = wasUndone ? " The migration that used it is undone." : "";
  const wayBack = `${inlineCode(`${command} ${nativeId}`)} takes that back.`;
  return `Session ${inlineCode(nativeId)} is no longer taken for “${escapeMarkdown(before.title)}”.${undone} ${wayBack}\n\n${await describeAfterRejection(request, after)}`;
}
