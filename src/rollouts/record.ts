import type { Policy } from "../shared/permissions/policy.ts";

/** A rollout has two channels: `response_item` lines, which the model sees, and events, which clients display. */
export type Channel = "model" | "display";

/** What one line of a rollout means, in any era. */
export type RolloutRecord =
  | { kind: "prompt"; channel: Channel; text: string; time: number | null }
  | { kind: "injected"; text: string }
  | { kind: "reply"; channel: Channel; text: string }
  | { kind: "reasoning"; channel: Channel; text: string }
  | { kind: "call"; callId: string | null; name: string; input: string }
  | { kind: "output"; callId: string; text: string }
  | { kind: "other-context" }
  | { kind: "settings"; model: string | null; policy: Policy | null }
  | { kind: "window"; tokens: number }
  | { kind: "compaction"; keptBytes: number }
  | { kind: "rollback"; turns: number }
  | { kind: "turn-end"; outcome: "completed" | "aborted" | "failed" }
  | { kind: "ignored" }
  | { kind: "damaged"; cost: "none" | "context" | "unknown" };

export const IGNORED: RolloutRecord = { kind: "ignored" };
export const LOST_CONTEXT: RolloutRecord = { kind: "damaged", cost: "context" };
