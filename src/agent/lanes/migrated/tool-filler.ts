// Codex replays no command of a rollout in the legacy format, even once it has rewritten the rollout as paginated. This
// file reads the commands and patches from the rollout, and puts them in their places in the replay.
import type { SessionUpdate } from "@agentclientprotocol/sdk";
import { toolItemToUpdate } from "../../../legacy-adapter/history-updates.ts";
import { findCurrentRolloutPath } from "../../../rollouts/read-rollout.ts";
import { readShownTurns } from "../../../rollouts/transcript.ts";
import { type Fields, fieldsOf } from "../../../rpc/message.ts";
import type { ToolItem, TurnItem } from "../../../shared/conversation.ts";
import { sketch, sketchHead } from "../../../shared/text-sketch.ts";
import { typedText } from "../../../sources/prompts.ts";

/** Once a session's calls have this many characters of output in all, later calls are shown without theirs. */
const OUTPUT_CHARS = 16_000_000;

/** `answersBefore` is how many of the turn's answers come before the call. */
type RecordedToolCall = { item: ToolItem; answersBefore: number };
type TurnToolCalls = { prompt: string; calls: RecordedToolCall[] };

function sketchReplayedPrompt(text: string): string {
  return sketchHead(sketch(typedText(text)));
}

function listCommandsAndPatches(items: TurnItem[]): RecordedToolCall[] {
  let answersBefore = 0;
  return items.flatMap((item) => {
    if (item.kind === "message") answersBefore++;
    const isCommandOrPatch = item.kind === "tool" && (item.tool === "execute" || item.tool === "edit");
    return isCommandOrPatch ? [{ item, answersBefore }] : [];
  });
}

async function readTurnToolCalls(codexHome: string, nativeId: string): Promise<TurnToolCalls[]> {
  const path = await findCurrentRolloutPath(codexHome, nativeId);
  if (!path) return [];
  const turns: TurnToolCalls[] = [];
  let outputChars = 0;
  for await (const { prompt, items } of readShownTurns(path)) {
    const calls = listCommandsAndPatches(items);
    for (const { item } of calls) {
      outputChars += item.output.length;
      if (outputChars > OUTPUT_CHARS) item.output = "";
    }
    turns.push({ prompt: sketchReplayedPrompt(prompt), calls });
  }
  return turns;
}

export class ToolFiller {
  readonly #send: (update: SessionUpdate) => void;
  readonly #turns: TurnToolCalls[];
  readonly #shown = new Set<unknown>();
  #waiting: RecordedToolCall[] = [];
  #answers = 0;
  /** The kinds of call that Codex has shown since the last message. */
  #shownKinds = new Set<unknown>();
  #lastMessageId: unknown;

  private constructor(turns: TurnToolCalls[], send: (update: SessionUpdate) => void) {
    this.#turns = turns;
    this.#send = send;
  }

  /** Reads a session's calls. A rollout that cannot be read gives none, and the load itself reports why. */
  static async read(codexHome: string, nativeId: string, send: (update: SessionUpdate) => void): Promise<ToolFiller> {
    return new ToolFiller(await readTurnToolCalls(codexHome, nativeId).catch(() => []), send);
  }

  before({ sessionUpdate: kind, messageId, toolCallId, content, kind: toolKind }: Fields): void {
    if (kind === "tool_call") {
      this.#shown.add(toolCallId);
      this.#shownKinds.add(toolKind === "edit" ? "edit" : "execute");
    }
    const isMessage = kind === "user_message_chunk" || kind === "agent_message_chunk";
    if (!isMessage || messageId === undefined || messageId === this.#lastMessageId) return;
    this.#lastMessageId = messageId;
    if (kind === "agent_message_chunk") this.#fillUpTo(this.#answers++);
    else this.#beginTurn(String(fieldsOf(content).text ?? ""));
  }

  finish(): void {
    this.#fillUpTo(Number.POSITIVE_INFINITY);
  }

  /** Moves on to the recorded turn with this prompt. Any recorded turns before that one were rolled back. */
  #beginTurn(text: string): void {
    this.finish();
    const prompt = sketchReplayedPrompt(text);
    const at = this.#turns.findIndex((turn) => turn.prompt === prompt);
    this.#waiting = this.#turns.splice(0, at + 1).at(-1)?.calls ?? [];
    this.#answers = 0;
  }

  #fillUpTo(answers: number): void {
    while (this.#waiting[0] && this.#waiting[0].answersBefore <= answers) {
      const { item } = this.#waiting.shift() as RecordedToolCall;
      // The calls that a script makes have ids of their own, so a script counts as shown if a call of its kind was.
      const isShown = this.#shown.has(item.callId) || (item.isScript && this.#shownKinds.has(item.tool));
      if (!isShown) this.#send(toolItemToUpdate(item, `call-${this.#shown.size}`));
      this.#shown.add(item.callId);
    }
    this.#shownKinds.clear();
  }
}
