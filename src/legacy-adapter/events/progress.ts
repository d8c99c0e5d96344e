import * as z from "zod";
import type { Translator } from "./translator.ts";

const status = z.enum(["pending", "in_progress", "completed"]).catch("pending");
const planUpdate = z.object({ plan: z.array(z.object({ step: z.string(), status })) });
const tokenCount = z.object({
  info: z.object({
    last_token_usage: z.object({ total_tokens: z.number() }),
    model_context_window: z.number().nullish(),
  }),
});

export const translatePlan: Translator = (event) => {
  const plan = event.type === "plan_update" && planUpdate.safeParse(event).data?.plan;
  if (!plan) return [];
  const entries = plan.map(({ step, status }) => ({ content: step, status, priority: "medium" as const }));
  return [{ sessionUpdate: "plan", entries }];
};

/** Gives nothing if Codex does not know the model's window, because ACP has no way to report usage without it. */
export const translateUsage: Translator = (event) => {
  const info = event.type === "token_count" ? tokenCount.safeParse(event).data?.info : undefined;
  if (!info?.model_context_window) return [];
  return [{ sessionUpdate: "usage_update", used: info.last_token_usage.total_tokens, size: info.model_context_window }];
};
