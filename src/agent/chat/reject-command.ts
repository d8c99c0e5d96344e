import { findCandidate } from "../../conversations/find-by-id.ts";
import { noteCandidatesShown } from "../../operations/candidate-numbers.ts";
import type { Conversation } from "../../protocol/schemas.ts";
import { code, plain } from "../../shared/markdown.ts";
import { rejectHere } from "../session/change-route.ts";
import { candidateMeant, describeCandidates, numberCandidates } from "./candidates.ts";
import { type Request, showRoute } from "./request.ts";

async function whatIsLeft(request: Request, conversation: Conversation): Promise<string> {
  const { command } = request;
  switch (conversation.status) {
    case "ambiguous":
      return describeCandidates(conversation, await numberCandidates(request, conversation), command);
    case "missing":
      return "No other session holds its turns.";
    case "migrated":
      return "Its migration does not use that session, and stays as it is.";
    default:
      return `Send ${code(command)} to continue it with ${conversation.sessions.map(({ id }) => code(id)).join(" and ")}.`;
  }
}

export async function rejectInChat(request: Request, before: Conversation, typed: string | undefined): Promise<string> {
  const { services, thread, command, options } = request;
  const meant = typed && (await candidateMeant(request, before, typed));
  if (!meant) {
    const listed = before.candidates.map(
      ({ id, firstWords }, index) => `${index + 1}. ${code(id)} · “${plain(firstWords)}”`,
    );
    if (listed.length === 0) return "This conversation has no session to reject.";
    await noteCandidatesShown(services.store, before.conversationId, before.candidates, thread.storedId);
    return `Send ${code(`${command} reject NUMBER`)} with the session that is not this conversation's:\n\n${listed.join("\n")}`;
  }
  const nativeId = findCandidate(before, meant);
  if (options.dryRun) return `This would reject ${code(nativeId)}. Nothing has changed.`;
  const after = await rejectHere(request, before.conversationId, nativeId);
  const wasUndone = before.migration !== null && after.migration === null;
  if (wasUndone) await showRoute(request);
  const undone = wasUndone ? " The migration that used it is undone." : "";
  const wayBack = `${code(`${command} ${nativeId}`)} takes that back.`;
  return `Session ${code(nativeId)} is no longer taken for “${plain(before.title)}”.${undone} ${wayBack}\n\n${await whatIsLeft(request, after)}`;
}
