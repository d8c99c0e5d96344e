import type { Fields } from "../rpc/message.ts";
import type { Policy } from "../shared/permissions/policy.ts";

/** A rollout has two channels: `response_item` lines, which the model sees, and events, which clients display. */
export type RolloutChannel = "model" | "display";

/** The settings that Codex restores when an app resumes a thread without naming its own. */
export type SavedSettings = { model: string | null; policy: Policy | null };

/** The settings that a turn ran with. `compHash` is that of its model, in the versions that record one. */
export type TurnSettings = SavedSettings & { compHash: string | null };

type RecordMeaning =
  | { kind: "prompt"; channel: RolloutChannel; text: string; time: number | null }
  /** A user-role message that Codex or the bridge wrote, such as the description of the environment. */
  | { kind: "injected"; text: string }
  | { kind: "reply"; channel: RolloutChannel; text: string }
  | { kind: "reasoning"; channel: RolloutChannel; text: string }
  | { kind: "call"; callId: string | null; name: string; input: string }
  | { kind: "output"; callId: string; text: string }
  /** Any other item that the model is given, such as a developer's message. */
  | { kind: "other-context" }
  | { kind: "settings"; settings: TurnSettings }
  | { kind: "thread-settings"; provider: string | null; saved: SavedSettings }
  /** `tokens` is what the service counted in the last request and its answer. */
  | { kind: "token-count"; tokens: number }
  /** With no `replacement`, Codex rebuilds the history from the prompts and the `summary`. */
  | { kind: "compaction"; summary: string; replacement: Fields[] | null; compHash: string | null }
  | { kind: "rollback"; turns: number }
  | { kind: "task-start"; window?: number }
  | { kind: "review-start"; time: number | null }
  | { kind: "review-end" }
  | { kind: "turn-end"; outcome: "completed" | "aborted" }
  | { kind: "turn-end"; outcome: "failed"; report: string }
  | { kind: "ignored" }
  /** An unreadable line. `cost` says whether the model's context has lost something with it. */
  | { kind: "damaged"; cost: "none" | "context" | "unknown" };

/** What one line of a rollout means, whichever version of Codex wrote it. */
export type RolloutRecord = RecordMeaning & {
  /** The item that the line gives the model. */
  item?: Fields;
  /** How many bytes of a huge line's strings were not decoded, and so are missing from `item`. */
  unreadBytes?: number;
};

export const IGNORED_RECORD: RolloutRecord = { kind: "ignored" };
export const LOST_CONTEXT_RECORD: RolloutRecord = { kind: "damaged", cost: "context" };
