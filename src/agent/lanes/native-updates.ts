// What the bridge reads from, and changes in, the updates of a migrated session.

import { type Fields, fieldsOf } from "../../rpc/message.ts";
import { isPreamble, readingsOf } from "../../sources/prompts.ts";

/** A migrated session's first prompt, and so its title, is mostly the host's preamble. The user never typed that. */
export function withoutPreamble(update: Fields): Fields {
  const content = fieldsOf(update.content);
  if (update.sessionUpdate === "user_message_chunk" && typeof content.text === "string") {
    return { ...update, content: { ...content, text: readingsOf(content.text)[0] } };
  }
  if (update.sessionUpdate !== "session_info_update" || typeof update.title !== "string") return update;
  return isPreamble(update.title) ? { ...update, title: undefined } : update;
}

export const FAILED_STATUS = "systemError";

/** Such as "active" or "idle", if the update reports one. */
export function threadStatusIn({ _meta }: Fields): unknown {
  return fieldsOf(fieldsOf(fieldsOf(_meta).codex).threadStatus).type;
}

export function showsTurnUnderway(update: Fields): boolean {
  return threadStatusIn(update) === "active" || /^(agent_|tool_call)/.test(String(update.sessionUpdate));
}

/** The text of one of Codex's warnings or failures. The model's own words have a `messageId`, and these have none. */
export function reportIn({ sessionUpdate, messageId, content }: Fields): string | undefined {
  return sessionUpdate === "agent_message_chunk" && !messageId ? String(fieldsOf(content).text) : undefined;
}
