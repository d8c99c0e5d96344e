import type { Precedent, TurnPermissions } from "../../shared/permissions/turn-permissions.ts";
import type { Choices } from "../../store/threads-and-choices.ts";

/**
 * The permissions that a thread's next turn runs with, and the precedent and the choices that they were decided from.
 */
export type EffectiveSettings = TurnPermissions & { precedent: Precedent; choices: Choices };

/** A model and its reasoning effort. The keys are the ids of codex-acp's options. */
export type ModelTuning = { model: string | undefined; reasoning_effort: string | undefined };
