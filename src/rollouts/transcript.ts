import * as z from "zod";
import type { Line } from "../rpc/line-splitter.ts";
import type { ToolItem, TurnItem } from "../shared/conversation.ts";
import { parseJson } from "../shared/json.ts";
import { patchIn } from "../shared/patch-text.ts";
import { clip, clipOutput, commandLine, editTitle } from "../shared/wording.ts";
import { userWordsIn } from "./editor-context.ts";
import { MAX_UNREADABLE_LINES } from "./limits.ts";
import { readRecord } from "./read-record.ts";
import type { Channel, RolloutRecord } from "./record.ts";
import { linesOf, type RolloutPart, scanLines } from "./rollout-lines.ts";
import { readScript, SCRIPT_TOOL } from "./script-calls.ts";

const TITLE_CHARS = 400;
/** One turn can have gigabytes of tool output. Past this much, its calls are shown without theirs. */
const OUTPUT_CHARS_PER_TURN = 4_000_000;

const PATCH_CHARS = 200_000;
const PATCH_COMMAND = /^(?:cd .+? && )?apply_patch\b/;
const PATCHED_FILE = /^\*\*\* (?:Add|Update|Delete) File: (.+)$/gm;

const command = z.union([z.string(), z.array(z.string())]).optional();
const text = z.string().optional();
const callInput = z.object({ command, cmd: command, query: text, input: text }).catch({});
const commandResult = z.object({ output: z.string(), metadata: z.object({ exit_code: z.number() }) });

function titleOfPatch(patch: string): string {
  const paths = [...patch.matchAll(PATCHED_FILE)].map(([, path]) => path);
  return editTitle(paths);
}

function scriptItem(callId: string | null, script: string): ToolItem {
  const { commands, patch } = readScript(clip(script, PATCH_CHARS));
  const item = { kind: "tool", callId, status: "failed", output: "", isScript: true } as const;
  if (patch && commands.length === 0)
    return { ...item, tool: "edit", title: clip(titleOfPatch(patch), TITLE_CHARS), patch };
  return { ...item, tool: "execute", title: clip(commands.join("; ") || script, TITLE_CHARS) };
}

function toolItem({ callId, name, input }: Extract<RolloutRecord, { kind: "call" }>): ToolItem {
  if (name === SCRIPT_TOOL) return scriptItem(callId, input);
  const { command, cmd, query, input: wrapped } = callInput.parse(parseJson(input));
  const words = command ?? cmd;
  const line = words && commandLine(words);
  const isPatch = name === "apply_patch" || PATCH_COMMAND.test(line ?? "");
  const patch = isPatch ? patchIn(words ? [words].flat().join("\n") : (wrapped ?? input)) : undefined;
  const tool = isPatch ? "edit" : words ? "execute" : name === "web_search_call" ? "fetch" : "other";
  const title = clip(isPatch ? titleOfPatch(patch ?? "") : (line ?? query ?? name), TITLE_CHARS);
  // A call stays failed until its output is found. A web search has none.
  const status = callId === null ? "completed" : "failed";
  return { kind: "tool", callId, tool, title, status, output: "", ...(patch && { patch: clip(patch, PATCH_CHARS) }) };
}

function withOutput(item: ToolItem, text: string): void {
  const result = commandResult.safeParse(parseJson(text)).data;
  const exitCode =
    result?.metadata.exit_code ?? Number(/^(?:Process exited with code|Exit code:) (-?\d+)/m.exec(text)?.[1] ?? 0);
  item.output = clipOutput(result?.output ?? text);
  item.status = exitCode === 0 && !/^.{0,200}rejected by user/is.test(text) ? "completed" : "failed";
}

/** One turn as its rollout has it. */
export type Transcript = { prompt: string; time: number | null; items: TurnItem[] };

class TurnTranscript {
  readonly #prompts: Partial<Record<Channel, { text: string; time: number | null }>> = {};
  readonly #items: TurnItem[] = [];
  readonly #calls = new Map<string | null, ToolItem>();
  readonly #texts: Record<Channel, TurnItem[]> = { model: [], display: [] };
  #outputChars = 0;
  #hasEnded = false;

  /** Each text stands in both channels. The fuller channel is shown, so that damage in one costs nothing. */
  get whole(): Transcript {
    const messagesIn = (channel: Channel): number =>
      this.#texts[channel].filter(({ kind }) => kind === "message").length;
    const twins = new Set(this.#texts[messagesIn("display") > messagesIn("model") ? "model" : "display"]);
    const { text = "", time = null } = this.#prompts.display ?? this.#prompts.model ?? {};
    return { prompt: text, time, items: this.#items.filter((item) => !twins.has(item)) };
  }

  add(record: RolloutRecord): void {
    // What follows the end of the turn is housekeeping, such as the summary for a compaction.
    if (this.#hasEnded) return;
    if (record.kind === "prompt") {
      this.#prompts[record.channel] ??= record;
    } else if (record.kind === "call") {
      const item = toolItem(record);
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
    withOutput(item, text);
    this.#outputChars += item.output.length;
    if (this.#outputChars > OUTPUT_CHARS_PER_TURN) item.output = "";
  }
}

export type Range = { from: number; until: number };

/**
 * What Codex said and did in each of some turns: the final answers and the reasoning that a host never stored. They
 * are read in one pass, because a compressed file can only be read from its start. Unless `isThorough`, reasoning and
 * the outputs of tools are passed over.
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
    for (; offset >= (turns[index]?.until ?? Number.POSITIVE_INFINITY); index++) {
      yield transcript.whole;
      transcript = new TurnTranscript();
    }
    if (offset >= (turns[index]?.from ?? 0)) transcript.add(readRecord(line, isBare, isThorough));
  }
  yield transcript.whole;
}

/** Each turn that a client would be shown of a file, in one pass and with nothing known of it beforehand. */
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

/** The prompts and answers in a range, each once. */
export async function readMessages(parts: RolloutPart[], isBare: boolean, range: Partial<Range>): Promise<string[]> {
  const messages = new Set<string>();
  let unreadableLines = 0;
  const visit = (line: Line): boolean => {
    const record = readRecord(line, isBare, false);
    if (record.kind === "prompt") messages.add(userWordsIn(record.text));
    if (record.kind === "reply") messages.add(record.text);
    return record.kind !== "damaged" || ++unreadableLines < MAX_UNREADABLE_LINES;
  };
  const unfinished = await scanLines(parts, { ...range, visit });
  if (unfinished) visit(unfinished);
  return [...messages];
}
