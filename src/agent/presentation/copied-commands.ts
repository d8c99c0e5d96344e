// A copy holds a later session's commands as calls of a tool, because Codex replays no command in the copy's format.
import type { SessionUpdate } from "@agentclientprotocol/sdk";
import * as z from "zod";
import { toolItemToUpdate } from "../../legacy-adapter/history-updates.ts";
import { COMMAND_SERVER } from "../../migration/stitch/shown-events.ts";
import type { Fields } from "../../rpc/message.ts";

const copiedCommand = z.object({
  sessionUpdate: z.literal("tool_call"),
  toolCallId: z.string(),
  status: z.enum(["completed", "failed"]),
  // A call to a real server of that name has arguments.
  rawInput: z.object({ server: z.literal(COMMAND_SERVER), tool: z.string(), arguments: z.null().optional() }),
  rawOutput: z.object({ result: z.object({ content: z.tuple([z.object({ text: z.string() })]) }) }),
});

/** Returns the command that an update of codex-acp's replay stands for, if the update is such a call. */
export function parseCopiedCommand(update: Fields): SessionUpdate | undefined {
  const call = update.sessionUpdate === "tool_call" ? copiedCommand.safeParse(update).data : undefined;
  if (!call) return undefined;
  const { toolCallId: callId, status, rawInput, rawOutput } = call;
  const [{ text: output }] = rawOutput.result.content;
  return toolItemToUpdate({ kind: "tool", callId, tool: "execute", title: rawInput.tool, status, output }, callId);
}
