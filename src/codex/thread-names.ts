import { readFile } from "node:fs/promises";
import { join } from "node:path";
import * as z from "zod";
import { parseJson } from "../shared/json.ts";

const naming = z.object({ id: z.string(), thread_name: z.string() });

/** The name that Codex shows for a thread. It appends a line to this file each time that one is given. */
export async function threadNameOf(codexHome: string, threadId: string): Promise<string | undefined> {
  const text = await readFile(join(codexHome, "session_index.jsonl"), "utf8").catch(() => "");
  const lines = text.split("\n").filter((line) => line.includes(threadId));
  return lines.map((line) => naming.safeParse(parseJson(line)).data).findLast((each) => each?.id === threadId)
    ?.thread_name;
}
