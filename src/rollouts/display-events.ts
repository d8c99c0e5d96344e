import * as z from "zod";
import { IGNORED, type RolloutRecord } from "./record.ts";

const window = z.number().nullish();
const texts = z.array(z.object({ text: z.string().optional() })).default([]);

const displayEvent = z.discriminatedUnion("type", [
  z.object({ type: z.literal(["user_message", "agent_message"]), message: z.string(), kind: z.string().nullish() }),
  z.object({ type: z.literal("agent_reasoning"), text: z.string() }),
  z.object({
    type: z.literal("item_completed"),
    item: z.object({ type: z.string(), content: texts, summary_text: z.array(z.string()).default([]) }),
  }),
  z.object({ type: z.literal(["task_started", "turn_started"]), model_context_window: window }),
  z.object({ type: z.literal("token_count"), info: z.object({ model_context_window: window }).nullish() }),
  z.object({ type: z.literal(["task_complete", "turn_complete", "turn_aborted"]), error: z.unknown().optional() }),
  z.object({ type: z.literal("thread_rolled_back"), num_turns: z.number().int().nonnegative() }),
]);

function windowOf(tokens: number | null | undefined): RolloutRecord {
  return tokens ? { kind: "window", tokens } : IGNORED;
}

export function readDisplayEvent(payload: unknown, time: number | null): RolloutRecord {
  const event = displayEvent.safeParse(payload).data;
  switch (event?.type) {
    case "user_message":
      // Early versions displayed their injected messages too, under another `kind`.
      return (event.kind ?? "plain") === "plain"
        ? { kind: "prompt", channel: "display", text: event.message, time }
        : IGNORED;
    case "agent_message":
      return { kind: "reply", channel: "display", text: event.message };
    case "agent_reasoning":
      return { kind: "reasoning", channel: "display", text: event.text };
    case "item_completed": {
      const { type, content, summary_text } = event.item;
      const text = content.map((part) => part.text ?? "").join("");
      if (/^user_?message$/i.test(type)) return { kind: "prompt", channel: "display", text, time };
      if (/^agent_?message$/i.test(type)) return { kind: "reply", channel: "display", text };
      return /^reasoning$/i.test(type)
        ? { kind: "reasoning", channel: "display", text: summary_text.join("\n\n") }
        : IGNORED;
    }
    case "task_started":
    case "turn_started":
      return windowOf(event.model_context_window);
    case "token_count":
      return windowOf(event.info?.model_context_window);
    case "task_complete":
    case "turn_complete":
      return { kind: "turn-end", outcome: event.error ? "failed" : "completed" };
    case "turn_aborted":
      return { kind: "turn-end", outcome: "aborted" };
    case "thread_rolled_back":
      return { kind: "rollback", turns: event.num_turns };
    case undefined:
      return IGNORED;
  }
}
