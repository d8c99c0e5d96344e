import * as z from "zod";
import { fieldsOf } from "../rpc/message.ts";
import { isInjected } from "./injected-text.ts";
import { LOST_CONTEXT_RECORD, type RolloutRecord } from "./record.ts";

/** Types of content that other APIs have and Codex's messages do not, so Codex cannot read a message with one. */
const FOREIGN_PARTS = new Set(["text", "refusal"]);

/** Codex's JSON reader refuses half of a surrogate pair. */
const wellFormedTextSchema = z.string().refine((text) => text.isWellFormed());
const contentPartSchema = z
  .object({ type: z.string(), text: wellFormedTextSchema.optional() })
  .refine(({ type, text }) => text !== undefined || !type.endsWith("_text"));
const contentPartsSchema = z.array(contentPartSchema);
const messageItemSchema = z.object({
  role: z.string(),
  content: contentPartsSchema.refine((content) => !content.some(({ type }) => FOREIGN_PARTS.has(type))),
});
const reasoningItemSchema = z.object({ summary: contentPartsSchema });
const functionCallSchema = z.object({ call_id: z.string(), name: z.string(), arguments: z.string() });
const customCallSchema = z.object({ call_id: z.string(), name: z.string(), input: z.string() });
const builtInCallSchema = z.object({ call_id: z.string().nullish(), action: z.unknown().optional() });
const outputItemSchema = z.object({
  call_id: z.string().nullish(),
  output: z.union([wellFormedTextSchema, contentPartsSchema]),
});

function listPartTexts(content: z.infer<typeof contentPartsSchema>): string[] {
  return content.flatMap(({ text }) => text ?? []);
}

function messageToRecord({ role, content }: z.infer<typeof messageItemSchema>, time: number | null): RolloutRecord {
  const texts = listPartTexts(content);
  if (role === "assistant") return { kind: "reply", channel: "model", text: texts.join("") };
  if (role !== "user") return { kind: "other-context" };
  const typed = texts.filter((text) => !isInjected(text));
  const isAllInjected = typed.length === 0 && texts.length === content.length;
  if (isAllInjected) return { kind: "injected", text: texts.join("") };
  return { kind: "prompt", channel: "model", text: typed.join(""), time };
}

function outputToRecord({ call_id, output: body }: z.infer<typeof outputItemSchema>): RolloutRecord {
  // A tool can also report by itself, with no call.
  if (typeof call_id !== "string") return { kind: "other-context" };
  return { kind: "output", callId: call_id, text: typeof body === "string" ? body : listPartTexts(body).join("\n") };
}

function classifyModelItem(item: unknown, time: number | null): RolloutRecord {
  const read = <Item>(schema: z.ZodType<Item>, convert: (parsed: Item) => RolloutRecord): RolloutRecord => {
    const { data } = schema.safeParse(item);
    return data ? convert(data) : LOST_CONTEXT_RECORD;
  };
  const { type } = fieldsOf(item);
  switch (type) {
    case "message":
      return read(messageItemSchema, (parsed) => messageToRecord(parsed, time));
    case "reasoning":
      return read(reasoningItemSchema, ({ summary }) => ({
        kind: "reasoning",
        channel: "model",
        text: listPartTexts(summary).join("\n\n"),
      }));
    case "function_call":
      return read(functionCallSchema, (call) => ({
        kind: "call",
        callId: call.call_id,
        name: call.name,
        input: call.arguments,
      }));
    case "custom_tool_call":
      return read(customCallSchema, (call) => ({
        kind: "call",
        callId: call.call_id,
        name: call.name,
        input: call.input,
      }));
    case "local_shell_call":
    case "web_search_call":
      return read(builtInCallSchema, (call) => ({
        kind: "call",
        callId: call.call_id ?? null,
        name: type,
        input: JSON.stringify(call.action ?? {}),
      }));
    case "function_call_output":
    case "custom_tool_call_output":
      return read(outputItemSchema, outputToRecord);
    default:
      return typeof type === "string" ? { kind: "other-context" } : LOST_CONTEXT_RECORD;
  }
}

/** Parses a response item. Codex skips an item of a known type that has the wrong shape, so that counts as damage. */
export function parseModelItem(item: unknown, time: number | null): RolloutRecord {
  const record = classifyModelItem(item, time);
  return record.kind === "damaged" ? record : Object.assign(record, { item: fieldsOf(item) });
}
