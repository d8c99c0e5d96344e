import * as z from "zod";
import type { EventTranslator } from "./translator.ts";

const stepStatusSchema = z.enum(["pending", "in_progress", "completed"]).catch("pending");
const planUpdateSchema = z.object({ plan: z.array(z.object({ step: z.string(), status: stepStatusSchema })) });
const tokenCountSchema = z.object({
  info: z.object({
    last_token_usage: z.object({ total_tokens: z.number() }),
    model_context_window: z.number().nullish(),
  }),
});

export const translatePlan: EventTranslator = (event) => {
  const plan = event.type === "plan_update" && planUpdateSchema.safeParse(event).data?.plan;
  if (!plan) return [];
  const entries = plan.map(({ step, status }) => ({ content: step, status, priority: "medium" as const }));
  return [{ sessionUpdate: "plan", entries }];
};

/** Gives nothing if Codex does not know the model's window, because ACP has no way to report usage without it. */
export const translateUsage: EventTranslator = (event) => {
  const info = event.type === "token_count" ? tokenCountSchema.safeParse(event).data?.info : undefined;
  if (!info?.model_context_window) return [];
  return [{ sessionUpdate: "usage_update", used: info.last_token_usage.total_tokens, size: info.model_context_window }];
};
