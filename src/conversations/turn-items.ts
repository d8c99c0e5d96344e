import type { SessionUpdate, ToolCallUpdate } from "@agentclientprotocol/sdk";
import type { ToolItem, TurnItem } from "../shared/conversation.ts";
import { stripCodeFence } from "../shared/markdown.ts";
import { formatFilePatch, toSignedLines } from "../shared/patch-text.ts";

const TOOL_KINDS: ToolItem["tool"][] = ["execute", "edit", "fetch"];

function applyToolCallUpdate(item: ToolItem, { kind, title, status, content }: ToolCallUpdate): ToolItem {
  const texts = content?.flatMap((part) =>
    part.type === "content" && part.content.type === "text" ? part.content.text : [],
  );
  const patches = content?.flatMap((part) =>
    part.type === "diff"
      ? formatFilePatch(part.path, [...toSignedLines("-", part.oldText ?? ""), ...toSignedLines("+", part.newText)])
      : [],
  );
  return {
    ...item,
    patch: patches?.join("\n") || item.patch,
    tool: TOOL_KINDS.find((each) => each === kind) ?? item.tool,
    title: title ?? item.title,
    status: status === "completed" ? status : item.status,
    output: stripCodeFence(texts?.join("\n") ?? "") || item.output,
  };
}

/**
 * Rebuilds a turn's answers and tool calls from the updates that the client was sent while it ran on the legacy
 * runtime.
 */
export function toTurnItemsFromUpdates(updates: SessionUpdate[]): TurnItem[] {
  const items: TurnItem[] = [];
  for (const update of updates) {
    if (update.sessionUpdate === "tool_call" || update.sessionUpdate === "tool_call_update") {
      const callId = update.toolCallId;
      const known = items.findLast((item) => item.kind === "tool" && item.callId === callId);
      const blankCall: ToolItem = { kind: "tool", callId, tool: "other", title: "", status: "failed", output: "" };
      if (known?.kind === "tool") Object.assign(known, applyToolCallUpdate(known, update));
      else items.push(applyToolCallUpdate(blankCall, update));
    } else if (update.sessionUpdate === "agent_message_chunk" && update.content.type === "text") {
      const last = items.at(-1);
      if (last?.kind === "message") last.text += update.content.text;
      else items.push({ kind: "message", text: update.content.text });
    }
  }
  return items;
}
