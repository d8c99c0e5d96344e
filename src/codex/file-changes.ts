// Parses what a patch does to each file, as Codex's events report it.
import * as z from "zod";
import { fieldsOf } from "../rpc/message.ts";
import { formatFilePatch, toSignedLines } from "../shared/patch-text.ts";

/** Older versions of Codex nest a change under its kind: `{add: {content}}` becomes `{type: "add", content}`. */
function flattenFileChange(reported: unknown): unknown {
  if (typeof reported === "string") return { type: reported };
  const fields = fieldsOf(reported);
  if ("type" in fields) return reported;
  const [type, details] = Object.entries(fields)[0] ?? [];
  return { type, ...fieldsOf(details) };
}

const fileChangeSchema = z.preprocess(
  flattenFileChange,
  z.object({
    type: z.string(),
    content: z.string().default(""),
    unified_diff: z.string().default(""),
    move_path: z.string().nullish(),
  }),
);
export const fileChangesSchema = z.record(z.string(), fileChangeSchema);

export type FileChange = z.infer<typeof fileChangeSchema>;

function toPatchLines({ type, content, unified_diff: diff }: FileChange): string[] {
  if (type === "add") return toSignedLines("+", content);
  if (type === "delete") return toSignedLines("-", content);
  return [diff.trimEnd()];
}

export function fileChangesToPatch(changes: Record<string, FileChange>): string {
  return Object.entries(changes)
    .map(([path, each]) => formatFilePatch(path, toPatchLines(each)))
    .join("\n");
}
