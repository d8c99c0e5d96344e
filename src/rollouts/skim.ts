import { closeSync, openSync, readSync } from "node:fs";
import { innerKeysOf } from "../shared/imprint.ts";
import { mayBeLegacySource } from "../shared/native-session.ts";
import { typedText } from "../sources/prompts.ts";
import { type Header, parseHeader } from "./header.ts";
import { readRecord } from "./read-record.ts";
import { promptImprints } from "./turn-boundaries.ts";

const NEWLINE = 0x0a;
const PROMPT_EVENTS: Partial<Record<Header["format"], Buffer>> = {
  envelope: Buffer.from('user_message"'),
  paginated: Buffer.from('"UserMessage"'),
};

/** Most rollouts are this small, and belong to no conversation. */
export const SKIMMED_BYTES = 128 * 1024;

/** `bytes` are overwritten by the next skim. */
type Skimmed = { header: Header; prompts: string[]; innerKeys: string[]; bytes: Buffer };

let shared: Buffer | undefined;

/** Into one buffer for all files: faulting in fresh memory costs more than the read. */
function readSmallFile(path: string): Buffer {
  shared ??= Buffer.allocUnsafe(SKIMMED_BYTES);
  const file = openSync(path, "r");
  try {
    return shared.subarray(0, readSync(file, shared));
  } finally {
    closeSync(file);
  }
}

/**
 * All the prompts of a small rollout, or the first if another app wrote it, found without parsing any other line.
 * Undefined if the file is not the plain case, and has to be read properly.
 */
export function skim(path: string): Skimmed | undefined {
  const bytes = readSmallFile(path);
  const headerEnd = bytes.indexOf(NEWLINE) + 1;
  const header = parseHeader(bytes.subarray(0, headerEnd));
  const mark = PROMPT_EVENTS[header.format];
  if (!mark || header.base) return undefined;
  const prompts: string[] = [];
  let innerKeys: string[] | undefined;
  for (let at = bytes.indexOf(mark, headerEnd); at !== -1; at = bytes.indexOf(mark, at + 1)) {
    const line = bytes.subarray(bytes.lastIndexOf(NEWLINE, at) + 1, bytes.indexOf(NEWLINE, at) + 1 || undefined);
    const record = readRecord(line, false, false);
    if (record.kind !== "prompt") return undefined;
    prompts.push(...promptImprints(record.text));
    innerKeys ??= innerKeysOf(typedText(record.text));
    if (!mayBeLegacySource(header.source)) break;
  }
  return innerKeys ? { header, prompts, innerKeys, bytes } : undefined;
}
