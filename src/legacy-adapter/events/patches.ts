import type { ToolCall, ToolCallContent } from "@agentclientprotocol/sdk";
import * as z from "zod";
import { type FileChange, fileChangesSchema } from "../../codex/file-changes.ts";
import type { EventTranslator } from "./translator.ts";

const patchBeginSchema = z.object({ call_id: z.string(), changes: fileChangesSchema });
const patchEndSchema = z.object({
  call_id: z.string(),
  success: z.boolean(),
  stdout: z.string().default(""),
  stderr: z.string().default(""),
});

/** The text of a hunk before the change, for the sign "-", or after it, for "+". */
function extractHunkSide(hunk: string, sign: "-" | "+"): string {
  const lines = hunk.split("\n").filter((line) => line.startsWith(sign) || line.startsWith(" "));
  return lines.map((line) => `${line.slice(1)}\n`).join("");
}

function toAcpDiffs(path: string, { type, content, unified_diff, move_path }: FileChange): ToolCallContent[] {
  if (type === "add") return [{ type: "diff", path, oldText: null, newText: content }];
  if (type === "delete") return [{ type: "diff", path, oldText: content, newText: "" }];
  const hunks = unified_diff.split(/^@@.*\n/m).slice(1);
  return hunks.map((hunk) => ({
    type: "diff",
    path: move_path ?? path,
    oldText: extractHunkSide(hunk, "-"),
    newText: extractHunkSide(hunk, "+"),
  }));
}

export function buildPatchCall(toolCallId: string, changes: z.infer<typeof fileChangesSchema>): ToolCall {
  const paths = Object.keys(changes);
  const content = Object.entries(changes).flatMap(([path, each]) => toAcpDiffs(path, each));
  return {
    toolCallId,
    kind: "edit",
    title: `Edit ${paths.join(", ")}`,
    locations: paths.map((path) => ({ path })),
    content,
  };
}

export const translatePatch: EventTranslator = (event) => {
  const begin = event.type === "patch_apply_begin" && patchBeginSchema.safeParse(event).data;
  if (begin)
    return [{ sessionUpdate: "tool_call", ...buildPatchCall(begin.call_id, begin.changes), status: "in_progress" }];
  const end = event.type === "patch_apply_end" && patchEndSchema.safeParse(event).data;
  if (!end) return [];
  const status = end.success ? "completed" : "failed";
  return [
    {
      sessionUpdate: "tool_call_update",
      toolCallId: end.call_id,
      status,
      rawOutput: { stdout: end.stdout, stderr: end.stderr },
    },
  ];
};
