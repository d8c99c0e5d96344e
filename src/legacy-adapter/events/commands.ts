import { StringDecoder } from "node:string_decoder";
import type { ToolCall } from "@agentclientprotocol/sdk";
import * as z from "zod";
import { clipOutput, commandLine } from "../../shared/wording.ts";
import { type LiveUpdate, outputContent, type Translator } from "./translator.ts";

/** An update replaces a call's whole content, so live output is sent less often as it grows. */
const LIVE_GROWTH = 0.05;
const MOST_UNSENT_CHARS = 64_000;

const commandEvent = z.discriminatedUnion("type", [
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

/** `output` is the end of all `total` characters that have come so far. */
type Running = { decoder: StringDecoder; output: string; total: number; unsent: string };

/** The whole output can go on beyond the chunks, of which Codex may have sent none. */
function restOf(whole: string, { output, total, unsent }: Running): string {
  const goesOn = output.length === total && whole.startsWith(output);
  return goesOn ? unsent + whole.slice(total) : unsent;
}

export function commandCall(toolCallId: string, command: string[]): ToolCall {
  return { toolCallId, kind: "execute", title: commandLine(command), rawInput: { command } };
}

export function commandTranslator(): Translator {
  // Chunks are cut anywhere, also inside a character.
  const running = new Map<string, Running>();
  return (fields): LiveUpdate[] => {
    const event = String(fields.type).startsWith("exec_command") ? commandEvent.safeParse(fields).data : undefined;
    if (!event) return [];
    const toolCallId = event.call_id;
    const live = running.get(toolCallId) ?? { decoder: new StringDecoder(), output: "", total: 0, unsent: "" };
    running.set(toolCallId, live);
    switch (event.type) {
      case "exec_command_begin":
        return [{ sessionUpdate: "tool_call", ...commandCall(toolCallId, event.command), status: "in_progress" }];
      case "exec_command_output_delta": {
        const text = live.decoder.write(
          typeof event.chunk === "string" ? Buffer.from(event.chunk, "base64") : Buffer.from(event.chunk),
        );
        Object.assign(live, {
          output: clipOutput(live.output + text),
          total: live.total + text.length,
          unsent: live.unsent + text,
        });
        if (live.unsent.length < Math.min(MOST_UNSENT_CHARS, live.total * LIVE_GROWTH)) return [];
        const printed = live.unsent;
        live.unsent = "";
        return [{ sessionUpdate: "tool_call_update", toolCallId, content: outputContent(live.output), printed }];
      }
      case "exec_command_end": {
        running.delete(toolCallId);
        const output = event.aggregated_output || event.stdout + event.stderr || live.output;
        const content = outputContent(output);
        const printed = restOf(output, live);
        const status = event.exit_code === 0 ? "completed" : "failed";
        const rawOutput = { exit_code: event.exit_code };
        return [{ sessionUpdate: "tool_call_update", toolCallId, status, content, rawOutput, printed }];
      }
    }
  };
}
