// Claude Code, opencode and the Agents SDK start a session on purpose at each call, so one rollout is one conversation.
import type { Adopter } from "../host.ts";

export const hostless: Adopter = {
  name: "codex",
  adopt: ({ id, firstWords, cwd, model, times }) => ({
    sourceId: id,
    title: firstWords,
    cwd: cwd ?? "",
    model,
    createdAt: times[0] ?? null,
    updatedAt: times.at(-1) ?? null,
  }),
};
