import { readFileSync, statSync } from "node:fs";
import { describeIssues } from "../../rpc/params.ts";
import type { HostChat } from "../../shared/conversation.ts";
import { shortHash } from "../../shared/ids.ts";
import { parseJson } from "../../shared/json.ts";
import type { Entry, Scan } from "../host.ts";
import { lenientImportedSchema, toChat } from "./record.ts";
import { MAX_NESTING, splitValues } from "./split-values.ts";

export const MAX_IMPORT_BYTES = 256 * 2 ** 20;
export const MAX_IMPORT_LINES = 5_000_000;
const MAX_BAD_RECORDS = 1000;
const LISTED_PROBLEMS = 20;

function hasTooManyLines(bytes: Buffer): boolean {
  return ["\n", "\r"].some((ending) => {
    const byte = ending.charCodeAt(0);
    let lines = 0;
    for (let at = bytes.indexOf(byte); at !== -1; at = bytes.indexOf(byte, at + 1)) {
      lines++;
      if (lines > MAX_IMPORT_LINES) return true;
    }
    return false;
  });
}

function readText(path: string): string {
  if (statSync(path).size > MAX_IMPORT_BYTES) {
    throw new Error(`It is past the limit of ${MAX_IMPORT_BYTES / 2 ** 20} MiB. Split it.`);
  }
  const bytes = readFileSync(path);
  if (hasTooManyLines(bytes)) {
    throw new Error(`It is past the limit of ${MAX_IMPORT_LINES / 1e6} million lines. Split it.`);
  }
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    throw new Error("It is not UTF-8 text. Save it as UTF-8.");
  }
}

/** Gives the chat that a record holds or, if the record is bad, a text that says why. */
function chatIn(json: string | undefined, savedAt: number): HostChat | string {
  if (json === undefined) return `nested past the limit of ${MAX_NESTING} levels`;
  const value = parseJson(json);
  if (value === undefined) return "not valid JSON";
  const { data, error } = lenientImportedSchema.safeParse(value);
  return data ? toChat(data, savedAt) : describeIssues(error);
}

export function scanRecords(text: string, path: string, savedAt: number): Scan {
  const entries = new Map<string, Entry & { line: number }>();
  // An empty file is what a failed export leaves. An export of no chats would be `[]`.
  const complaints = text.trim() === "" ? ["It is empty."] : [];
  for (const { line, text: json } of splitValues(text)) {
    const chat = chatIn(json, savedAt);
    if (typeof chat === "string") {
      complaints.push(`line ${line}: ${chat}`);
      if (complaints.length < MAX_BAD_RECORDS) continue;
      complaints.unshift(`Reading stopped on line ${line}, at the limit of ${MAX_BAD_RECORDS} bad records.`);
      break;
    }
    const { sourceId } = chat;
    const fingerprint = shortHash(JSON.stringify(chat), 16);
    const earlier = entries.get(sourceId);
    if (!earlier) {
      // The record is parsed again when it is read, so that only one conversation at a time is held beside the text.
      entries.set(sourceId, { sourceId, fingerprint, line, read: () => chatIn(json, savedAt) as HostChat });
    } else if (earlier.fingerprint !== fingerprint) {
      complaints.push(
        `line ${line}: field id: "${sourceId}" is also the id of another record, on line ${earlier.line}`,
      );
    }
  }
  const unlisted = complaints.splice(LISTED_PROBLEMS).length;
  if (unlisted > 0) complaints.push(`${unlisted} more bad records`);
  // A bad record may have been good at an earlier scan, so with any complaint no conversation is taken to be gone.
  const isWhole = complaints.length === 0;
  return { entries: [...entries.values()], isWhole, problems: complaints.map((message) => ({ path, message })) };
}

export function scanFile(path: string): Scan {
  return scanRecords(readText(path), path, Math.round(statSync(path).mtimeMs));
}
