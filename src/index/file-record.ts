// Makes the small record that the index has of each rollout. It depends on the file alone, so a worker thread can make
// it.
import { keysOfSession } from "../resolver/session-lookup.ts";
import { SEARCH } from "../resolver/weights.ts";
import { MAX_ROLLOUT_BYTES, PAST_ROLLOUT_LIMITS } from "../rollouts/limits.ts";
import { parseRolloutHeader } from "../rollouts/parse-header.ts";
import { readRollout } from "../rollouts/read-rollout.ts";
import { summaryOfReading } from "../rollouts/reading.ts";
import { type FileStamp, readFileStamp } from "../rollouts/rollout-files.ts";
import type { RolloutHeader } from "../rollouts/rollout-header.ts";
import { readRolloutStart } from "../rollouts/rollout-lines.ts";
import { siftTurns } from "../rollouts/sift.ts";
import type { RolloutSummary } from "../rollouts/summary.ts";
import { messageOf } from "../rpc/errors.ts";
import { mayBeLegacySource, type NativeTurn } from "../shared/native-session.ts";
import { workspaceKey } from "../shared/workspace-path.ts";
import { HOSTLESS_SOURCE, ORDINARY_SESSION_SOURCE } from "../sources/codex/own-sources.ts";
import { RECAP_PROMPT } from "../sources/prompts.ts";
import { hashKey, hashWorkspace } from "./key-hashes.ts";
import type { FiledKey, SessionKeys } from "./session-keys.ts";

const NEWLINE = 0x0a;
/** The header and the first prompt of nearly every rollout lie within this many bytes. */
const OPENING_BYTES = 96 * 1024;
/**
 * A session is filed under the turns in this many bytes from its start. It is read whole only if a conversation finds
 * it.
 */
const FILED_BYTES = 8 * 1024 * 1024;

export type FileRecord = {
  /** Null if the file could not be read, so that it is tried again. */
  stamp: FileStamp | null;
  /** The source that the rollout has when it is a conversation by itself. Null if it cannot be one. */
  source: string | null;
  lastPromptAt: number | null;
  cwd: string | null;
  /** For a copy, the conversation that it was made for: its id or, once Codex has rewritten the header, its tag. */
  stitchedFor: string | null;
  problem: string | null;
  /**
   * `SessionKeys` as JSON, which passes between threads much faster than objects. Null if no host can have run the
   * session.
   */
  filing: string | null;
};

export const NO_RECORD: FileRecord = {
  stamp: null,
  source: null,
  lastPromptAt: null,
  cwd: null,
  stitchedFor: null,
  problem: null,
  filing: null,
};

type RolloutStart = { header: RolloutHeader; turns: NativeTurn[] };

/**
 * Only a session of the legacy runtime is filed under every turn. Codex's own apps write most of a home, and a host's
 * chat can only be one of their sessions from its first prompt on, so that prompt suffices.
 */
function isFiledUnderEveryTurn({ source }: RolloutHeader): boolean {
  return mayBeLegacySource(source);
}

/** The slow way to read a rollout's start, for a file in which the quick sifting of its bytes found no turn. */
async function readStartLineByLine(path: string, codexHome: string): Promise<RolloutStart> {
  const hasEnough = ({ header, offset, turns }: RolloutSummary): boolean =>
    header.isDerived || (turns.length > 0 && (offset >= FILED_BYTES || !isFiledUnderEveryTurn(header)));
  const { header, turns, opening } = summaryOfReading(
    await readRollout(path, codexHome, { isThorough: false, hasEnough }),
  );
  return {
    header,
    turns: turns.map((turn, index) => (index === 0 ? { ...turn, innerKeys: opening?.innerKeys } : turn)),
  };
}

async function readTurnsToFile(path: string, codexHome: string): Promise<RolloutStart> {
  const opening = await readRolloutStart(path, OPENING_BYTES);
  const headerEnd = opening.indexOf(NEWLINE) + 1;
  const header = parseRolloutHeader(opening.subarray(0, headerEnd));
  if (header.isDerived) return { header, turns: [] };
  const needsMore = opening.length === OPENING_BYTES && isFiledUnderEveryTurn(header) && header.format !== "unreadable";
  const bytes = needsMore ? await readRolloutStart(path, FILED_BYTES) : opening;
  const options = { onlyFirstPrompt: !isFiledUnderEveryTurn(header), callsPerTurn: SEARCH.callsPerTurn };
  const turns = siftTurns(header, bytes.subarray(headerEnd), options);
  return turns.length > 0 ? { header, turns } : readStartLineByLine(path, codexHome);
}

function serializeSessionKeys({ header: { cwd, source, isDerived }, turns }: RolloutStart): string | null {
  if (isDerived || turns.length === 0) return null;
  const keys = keysOfSession({ cwd, source, turns }).map(
    ({ key, time, soughtBy }): FiledKey =>
      soughtBy === undefined ? [hashKey(key), time] : [hashKey(key), time, hashKey(soughtBy)],
  );
  return JSON.stringify({
    keys,
    workspace: cwd === null ? null : hashWorkspace(workspaceKey(cwd)),
  } satisfies SessionKeys);
}

function classifyRollout({ header, turns: [first] }: RolloutStart): string | null {
  if (header.isDerived) return ORDINARY_SESSION_SOURCE;
  if (!first) return null;
  // A session that opens with the recap prompt was begun by the bridge, and so is no old chat.
  const isRecap = first.prompts[0] === RECAP_PROMPT.typed;
  return mayBeLegacySource(header.source) && !isRecap ? HOSTLESS_SOURCE : ORDINARY_SESSION_SOURCE;
}

function describeFileProblem({ format }: RolloutHeader, { size }: FileStamp): string | null {
  if (size > MAX_ROLLOUT_BYTES) return PAST_ROLLOUT_LIMITS;
  const isReadable = format !== "unreadable" || size === 0;
  return isReadable ? null : "Its first line is not a session header, so Codex cannot load it.";
}

export async function readFileRecord(path: string, codexHome: string): Promise<FileRecord> {
  try {
    const stamp = readFileStamp(path);
    const start = await readTurnsToFile(path, codexHome);
    // The file's own time has to do if its end was not read, or if it is of the earliest format, which has no times.
    const lastTurnAt = stamp.size <= FILED_BYTES ? start.turns.at(-1)?.time : undefined;
    const lastPromptAt = lastTurnAt || stamp.modifiedAt;
    return {
      stamp,
      source: classifyRollout(start),
      lastPromptAt,
      cwd: start.header.cwd,
      stitchedFor: start.header.stitchedFor,
      problem: describeFileProblem(start.header, stamp),
      filing: serializeSessionKeys(start),
    };
  } catch (error) {
    const isGone = (error as NodeJS.ErrnoException).code === "ENOENT";
    return { ...NO_RECORD, problem: isGone ? null : messageOf(error) };
  }
}
