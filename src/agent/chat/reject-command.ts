import { findCandidate, withoutNumber } from "../../conversations/find-by-id.ts";
import type { Conversation } from "../../protocol/schemas.ts";
import { code, plain } from "../../shared/markdown.ts";
import { rejectHere } from "../session/change-route.ts";
import { describeCandidates } from "./candidates.ts";
import { type Request, showRoute } from "./request.ts";

function whatIsLeft(conversation: Conversation, command: string): string {
  switch (conversation.status) {
    case "ambiguous":
      return describeCandidates(conversation, command);
    case "missing":
      return "No other session holds its turns.";
    case "migrated":
      return "Its migration does not use that session, and stays as it is.";
    default:
      return `Send ${code(command)} to continue it with ${conversation.sessions.map(({ id }) => code(id)).join(" and ")}.`;
  }
}

export async function rejectInChat(request: Request, before: Conversation, typed: string | undefined): Promise<string> {
  const { command, options } = request;
  if (typed === undefined) {
    const listed = before.candidates.map(
      ({ id, firstWords }, index) => `${index + 1}. ${code(id)} · “${plain(firstWords)}”`,
    );
    if (listed.length === 0) return "This conversation has no session to reject.";
    return `Send ${code(`${command} reject NUMBER`)} with the session that is not this conversation's:\n\n${listed.join("\n")}`;
  }
  const nativeId = findCandidate(before, withoutNumber(before, typed));
  if (options.dryRun) return `This would reject ${code(nativeId)}. Nothing has changed.`;
  const after = await rejectHere(request, before.conversationId, nativeId);
  const wasUndone = before.migration !== null && after.migration === null;
  if (wasUndone) await showRoute(request);
  const undone = wasUndone ? " The migration that used it is undone." : "";
  const wayBack = `${code(`${command} ${nativeId}`)} takes that back.`;
  return `Session ${code(nativeId)} is no longer taken for “${plain(before.title)}”.${undone} ${wayBack}\n\n${whatIsLeft(after, command)}`;
}
