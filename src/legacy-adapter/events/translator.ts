import type { SessionUpdate, ToolCallContent } from "@agentclientprotocol/sdk";
import type { Fields } from "../../rpc/message.ts";
import { fenced } from "../../shared/markdown.ts";
import { clipOutput } from "../../shared/wording.ts";

/** `printed` is what a command has written since its last update. It is neither stored, nor sent as it is. */
export type LiveUpdate = SessionUpdate & { printed?: string };

/** Turns one family of Codex's events into updates, and gives nothing for any other. It may remember earlier ones. */
export type Translator = (event: Fields) => LiveUpdate[];

/** Output in a code fence that nothing in it can close. */
export function outputContent(output: string): ToolCallContent[] {
  const text = clipOutput(output).replace(/\n$/, "");
  return text === "" ? [] : [{ type: "content", content: { type: "text", text: fenced(text) } }];
}
