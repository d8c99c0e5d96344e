import * as z from "zod";
import { fieldsOf } from "../rpc/message.ts";
import { isInjected } from "./injected-text.ts";
import { LOST_CONTEXT, type RolloutRecord } from "./record.ts";

const part = z
  .object({ type: z.string(), text: z.string().optional() })
  .refine(({ type, text }) => text !== undefined || !type.endsWith("_text"));
const parts = z.array(part);
const message = z.object({ role: z.string(), content: parts });
const reasoning = z.object({ summary: parts });
const functionCall = z.object({ call_id: z.string(), name: z.string(), arguments: z.string() });
const customCall = z.object({ call_id: z.string(), name: z.string(), input: z.string() });
const builtInCall = z.object({ call_id: z.string().nullish(), action: z.unknown().optional() });
const output = z.object({
  call_id: z.string(),
  output: z.union([z.string(), parts, z.object({ content: z.string() })]),
});

function textsOf(content: z.infer<typeof parts>): string[] {
  return content.flatMap(({ text }) => text ?? []);
}

function fromMessage({ role, content }: z.infer<typeof message>, time: number | null): RolloutRecord {
  const texts = textsOf(content);
  if (role === "assistant") return { kind: "reply", channel: "model", text: texts.join("") };
  if (role !== "user") return { kind: "other-context" };
  const typed = texts.filter((text) => !isInjected(text));
  if (typed.length === 0 && texts.length === content.length) return { kind: "injected", text: texts.join("") };
  return { kind: "prompt", channel: "model", text: typed.join(""), time };
}

function fromOutput({ call_id, output: body }: z.infer<typeof output>): RolloutRecord {
  const text = typeof body === "string" ? body : Array.isArray(body) ? textsOf(body).join("\n") : body.content;
  return { kind: "output", callId: call_id, text };
}

/** Reads a response item. Codex skips one of a known type that has the wrong shape, so that is damage. */
export function readModelItem(item: unknown, time: number | null): RolloutRecord {
  const read = <Item>(schema: z.ZodType<Item>, convert: (parsed: Item) => RolloutRecord): RolloutRecord => {
    const { data } = schema.safeParse(item);
    return data ? convert(data) : LOST_CONTEXT;
  };
  const { type } = fieldsOf(item);
  switch (type) {
    case "message":
      return read(message, (parsed) => fromMessage(parsed, time));
    case "reasoning":
      return read(reasoning, ({ summary }) => ({
        kind: "reasoning",
        channel: "model",
        text: textsOf(summary).join("\n\n"),
      }));
    case "function_call":
      return read(functionCall, (call) => ({
        kind: "call",
        callId: call.call_id,
        name: call.name,
        input: call.arguments,
      }));
    case "custom_tool_call":
      return read(customCall, (call) => ({ kind: "call", callId: call.call_id, name: call.name, input: call.input }));
    case "local_shell_call":
    case "web_search_call":
      return read(builtInCall, (call) => ({
        kind: "call",
        callId: call.call_id ?? null,
        name: type,
        input: JSON.stringify(call.action ?? {}),
      }));
    case "function_call_output":
    case "custom_tool_call_output":
      return read(output, fromOutput);
    default:
      return typeof type === "string" ? { kind: "other-context" } : LOST_CONTEXT;
  }
}
