// Parses the payload of an `event_msg` line: what clients display, and the events that mark tasks and rollbacks.
import * as z from "zod";
import { isInjected } from "./injected-text.ts";
import { parseRecordedPolicy } from "./parse-policy.ts";
import { IGNORED_RECORD, type RolloutRecord } from "./record.ts";

/**
 * When Codex rewrites a file of 0.98 or earlier as paginated, it makes up a task for each turn, with an id such as
 * "rollout-3". Each of these begins and ends one line too late, after the next prompt. They are therefore ignored, and
 * the file reads as it did before the rewrite.
 */
const MADE_UP_TASK_ID = /^rollout-\d+$/;

const itemTextsSchema = z.array(z.object({ text: z.string().optional() })).catch([]);
const completedItemSchema = z.object({
  type: z.string(),
  content: itemTextsSchema,
  summary_text: z.array(z.string()).default([]),
});
const tokenUsageSchema = z.object({ input_tokens: z.number(), output_tokens: z.number() });

const displayEventSchema = z.discriminatedUnion("type", [
  z.object({ type: z.literal(["user_message", "agent_message"]), message: z.string(), kind: z.string().nullish() }),
  z.object({ type: z.literal("agent_reasoning"), text: z.string() }),
  z.object({ type: z.literal("item_completed"), turn_id: z.unknown().optional(), item: completedItemSchema }),
  z.object({
    type: z.literal(["task_started", "turn_started"]),
    turn_id: z.string(),
    model_context_window: z.number().optional().catch(undefined),
  }),
  z.object({ type: z.literal("token_count"), info: z.object({ last_token_usage: tokenUsageSchema }) }),
  z.object({
    type: z.literal(["task_complete", "turn_complete", "turn_aborted"]),
    turn_id: z.unknown().optional(),
    error: z.object({ message: z.string() }).nullish().catch({ message: "" }),
  }),
  z.object({ type: z.literal("thread_rolled_back"), num_turns: z.number().int().nonnegative() }),
  z.object({ type: z.literal(["entered_review_mode", "exited_review_mode"]) }),
  z.object({
    type: z.literal("thread_settings_applied"),
    thread_settings: z.looseObject({ model_provider_id: z.string().nullish(), model: z.string().nullish() }),
  }),
]);

function parseCompletedItem(item: z.infer<typeof completedItemSchema>, time: number | null): RolloutRecord {
  const text = item.content.map((part) => part.text ?? "").join("");
  switch (item.type.replaceAll("_", "").toLowerCase()) {
    case "usermessage":
      return { kind: "prompt", channel: "display", text, time };
    case "agentmessage":
      return { kind: "reply", channel: "display", text };
    case "reasoning":
      return { kind: "reasoning", channel: "display", text: item.summary_text.join("\n\n") };
    case "enteredreviewmode":
      return { kind: "review-start", time };
    case "exitedreviewmode":
      return { kind: "review-end" };
    default:
      return IGNORED_RECORD;
  }
}

export function parseDisplayEvent(payload: unknown, time: number | null): RolloutRecord {
  const event = displayEventSchema.safeParse(payload).data;
  switch (event?.type) {
    case "user_message": {
      // Early versions also displayed the messages that Codex injected, with a `kind` other than "plain".
      const isTyped = (event.kind ?? "plain") === "plain";
      return isTyped ? { kind: "prompt", channel: "display", text: event.message, time } : IGNORED_RECORD;
    }
    case "agent_message":
      return { kind: "reply", channel: "display", text: event.message };
    case "agent_reasoning":
      return { kind: "reasoning", channel: "display", text: event.text };
    case "item_completed": {
      const record = parseCompletedItem(event.item, time);
      // A rewrite as paginated keeps the injected messages that early versions displayed, but drops their `kind`.
      const wasInjected =
        record.kind === "prompt" && MADE_UP_TASK_ID.test(String(event.turn_id)) && isInjected(record.text);
      return wasInjected ? IGNORED_RECORD : record;
    }
    case "task_started":
    case "turn_started":
      return MADE_UP_TASK_ID.test(event.turn_id)
        ? IGNORED_RECORD
        : { kind: "task-start", window: event.model_context_window };
    case "token_count": {
      // A count with no input is one that Codex made up, after a rollback or an overflow.
      const { input_tokens: input, output_tokens: output } = event.info.last_token_usage;
      return input > 0 ? { kind: "token-count", tokens: input + output } : IGNORED_RECORD;
    }
    case "task_complete":
    case "turn_complete":
      if (MADE_UP_TASK_ID.test(String(event.turn_id))) return IGNORED_RECORD;
      if (event.error) return { kind: "turn-end", outcome: "failed", report: event.error.message };
      return { kind: "turn-end", outcome: "completed" };
    case "turn_aborted":
      return { kind: "turn-end", outcome: "aborted" };
    case "thread_rolled_back":
      return { kind: "rollback", turns: event.num_turns };
    case "entered_review_mode":
      return { kind: "review-start", time };
    case "exited_review_mode":
      return { kind: "review-end" };
    case "thread_settings_applied": {
      const { model_provider_id: provider, model } = event.thread_settings;
      const saved = { model: model ?? null, policy: parseRecordedPolicy(event.thread_settings) };
      return { kind: "thread-settings", provider: provider ?? null, saved };
    }
    case undefined:
      return IGNORED_RECORD;
  }
}
