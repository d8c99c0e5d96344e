import type { SplitLine } from "../rpc/line-splitter.ts";
import type { ToolItem, TurnItem } from "../shared/conversation.ts";
import { extractUserWords } from "./editor-context.ts";
import { MAX_UNREADABLE_LINES } from "./limits.ts";
import { parseRolloutLine } from "./read-record.ts";
import type { RolloutChannel, RolloutRecord } from "./record.ts";
import { type RolloutPart, readRolloutLines, scanLines } from "./rollout-lines.ts";
import { setRecordedOutput, toRecordedToolItem } from "./tool-items.ts";

/** One turn can have gigabytes of tool output. Past this much, its further calls are shown without their output. */
const OUTPUT_CHARS_PER_TURN = 4_000_000;

/** One turn as its rollout has it. */
export type Transcript = { prompt: string; time: number | null; items: TurnItem[] };

class TranscriptBuilder {
  readonly #prompts: Partial<Record<RolloutChannel, { text: string; time: number | null }>> = {};
  readonly #items: TurnItem[] = [];
  readonly #calls = new Map<string | null, ToolItem>();
  readonly #texts: Record<RolloutChannel, TurnItem[]> = { model: [], display: [] };
  #outputChars = 0;
  #hasEnded = false;

  /** Each text is in both channels. Only the fuller channel's are given, so damage in the other one costs nothing. */
  get result(): Transcript {
    const countMessages = (channel: RolloutChannel): number =>
      this.#texts[channel].filter(({ kind }) => kind === "message").length;
    const unusedChannel = countMessages("display") > countMessages("model") ? "model" : "display";
    const duplicates = new Set(this.#texts[unusedChannel]);
    const { text = "", time = null } = this.#prompts.display ?? this.#prompts.model ?? {};
    return { prompt: text, time, items: this.#items.filter((item) => !duplicates.has(item)) };
  }

  add(record: RolloutRecord): void {
    // What follows the end of the turn is housekeeping, such as the summary for a compaction.
    if (this.#hasEnded) return;
    if (record.kind === "prompt") {
      this.#prompts[record.channel] ??= record;
    } else if (record.kind === "call") {
      const item = toRecordedToolItem(record);
      this.#calls.set(record.callId, item);
      this.#items.push(item);
    } else if (record.kind === "output") {
      this.#addOutput(record.callId, record.text);
    } else if ((record.kind === "reply" || record.kind === "reasoning") && record.text !== "") {
      const item: TurnItem = { kind: record.kind === "reply" ? "message" : "reasoning", text: record.text };
      this.#texts[record.channel].push(item);
      this.#items.push(item);
    }
    this.#hasEnded = record.kind === "turn-end";
  }

  #addOutput(callId: string, text: string): void {
    const item = this.#calls.get(callId);
    if (!item) return;
    setRecordedOutput(item, text);
    this.#outputChars += item.output.length;
    if (this.#outputChars > OUTPUT_CHARS_PER_TURN) item.output = "";
  }
}

export type ByteRange = { from: number; until: number };

/**
 * Reads what Codex said and did in some turns, including the final answers and the reasoning that a host never stored.
 * The turns must be in order, and are read in one pass because a compressed file can only be read from its start.
 * Unless `isThorough`, reasoning and the outputs of tools are skipped.
 */
export async function* readTurns(
  parts: RolloutPart[],
  isBare: boolean,
  turns: ByteRange[],
  { isThorough } = { isThorough: true },
): AsyncGenerator<Transcript, void> {
  let transcript = new TranscriptBuilder();
  let index = 0;
  for await (const [line, offset] of readRolloutLines(parts, turns[0]?.from ?? 0, turns.at(-1)?.until ?? 0)) {
    while (offset >= (turns[index]?.until ?? Number.POSITIVE_INFINITY)) {
      yield transcript.result;
      transcript = new TranscriptBuilder();
      index++;
    }
    if (offset >= (turns[index]?.from ?? 0)) transcript.add(parseRolloutLine(line, isBare, isThorough));
  }
  yield transcript.result;
}

/** Reads each turn of a file that a client would be shown, in one pass and without the file's summary. */
export async function* readShownTurns(path: string): AsyncGenerator<Transcript, void> {
  let transcript: TranscriptBuilder | undefined;
  for await (const [line] of readRolloutLines([{ path }], 0, Number.POSITIVE_INFINITY)) {
    const record = parseRolloutLine(line, false, true);
    if (record.kind === "prompt" && record.channel === "display") {
      if (transcript) yield transcript.result;
      transcript = new TranscriptBuilder();
    }
    transcript?.add(record);
  }
  if (transcript) yield transcript.result;
}

/** Reads the texts of the prompts and answers in a range. A text that occurs twice is given once. */
export async function readDistinctMessages(
  parts: RolloutPart[],
  isBare: boolean,
  range: Partial<ByteRange>,
): Promise<string[]> {
  const messages = new Set<string>();
  let unreadableLines = 0;
  const visit = (line: SplitLine): boolean => {
    const record = parseRolloutLine(line, isBare, false);
    if (record.kind === "prompt") messages.add(extractUserWords(record.text));
    if (record.kind === "reply") messages.add(record.text);
    if (record.kind === "damaged") unreadableLines++;
    return unreadableLines < MAX_UNREADABLE_LINES;
  };
  const unfinished = await scanLines(parts, { ...range, visit });
  if (unfinished) visit(unfinished);
  return [...messages];
}
