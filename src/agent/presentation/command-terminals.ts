// Commands are stored with their output as text. A client with terminals gets them as codex-acp sends its own.
import type { SessionUpdate, ToolCall, ToolCallUpdate } from "@agentclientprotocol/sdk";
import { omit } from "es-toolkit";
import { type Fields, fieldsOf } from "../../rpc/message.ts";
import { stripCodeFence } from "../../shared/markdown.ts";

/**
 * The ways to send a terminal's output, in the order in which codex-acp prefers them. Each name is both a client's
 * capability and the key of the output in `_meta`.
 */
const CHANNELS = ["terminal_output_delta", "terminal_output"] as const;

type TerminalChannel = (typeof CHANNELS)[number];

export function findTerminalChannel({ _meta }: Fields): TerminalChannel | undefined {
  return CHANNELS.find((channel) => fieldsOf(_meta)[channel] === true);
}

function extractStoredOutput({ content }: ToolCallUpdate): string | undefined {
  const [part] = content ?? [];
  if (part?.type !== "content" || part.content.type !== "text") return undefined;
  // The closing fence has taken the place of the output's last newline.
  return `${stripCodeFence(part.content.text)}\n`;
}

function hasEnded({ status }: ToolCallUpdate): boolean {
  return status === "completed" || status === "failed";
}

/** Returns null for an old command that failed, because only the failure was stored, and no exit code. */
function exitCodeOf({ status, rawOutput }: ToolCallUpdate): number | null {
  const { exit_code: exitCode } = fieldsOf(rawOutput);
  if (typeof exitCode === "number") return exitCode;
  return status === "completed" ? 0 : null;
}

export class CommandTerminals {
  readonly #channel: TerminalChannel;
  readonly #cwd: string | undefined;
  /**
   * Each command's stored output that is not sent yet. It is held back until the command ends, because a later update
   * replaces the stored output, while a terminal can only append.
   */
  readonly #unsent = new Map<string, string>();

  constructor(channel: TerminalChannel, cwd: string | undefined) {
    this.#channel = channel;
    this.#cwd = cwd;
  }

  /** `printed` is what a running command has written since its last update. */
  show(update: SessionUpdate, printed?: string): SessionUpdate[] {
    if (update.sessionUpdate === "tool_call" && update.kind === "execute") return this.#openTerminal(update, printed);
    const isOfCommand = update.sessionUpdate === "tool_call_update" && this.#unsent.has(update.toolCallId);
    return [isOfCommand ? this.#toTerminalUpdate(update, printed) : update];
  }

  /** Returns the output of the commands that never ended, because their bridge was killed. */
  finish(): SessionUpdate[] {
    return [...this.#unsent]
      .filter(([, output]) => output !== "")
      .map(([toolCallId, output]) => this.#toTerminalUpdate({ toolCallId }, output));
  }

  #openTerminal(call: ToolCall, printed: string | undefined): SessionUpdate[] {
    const { toolCallId, title, status, content, rawOutput } = call;
    const cwd = this.#cwd;
    this.#unsent.set(toolCallId, "");
    const start: SessionUpdate = {
      sessionUpdate: "tool_call",
      toolCallId,
      kind: "execute",
      title,
      status,
      content: [{ type: "terminal", terminalId: toolCallId }],
      rawInput: { command: title, cwd },
      _meta: { terminal_info: { cwd, terminal_id: toolCallId } },
    };
    // The ending update repeats the status, which codex-acp's does not, because Martty takes no output without it.
    return hasEnded(call)
      ? [start, this.#toTerminalUpdate({ toolCallId, status, content, rawOutput }, printed)]
      : [start];
  }

  #toTerminalUpdate(update: ToolCallUpdate, printed: string | undefined): SessionUpdate {
    const { toolCallId } = update;
    const data = this.#takeOutput(update, printed);
    const meta: Fields = {};
    if (data !== "") meta[this.#channel] = { data, terminal_id: toolCallId };
    if (hasEnded(update)) meta.terminal_exit = { exit_code: exitCodeOf(update), signal: null, terminal_id: toolCallId };
    // The update has no `content`, because any would take the terminal's place.
    return { ...omit(update, ["content", "rawInput", "rawOutput"]), sessionUpdate: "tool_call_update", _meta: meta };
  }

  #takeOutput(update: ToolCallUpdate, printed: string | undefined): string {
    const output = printed ?? extractStoredOutput(update) ?? this.#unsent.get(update.toolCallId) ?? "";
    const isDue = printed !== undefined || hasEnded(update);
    this.#unsent.set(update.toolCallId, isDue ? "" : output);
    return isDue ? output : "";
  }
}
