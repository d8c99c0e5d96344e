import type { Line } from "../rpc/line-splitter.ts";
import type { ToolItem, TurnItem } from "../shared/conversation.ts";
import { userWordsIn } from "./editor-context.ts";
import { MAX_UNREADABLE_LINES } from "./limits.ts";
import { readRecord } from "./read-record.ts";
import type { Channel, RolloutRecord } from "./record.ts";
import { linesOf, type RolloutPart, scanLines } from "./rollout-lines.ts";
import { setRecordedOutput, toRecordedToolItem } from "./tool-items.ts";

/** One turn can have gigabytes of tool output. Past this much, its further calls are shown without their output. */
const OUTPUT_CHARS_PER_TURN = 4_000_000;

/** One turn as its rollout has it. */
export type Transcript = { prompt: string; time: number | null; items: TurnItem[] };

class TurnTranscript {
  readonly #prompts: Partial<Record<Channel, { text: string; time: number | null }>> = {};
  readonly #items: TurnItem[] = [];
  readonly #calls = new Map<string | null, ToolItem>();
  readonly #texts: Record<Channel, TurnItem[]> = { model: [], display: [] };
  #outputChars = 0;
  #hasEnded = false;

  /** Each text is in both channels. Only the fuller channel's are given, so damage in the other one costs nothing. */
  get whole(): Transcript {
    const countMessages = (channel: Channel): number =>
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

export type Range = { from: number; until: number };

/**
 * Reads what Codex said and did in some turns, including the final answers and the reasoning that a host never stored.
 * The turns must be in order, and are read in one pass because a compressed file can only be read from its start.
 * Unless `isThorough`, reasoning and the outputs of tools are skipped.
 */
export async function* readTurns(
  parts: RolloutPart[],
  isBare: boolean,
  turns: Range[],
  { isThorough } = { isThorough: true },
): AsyncGenerator<Transcript, void> {
  let transcript = new TurnTranscript();
  let index = 0;
  for await (const [line, offset] of linesOf(parts, turns[0]?.from ?? 0, turns.at(-1)?.until ?? 0)) {
    while (offset >= (turns[index]?.until ?? Number.POSITIVE_INFINITY)) {
      yield transcript.whole;
      transcript = new TurnTranscript();
      index++;
    }
    if (offset >= (turns[index]?.from ?? 0)) transcript.add(readRecord(line, isBare, isThorough));
  }
  yield transcript.whole;
}

/** Reads each turn of a file that a client would be shown, in one pass and without the file's summary. */
export async function* readShownTurns(path: string): AsyncGenerator<Transcript, void> {
  let transcript: TurnTranscript | undefined;
  for await (const [line] of linesOf([{ path }], 0, Number.POSITIVE_INFINITY)) {
    const record = readRecord(line, false, true);
    if (record.kind === "prompt" && record.channel === "display") {
      if (transcript) yield transcript.whole;
      transcript = new TurnTranscript();
    }
    transcript?.add(record);
  }
  if (transcript) yield transcript.whole;
}

/** Reads the texts of the prompts and answers in a range. A text that occurs twice is given once. */
export async function readMessages(parts: RolloutPart[], isBare: boolean, range: Partial<Range>): Promise<string[]> {
  const messages = new Set<string>();
  let unreadableLines = 0;
  const visit = (line: Line): boolean => {
    const record = readRecord(line, isBare, false);
    if (record.kind === "prompt") messages.add(userWordsIn(record.text));
    if (record.kind === "reply") messages.add(record.text);
    if (record.kind === "damaged") unreadableLines++;
    return unreadableLines < MAX_UNREADABLE_LINES;
  };
  const unfinished = await scanLines(parts, { ...range, visit });
  if (unfinished) visit(unfinished);
  return [...messages];
}
