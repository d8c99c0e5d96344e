import { readFileSync, statSync } from "node:fs";
import { describeSchemaIssues } from "../../rpc/params.ts";
import type { HostChat } from "../../shared/conversation.ts";
import { shortHash } from "../../shared/ids.ts";
import { parseJson } from "../../shared/json.ts";
import type { HostStoreEntry, HostStoreScan } from "../host.ts";
import { importRecordToChat, lenientImportedSchema } from "./record.ts";
import { MAX_RECORD_NESTING, splitJsonRecords } from "./split-records.ts";

export const MAX_IMPORT_BYTES = 256 * 2 ** 20;
export const MAX_IMPORT_LINES = 5_000_000;
const MAX_BAD_RECORDS = 1000;
const MAX_LISTED_COMPLAINTS = 20;

function isPastImportLineLimit(bytes: Buffer): boolean {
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

function readImportText(path: string): string {
  if (statSync(path).size > MAX_IMPORT_BYTES) {
    throw new Error(`It is past the limit of ${MAX_IMPORT_BYTES / 2 ** 20} MiB. Split it.`);
  }
  const bytes = readFileSync(path);
  if (isPastImportLineLimit(bytes)) {
    throw new Error(`It is past the limit of ${MAX_IMPORT_LINES / 1e6} million lines. Split it.`);
  }
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    throw new Error("It is not UTF-8 text. Save it as UTF-8.");
  }
}

/** Gives the chat that a record holds or, if the record is bad, a text that says why. */
function parseImportRecord(json: string | undefined, savedAt: number): HostChat | string {
  if (json === undefined) return `nested past the limit of ${MAX_RECORD_NESTING} levels`;
  const value = parseJson(json);
  if (value === undefined) return "not valid JSON";
  const { data, error } = lenientImportedSchema.safeParse(value);
  return data ? importRecordToChat(data, savedAt) : describeSchemaIssues(error);
}

export function scanImportRecords(text: string, path: string, savedAt: number): HostStoreScan {
  const entries = new Map<string, HostStoreEntry & { line: number }>();
  // An empty file is what a failed export leaves. An export of no chats would be `[]`.
  const complaints = text.trim() === "" ? ["It is empty."] : [];
  for (const { line, text: json } of splitJsonRecords(text)) {
    const chat = parseImportRecord(json, savedAt);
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
      entries.set(sourceId, { sourceId, fingerprint, line, read: () => parseImportRecord(json, savedAt) as HostChat });
    } else if (earlier.fingerprint !== fingerprint) {
      complaints.push(
        `line ${line}: field id: "${sourceId}" is also the id of another record, on line ${earlier.line}`,
      );
    }
  }
  const unlisted = complaints.splice(MAX_LISTED_COMPLAINTS).length;
  if (unlisted > 0) complaints.push(`${unlisted} more bad records`);
  // A bad record may have been good at an earlier scan, so with any complaint no conversation is taken to be gone.
  const isWhole = complaints.length === 0;
  return { entries: [...entries.values()], isWhole, problems: complaints.map((message) => ({ path, message })) };
}

export function scanFile(path: string): HostStoreScan {
  return scanImportRecords(readImportText(path), path, Math.round(statSync(path).mtimeMs));
}
