// What tells a conversation's candidates apart. Their evidence seldom does: it is what made them all candidates.
import { uniq } from "es-toolkit";
import type { Conversation } from "../protocol/schemas.ts";
import { currentPathOf, peekHeader } from "../rollouts/read-rollout.ts";
import { readShownTurns } from "../rollouts/transcript.ts";
import { clip, oneLine } from "../shared/wording.ts";
import { typedText } from "../sources/prompts.ts";

const MOST_COMPARED_LINES = 2000;
const SHOWN_CHARS = 120;
/** A difference is shown with this much of the text before it. */
const LEAD_CHARS = 40;

/** A prompt, an answer, or a tool call with its output. */
export type SessionLine = { speaker: "user" | "codex" | "tool"; text: string };

export type ComparedCandidate = {
  id: string;
  /** Its place among those that are compared, counted from 1. */
  number: number;
  startedAt: string | null;
  /** Each of these is set only where the candidates differ in it. */
  cwd?: string;
  turns?: number;
  /** The first line in which they differ. Null for one that has ended by then. */
  line?: SessionLine | null;
};

type ReadCandidate = { cwd: string | undefined; turns: number; lines: SessionLine[] };

async function readCandidate(codexHome: string, id: string): Promise<ReadCandidate> {
  const read: ReadCandidate = { cwd: (await peekHeader(codexHome, id))?.cwd ?? undefined, turns: 0, lines: [] };
  const path = await currentPathOf(codexHome, id);
  for await (const { prompt, items } of path ? readShownTurns(path) : []) {
    read.turns++;
    if (read.lines.length > MOST_COMPARED_LINES) continue;
    read.lines.push({ speaker: "user", text: oneLine(typedText(prompt)) });
    for (const item of items) {
      if (item.kind === "message") read.lines.push({ speaker: "codex", text: oneLine(item.text) });
      if (item.kind === "tool") read.lines.push({ speaker: "tool", text: oneLine(`${item.title} ${item.output}`) });
    }
  }
  return read;
}

function differ(values: unknown[]): boolean {
  return uniq(values).length > 1;
}

/** The first index at which any two differ, or -1. */
function firstDifference(sequences: ArrayLike<string>[]): number {
  const longest = Math.max(0, ...sequences.map(({ length }) => length));
  for (let index = 0; index < longest; index++) {
    if (differ(sequences.map((sequence) => sequence[index]))) return index;
  }
  return -1;
}

/** For each, the part of the first differing line in which it differs. Undefined if all say the same. */
export function differingLines(sessions: SessionLine[][]): (SessionLine | null)[] | undefined {
  const at = firstDifference(sessions.map((lines) => lines.map(({ text }) => text)));
  if (at === -1) return undefined;
  const lines = sessions.map((each) => each[at] ?? null);
  const from = Math.max(0, firstDifference(lines.flatMap((line) => line?.text ?? [])) - LEAD_CHARS);
  const excerptOf = (text: string): string =>
    clip(from > 0 ? `…${text.slice(from)}` : text, SHOWN_CHARS).toWellFormed();
  return lines.map((line) => line && { ...line, text: excerptOf(line.text) });
}

/** The candidates that are still open: neither a link, nor among `chosen`. A file that has just gone has no lines. */
export async function compareCandidates(
  codexHome: string,
  { candidates, sessions }: Conversation,
  chosen: string[] = [],
): Promise<ComparedCandidate[]> {
  const settled = [...sessions.map(({ id }) => id), ...chosen];
  const settledTurns = candidates.flatMap(({ id, holdsTurns }) => (chosen.includes(id) ? holdsTurns : []));
  const open = candidates.filter(
    ({ id, holdsTurns }) => !settled.includes(id) && holdsTurns.some((turn) => !settledTurns.includes(turn)),
  );
  const unread: ReadCandidate = { cwd: undefined, turns: 0, lines: [] };
  const reads = await Promise.all(open.map(({ id }) => readCandidate(codexHome, id).catch(() => unread)));
  const lines = differingLines(reads.map((read) => read.lines));
  return open.map((candidate, index) => ({
    id: candidate.id,
    number: index + 1,
    startedAt: candidate.startedAt,
    ...(differ(reads.map(({ cwd }) => cwd)) && { cwd: reads[index]?.cwd }),
    ...(differ(reads.map(({ turns }) => turns)) && { turns: reads[index]?.turns }),
    ...(lines && { line: lines[index] }),
  }));
}
