import type { Precedent, TurnPermissions } from "../../shared/permissions/turn-permissions.ts";
import type { Choices } from "../../store/routes.ts";

/**
 * The permissions that a thread's next turn runs with, and the precedent and the choices that they were decided from.
 */
export type Settings = TurnPermissions & { precedent: Precedent; choices: Choices };

/** A model and its reasoning effort. The keys are the ids of codex-acp's options. */
export type Tuning = { model: string | undefined; reasoning_effort: string | undefined };
