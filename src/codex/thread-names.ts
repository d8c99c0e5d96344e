import { readFile } from "node:fs/promises";
import { join } from "node:path";
import * as z from "zod";
import { parseJson } from "../shared/json.ts";

const threadNameLineSchema = z.object({ id: z.string(), thread_name: z.string() });

/**
 * The name that Codex shows for each thread that has one. Codex appends a line to this file at each renaming, so the
 * last line wins. With `onlyThreadId`, lines that do not mention that thread are not parsed.
 */
export async function readThreadNames(codexHome: string, onlyThreadId = ""): Promise<Map<string, string>> {
  const text = await readFile(join(codexHome, "session_index.jsonl"), "utf8").catch(() => "");
  const lines = text.split("\n").filter((line) => line.includes(onlyThreadId));
  const entries = lines.flatMap((line) => threadNameLineSchema.safeParse(parseJson(line)).data ?? []);
  return new Map(entries.map(({ id, thread_name: name }) => [id, name]));
}
