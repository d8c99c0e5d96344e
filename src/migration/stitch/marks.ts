// What the model reads in the place of all that a copy leaves out, so that it does not take the rest for the whole.
import type { Fields } from "../../rpc/message.ts";

export const OMISSION_MARKS = {
  turns: "[codex-bridge left out earlier turns here to fit the context window. The user can still see them.]",
  tools: "[codex-bridge left out tool calls and instructions here to fit the context window]",
  mediaForWindow: "[codex-bridge left out an attachment to fit the context window]",
  media: "[codex-bridge left out an image or recording here, which this request could not hold]",
  repeatedMedia: "[codex-bridge left out a repeat of an earlier attachment here]",
  call: "[codex-bridge left out a tool call and its output here, which the service would refuse]",
  reasoning: "[codex-bridge left out your earlier reasoning, from here on]",
  encrypted: "[codex-bridge left out encrypted content here, which only another account can read]",
  summary: "[codex-bridge left out an encrypted summary of earlier turns here, which only another account can read]",
};

export function textPart(text: string): Fields {
  return { type: "input_text", text };
}

export function textMessage(role: "user" | "developer", text: string): Fields {
  return { type: "message", role, content: [textPart(text)] };
}
