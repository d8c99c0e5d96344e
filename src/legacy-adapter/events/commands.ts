import { StringDecoder } from "node:string_decoder";
import type { ToolCall } from "@agentclientprotocol/sdk";
import * as z from "zod";
import { clipOutput, formatShellCommand } from "../../shared/format-text.ts";
import { type EventTranslator, type LiveUpdate, toFencedContent } from "./translator.ts";

/**
 * An update replaces a call's whole content, so sending one for every chunk would take quadratic time. The next is sent
 * once this share of the output is new, or `MOST_UNSENT_CHARS` are.
 */
const GROWTH_BETWEEN_UPDATES = 0.05;
const MOST_UNSENT_CHARS = 64_000;

const commandEventSchema = z.discriminatedUnion("type", [
  z.object({ type: z.literal("exec_command_begin"), call_id: z.string(), command: z.array(z.string()) }),
  z.object({
    type: z.literal("exec_command_output_delta"),
    call_id: z.string(),
    chunk: z.union([z.string(), z.array(z.number())]),
  }),
  z.object({
    type: z.literal("exec_command_end"),
    call_id: z.string(),
    exit_code: z.number(),
    aggregated_output: z.string().default(""),
    stdout: z.string().default(""),
    stderr: z.string().default(""),
  }),
]);

type RunningCommand = {
  /** Codex cuts its chunks anywhere, even inside a character. */
  decoder: StringDecoder;
  /** The output so far, clipped to its end if it is long. */
  output: string;
  /** How many characters have come, including those that were clipped. */
  total: number;
  /** What has come since the last update. */
  unsent: string;
};

/**
 * What the client has not yet been sent of a finished command's output. The `whole` output, which Codex reports at the
 * end, can go beyond the chunks, and Codex may have sent no chunk at all.
 */
function unsentOutputAtEnd(whole: string, { output, total, unsent }: RunningCommand): string {
  const goesOn = output.length === total && whole.startsWith(output);
  return goesOn ? unsent + whole.slice(total) : unsent;
}

export function buildCommandCall(toolCallId: string, command: string[]): ToolCall {
  return { toolCallId, kind: "execute", title: formatShellCommand(command), rawInput: { command } };
}

/** Adds a chunk to a command's output, and gives an update if enough is new. */
function appendCommandOutput(toolCallId: string, command: RunningCommand, chunk: string | number[]): LiveUpdate[] {
  const text = command.decoder.write(typeof chunk === "string" ? Buffer.from(chunk, "base64") : Buffer.from(chunk));
  command.output = clipOutput(command.output + text);
  command.total += text.length;
  command.unsent += text;
  if (command.unsent.length < Math.min(MOST_UNSENT_CHARS, command.total * GROWTH_BETWEEN_UPDATES)) return [];
  const printed = command.unsent;
  command.unsent = "";
  return [{ sessionUpdate: "tool_call_update", toolCallId, content: toFencedContent(command.output), printed }];
}

export function createCommandTranslator(): EventTranslator {
  const running = new Map<string, RunningCommand>();
  return (fields): LiveUpdate[] => {
    const event = String(fields.type).startsWith("exec_command")
      ? commandEventSchema.safeParse(fields).data
      : undefined;
    if (!event) return [];
    const toolCallId = event.call_id;
    const command = running.get(toolCallId) ?? { decoder: new StringDecoder(), output: "", total: 0, unsent: "" };
    running.set(toolCallId, command);
    switch (event.type) {
      case "exec_command_begin":
        return [{ sessionUpdate: "tool_call", ...buildCommandCall(toolCallId, event.command), status: "in_progress" }];
      case "exec_command_output_delta":
        return appendCommandOutput(toolCallId, command, event.chunk);
      case "exec_command_end": {
        running.delete(toolCallId);
        const output = event.aggregated_output || event.stdout + event.stderr || command.output;
        const content = toFencedContent(output);
        const printed = unsentOutputAtEnd(output, command);
        const status = event.exit_code === 0 ? "completed" : "failed";
        const rawOutput = { exit_code: event.exit_code };
        return [{ sessionUpdate: "tool_call_update", toolCallId, status, content, rawOutput, printed }];
      }
    }
  };
}
