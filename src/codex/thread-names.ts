import { readFile } from "node:fs/promises";
import { join } from "node:path";
import * as z from "zod";
import { parseJson } from "../shared/json.ts";

const naming = z.object({ id: z.string(), thread_name: z.string() });

/** The name that Codex shows for each thread that has one. It appends a line to this file each time that one is given. */
export async function readThreadNames(codexHome: string, onlyOf = ""): Promise<Map<string, string>> {
  const text = await readFile(join(codexHome, "session_index.jsonl"), "utf8").catch(() => "");
  const lines = text.split("\n").filter((line) => line.includes(onlyOf));
  const namings = lines.flatMap((line) => naming.safeParse(parseJson(line)).data ?? []);
  return new Map(namings.map(({ id, thread_name: name }) => [id, name]));
}
