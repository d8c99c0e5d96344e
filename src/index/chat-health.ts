// A host's chat that ran on an ACP adapter usually still works, and is then never listed. This tells those chats from
// the ones that have lost context.
import { holdsWholeChat } from "../resolver/stored-session.ts";
import type { PreparedSubject } from "../resolver/subject.ts";
import { readKeptConversation } from "../store/conversations.ts";
import { readThreadRecord } from "../store/threads-and-choices.ts";
import { isAddedChat } from "./added-chats.ts";
import { FullTextReader } from "./full-texts.ts";
import { readAnySession } from "./native-sessions.ts";
import type { IndexServices } from "./services.ts";

/**
 * Whether a chat needs the bridge. `unknown` means that its host has stored no session id, so only a chain of several
 * links would show that it has lost context. `added` means that the bridge added it for another conversation.
 */
export type ChatHealth = "needsBridge" | "healthy" | "unknown" | "added";

export async function checkChatHealth(services: IndexServices, subject: PreparedSubject): Promise<ChatHealth> {
  const { acp, conversationId } = subject;
  if (!acp) return "needsBridge";
  if (isAddedChat(services.db, conversationId)) return "added";
  const { sessionId } = acp;
  const [isKept, ranOnBridge] = await services.store.read((sql) => [
    readKeptConversation(sql, conversationId) !== undefined,
    sessionId !== null && readThreadRecord(sql, sessionId) !== undefined,
  ]);
  if (isKept) return "needsBridge";
  if (ranOnBridge) return "healthy";
  if (sessionId === null) return "unknown";
  const session = await readAnySession(services, sessionId);
  // Most chats are healthy, and their imprints show it. The full texts are read only for the others.
  if (holdsWholeChat(subject, session)) return "healthy";
  const worded = session && (await new FullTextReader(services).addFullTexts(subject, [session]));
  return worded && holdsWholeChat(worded.subject, worded.sessions[0]) ? "healthy" : "needsBridge";
}
