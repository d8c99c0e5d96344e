// What the bridge reads from, and changes in, the updates of a migrated session.

import { type Fields, fieldsOf } from "../../rpc/message.ts";
import { isOnlyWrapperTitle, listPromptReadings } from "../../sources/prompts.ts";

/**
 * Removes the host's preamble, which the user never typed, from a replayed prompt or a title. It makes up most of a
 * migrated session's first prompt, from which the title is taken.
 */
export function updateWithoutPreamble(update: Fields): Fields {
  const content = fieldsOf(update.content);
  if (update.sessionUpdate === "user_message_chunk" && typeof content.text === "string") {
    return { ...update, content: { ...content, text: listPromptReadings(content.text)[0] } };
  }
  if (update.sessionUpdate !== "session_info_update" || typeof update.title !== "string") return update;
  return isOnlyWrapperTitle(update.title) ? { ...update, title: undefined } : update;
}

export const FAILED_STATUS = "systemError";

/** Returns the status that an update reports for its session, such as "active" or "idle", if it reports one. */
export function codexStatusOf({ _meta }: Fields): unknown {
  return fieldsOf(fieldsOf(fieldsOf(_meta).codex).threadStatus).type;
}

export function showsTurnUnderway(update: Fields): boolean {
  return codexStatusOf(update) === "active" || /^(agent_|tool_call)/.test(String(update.sessionUpdate));
}

/** Returns the text of one of Codex's warnings or failures. Unlike the model's words, those have no `messageId`. */
export function extractCodexReport({ sessionUpdate, messageId, content }: Fields): string | undefined {
  return sessionUpdate === "agent_message_chunk" && !messageId ? String(fieldsOf(content).text) : undefined;
}
