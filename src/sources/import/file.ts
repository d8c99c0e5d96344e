import { readFileSync, statSync } from "node:fs";
import { messageOf } from "../../rpc/errors.ts";
import { describeIssues } from "../../rpc/params.ts";
import { parseJson } from "../../shared/json.ts";
import { type Origin, type OriginContents, stampOfFiles } from "../origin.ts";
import { lenientImportedSchema, toConversation } from "./record.ts";
import { splitValues } from "./split-values.ts";

export const MAX_IMPORT_BYTES = 256 * 2 ** 20;
const MAX_PROBLEMS = 20;

function readText(path: string): string {
  const { size } = statSync(path);
  if (size > MAX_IMPORT_BYTES) throw new Error(`It is past the limit of ${MAX_IMPORT_BYTES / 2 ** 20} MiB. Split it.`);
  const bytes = readFileSync(path);
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    throw new Error("It is not UTF-8 text. Save it as UTF-8.");
  }
}

export function parseNeutral(text: string, path: string, savedAt: number): OriginContents {
  const found = new Map<string, OriginContents["found"][number] & { line: number }>();
  // As a failed export leaves it. An export of nothing is `[]`.
  const complaints = text.trim() === "" ? ["It is empty."] : [];
  for (const { line, text: json } of splitValues(text.replace(/\r\n?/g, "\n"))) {
    const value = parseJson(json);
    const { data, error } = lenientImportedSchema.safeParse(value);
    if (!data) {
      complaints.push(`line ${line}: ${value === undefined ? "not valid JSON" : describeIssues(error)}`);
      continue;
    }
    const conversation = toConversation(data, path, savedAt);
    const earlier = found.get(data.id);
    if (!earlier) found.set(data.id, { conversation, path, line });
    else if (JSON.stringify(earlier.conversation) !== JSON.stringify(conversation)) {
      complaints.push(`line ${line}: field id: "${data.id}" is also the id of another record, on line ${earlier.line}`);
    }
  }
  const unlisted = complaints.splice(MAX_PROBLEMS).length;
  if (unlisted > 0) complaints.push(`${unlisted} more bad records`);
  return { found: [...found.values()], problems: complaints.map((message) => ({ path, message, isUnread: true })) };
}

/** A file of `Imported` objects. */
export function neutralOrigin(path: string): Origin {
  const read = (): OriginContents => {
    try {
      return parseNeutral(readText(path), path, Math.round(statSync(path).mtimeMs));
    } catch (error) {
      const isGone = (error as NodeJS.ErrnoException).code === "ENOENT";
      return {
        found: [],
        problems: [
          isGone ? { path, message: "It does not exist." } : { path, message: messageOf(error), isUnread: true },
        ],
      };
    }
  };
  return { name: path, stamp: stampOfFiles([path]), watchPaths: [path], read };
}
