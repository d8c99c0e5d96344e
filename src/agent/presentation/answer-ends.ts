// Marks the end of each answer in a replay. Martty ends an answer at a tool call or at the end of a turn, but not at a
// user message, and a replay has no ends of turns.
import type { SessionUpdate } from "@agentclientprotocol/sdk";
import type { Fields } from "../../rpc/message.ts";

const END_OF_ANSWER: SessionUpdate = {
  sessionUpdate: "agent_message_chunk",
  content: { type: "text", text: "" },
  _meta: { dsh: { event: "assistant_message" } },
};

export class AnswerEnds {
  /** The user message whose chunks are being sent. */
  #prompt: { messageId: unknown } | undefined;

  /** Returns what has to be sent before this update. */
  before({ sessionUpdate: kind, messageId }: Fields): SessionUpdate[] {
    const earlier = this.#prompt;
    this.#prompt = kind === "user_message_chunk" ? { messageId } : undefined;
    const goesOn = earlier !== undefined && earlier.messageId === messageId;
    return this.#prompt && !goesOn ? [END_OF_ANSWER] : [];
  }
}
