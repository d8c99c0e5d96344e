// What a patch does to each file, as Codex's events tell it.
import * as z from "zod";
import { fieldsOf } from "../rpc/message.ts";
import { filePatch, signedLines } from "../shared/patch-text.ts";

/** Older versions nest the change under its kind, as in `{add: {content}}`. */
function flattened(change: unknown): unknown {
  if (typeof change === "string") return { type: change };
  const [[type, details] = []] = Object.entries(fieldsOf(change));
  return "type" in fieldsOf(change) ? change : { type, ...fieldsOf(details) };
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
  return type === "delete" ? signedLines("-", content) : [diff.trimEnd()];
}

export function patchOfChanges(changes: Record<string, FileChange>): string {
  return Object.entries(changes)
    .map(([path, each]) => filePatch(path, linesOf(each)))
    .join("\n");
}
