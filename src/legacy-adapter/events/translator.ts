import type { SessionUpdate, ToolCallContent } from "@agentclientprotocol/sdk";
import type { Fields } from "../../rpc/message.ts";
import { clipOutput } from "../../shared/format-text.ts";
import { wrapInCodeFence } from "../../shared/markdown.ts";

/**
 * An update of a running turn. `printed` is what a command has written since its last update. That field is the
 * bridge's own: it is neither stored nor sent to the client in this form.
 */
export type LiveUpdate = SessionUpdate & { printed?: string };

/**
 * Turns one family of Codex's events into ACP updates, and gives none for other events. It may keep state between
 * calls.
 */
export type EventTranslator = (event: Fields) => LiveUpdate[];

/** A tool's output as ACP content: clipped, and in a code fence that nothing in the output can close. */
export function toFencedContent(output: string): ToolCallContent[] {
  const text = clipOutput(output).replace(/\n$/, "");
  return text === "" ? [] : [{ type: "content", content: { type: "text", text: wrapInCodeFence(text) } }];
}
