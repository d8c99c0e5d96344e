import * as z from "zod";
import { fieldsOf } from "../rpc/message.ts";
import { isInjected } from "./injected-text.ts";
import { LOST_CONTEXT, type RolloutRecord } from "./record.ts";

/** Types of content that other APIs have and Codex's messages do not, so Codex cannot read a message with one. */
const FOREIGN_PARTS = new Set(["text", "refusal"]);

/** Codex's JSON reader refuses half of a surrogate pair. */
const wholeText = z.string().refine((text) => text.isWellFormed());
const part = z
  .object({ type: z.string(), text: wholeText.optional() })
  .refine(({ type, text }) => text !== undefined || !type.endsWith("_text"));
const parts = z.array(part);
const message = z.object({
  role: z.string(),
  content: parts.refine((content) => !content.some(({ type }) => FOREIGN_PARTS.has(type))),
});
const reasoning = z.object({ summary: parts });
const functionCall = z.object({ call_id: z.string(), name: z.string(), arguments: z.string() });
const customCall = z.object({ call_id: z.string(), name: z.string(), input: z.string() });
const builtInCall = z.object({ call_id: z.string().nullish(), action: z.unknown().optional() });
const output = z.object({ call_id: z.string().nullish(), output: z.union([wholeText, parts]) });

function textsOf(content: z.infer<typeof parts>): string[] {
  return content.flatMap(({ text }) => text ?? []);
}

function fromMessage({ role, content }: z.infer<typeof message>, time: number | null): RolloutRecord {
  const texts = textsOf(content);
  if (role === "assistant") return { kind: "reply", channel: "model", text: texts.join("") };
  if (role !== "user") return { kind: "other-context" };
  const typed = texts.filter((text) => !isInjected(text));
  const isAllInjected = typed.length === 0 && texts.length === content.length;
  if (isAllInjected) return { kind: "injected", text: texts.join("") };
  return { kind: "prompt", channel: "model", text: typed.join(""), time };
}

function fromOutput({ call_id, output: body }: z.infer<typeof output>): RolloutRecord {
  // A tool can also report by itself, with no call.
  if (typeof call_id !== "string") return { kind: "other-context" };
  return { kind: "output", callId: call_id, text: typeof body === "string" ? body : textsOf(body).join("\n") };
}

function meaningOf(item: unknown, time: number | null): RolloutRecord {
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

/** Parses a response item. Codex skips an item of a known type that has the wrong shape, so that counts as damage. */
export function readModelItem(item: unknown, time: number | null): RolloutRecord {
  const record = meaningOf(item, time);
  return record.kind === "damaged" ? record : Object.assign(record, { item: fieldsOf(item) });
}
