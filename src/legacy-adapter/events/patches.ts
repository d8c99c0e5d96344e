import type { ToolCall, ToolCallContent } from "@agentclientprotocol/sdk";
import * as z from "zod";
import { changesSchema, type FileChange } from "../../codex/file-changes.ts";
import type { Translator } from "./translator.ts";

const patchBegin = z.object({ call_id: z.string(), changes: changesSchema });
const patchEnd = z.object({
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

function diffsOf(path: string, { type, content, unified_diff, move_path }: FileChange): ToolCallContent[] {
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

export function patchCall(toolCallId: string, changes: z.infer<typeof changesSchema>): ToolCall {
  const paths = Object.keys(changes);
  const content = Object.entries(changes).flatMap(([path, each]) => diffsOf(path, each));
  return {
    toolCallId,
    kind: "edit",
    title: `Edit ${paths.join(", ")}`,
    locations: paths.map((path) => ({ path })),
    content,
  };
}

export const translatePatch: Translator = (event) => {
  const begin = event.type === "patch_apply_begin" && patchBegin.safeParse(event).data;
  if (begin) return [{ sessionUpdate: "tool_call", ...patchCall(begin.call_id, begin.changes), status: "in_progress" }];
  const end = event.type === "patch_apply_end" && patchEnd.safeParse(event).data;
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
