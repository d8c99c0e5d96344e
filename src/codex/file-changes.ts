// Parses what a patch does to each file, as Codex's events report it.
import * as z from "zod";
import { fieldsOf } from "../rpc/message.ts";
import { filePatch, signedLines } from "../shared/patch-text.ts";

/** Older versions of Codex nest a change under its kind: `{add: {content}}` becomes `{type: "add", content}`. */
function flattened(reported: unknown): unknown {
  if (typeof reported === "string") return { type: reported };
  const fields = fieldsOf(reported);
  if ("type" in fields) return reported;
  const [type, details] = Object.entries(fields)[0] ?? [];
  return { type, ...fieldsOf(details) };
}

const change = z.preprocess(
  flattened,
  z.object({
    type: z.string(),
    content: z.string().default(""),
    unified_diff: z.string().default(""),
    move_path: z.string().nullish(),
  }),
);
export const changesSchema = z.record(z.string(), change);

export type FileChange = z.infer<typeof change>;

function linesOf({ type, content, unified_diff: diff }: FileChange): string[] {
  if (type === "add") return signedLines("+", content);
  if (type === "delete") return signedLines("-", content);
  return [diff.trimEnd()];
}

export function patchOfChanges(changes: Record<string, FileChange>): string {
  return Object.entries(changes)
    .map(([path, each]) => filePatch(path, linesOf(each)))
    .join("\n");
}
