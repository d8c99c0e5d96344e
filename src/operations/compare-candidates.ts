// Finds what tells a conversation's candidates apart, so that the user can choose. The resolver's evidence seldom does,
// because it is what made them all candidates.
import { uniq } from "es-toolkit";
import type { Conversation } from "../protocol/schemas.ts";
import { findCurrentRolloutPath, peekHeader } from "../rollouts/read-rollout.ts";
import { readShownTurns } from "../rollouts/transcript.ts";
import { clip, oneLine } from "../shared/format-text.ts";
import { typedText } from "../sources/prompts.ts";

const MOST_COMPARED_LINES = 2000;
const SHOWN_CHARS = 120;
/** A difference is shown with this much of the text before it. */
const LEAD_CHARS = 40;

/** A prompt, an answer, or a tool call with its output. */
type SessionLine = { speaker: "user" | "codex" | "tool"; text: string };

export type ComparedCandidate = {
  id: string;
  /** The candidate's place among those that are compared, counted from 1. */
  number: number;
  startedAt: string | null;
  /** `cwd`, `turns` and `line` are each set only if the candidates differ in it. */
  cwd?: string;
  turns?: number;
  /**
   * This candidate's version of the first line in which the candidates differ. Null if it has ended before that line.
   */
  line?: SessionLine | null;
};

type CandidateContent = { cwd: string | undefined; turns: number; lines: SessionLine[] };

async function readCandidate(codexHome: string, id: string): Promise<CandidateContent> {
  const content: CandidateContent = { cwd: (await peekHeader(codexHome, id))?.cwd ?? undefined, turns: 0, lines: [] };
  const path = await findCurrentRolloutPath(codexHome, id);
  for await (const { prompt, items } of path ? readShownTurns(path) : []) {
    content.turns++;
    if (content.lines.length > MOST_COMPARED_LINES) continue;
    content.lines.push({ speaker: "user", text: oneLine(typedText(prompt)) });
    for (const item of items) {
      if (item.kind === "message") content.lines.push({ speaker: "codex", text: oneLine(item.text) });
      if (item.kind === "tool") content.lines.push({ speaker: "tool", text: oneLine(`${item.title} ${item.output}`) });
    }
  }
  return content;
}

function hasDifferentValues(values: unknown[]): boolean {
  return uniq(values).length > 1;
}

/** The first index at which any two of the sequences differ, or -1. */
function findFirstDifference(sequences: ArrayLike<string>[]): number {
  const longest = Math.max(0, ...sequences.map(({ length }) => length));
  for (let index = 0; index < longest; index++) {
    if (hasDifferentValues(sequences.map((sequence) => sequence[index]))) return index;
  }
  return -1;
}

/**
 * Finds the first line in which the sessions differ, and gives each session's version of it, cut to the part around the
 * difference. Undefined if all the sessions say the same.
 */
export function excerptFirstDifferingLines(sessions: SessionLine[][]): (SessionLine | null)[] | undefined {
  const lineIndex = findFirstDifference(sessions.map((lines) => lines.map(({ text }) => text)));
  if (lineIndex === -1) return undefined;
  const lines = sessions.map((each) => each[lineIndex] ?? null);
  const excerptStart = Math.max(0, findFirstDifference(lines.flatMap((line) => line?.text ?? [])) - LEAD_CHARS);
  const excerptOf = (text: string): string =>
    clip(excerptStart > 0 ? `…${text.slice(excerptStart)}` : text, SHOWN_CHARS).toWellFormed();
  return lines.map((line) => line && { ...line, text: excerptOf(line.text) });
}

/**
 * Compares the candidates that are still open. A candidate is not open if it is a link, is among `chosen`, or holds
 * only turns that the chosen ones hold. One whose file has just gone is treated as empty.
 */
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
  const unread: CandidateContent = { cwd: undefined, turns: 0, lines: [] };
  const contents = await Promise.all(open.map(({ id }) => readCandidate(codexHome, id).catch(() => unread)));
  const lines = excerptFirstDifferingLines(contents.map((content) => content.lines));
  return open.map((candidate, index) => ({
    id: candidate.id,
    number: index + 1,
    startedAt: candidate.startedAt,
    ...(hasDifferentValues(contents.map(({ cwd }) => cwd)) && { cwd: contents[index]?.cwd }),
    ...(hasDifferentValues(contents.map(({ turns }) => turns)) && { turns: contents[index]?.turns }),
    ...(lines && { line: lines[index] }),
  }));
}
