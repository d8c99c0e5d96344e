// What a conversation will have and how it will run once it is migrated, as data for the terminal and the editor.

import { pick } from "es-toolkit";
import type { Into } from "../protocol/schemas.ts";
import { READ_ONLY } from "../shared/permissions/modes.ts";
import { isStandIn } from "../shared/stand-in.ts";
import { findReplacedModel } from "./apps/models.ts";
import type { AppStep } from "./apps/steps.ts";
import type { ContextOutcome } from "./outcome.ts";
import type { DraftPlan } from "./refusals.ts";
import { withSettingsOfRunningCodex } from "./running-codex.ts";
import type { Situation } from "./situation.ts";

export type ReadOnlyCause =
  | "stand_in"
  | "wide_default"
  | "narrowed_in_app"
  | "lost_denial"
  | "asked_every_command"
  | "was_read_only"
  | "unknown_policy"
  | "was_narrower"
  | "chosen";

export type Prospect = ContextOutcome & {
  cwd: string;
  /** The mode in the app that was named, or else the conversation's own. */
  mode: string;
  whyReadOnly: ReadOnlyCause | undefined;
  /** The model that replaces the conversation's own, if that is not offered any more. */
  newModel: string | undefined;
  /** The apps' stores that would be written to. */
  stores: { app: Into; store: string }[];
};

function findReadOnlyCause({ workspace, settings }: Situation, { permissions, named }: DraftPlan): ReadOnlyCause {
  const { mode, restriction, precedent, lostDenials } = permissions;
  if (isStandIn(workspace.path)) return "stand_in";
  if (mode !== READ_ONLY) {
    return named?.app.listsSessions && settings.sandbox?.hasWideDefault ? "wide_default" : "narrowed_in_app";
  }
  if (lostDenials.length > 0) return "lost_denial";
  if (precedent.lastPolicies.some(({ approval }) => approval === "every-command")) return "asked_every_command";
  if (precedent.lastPolicies.some(({ writable }) => writable.length === 0)) return "was_read_only";
  if (!restriction) return "chosen";
  return restriction.kind === "unknown-policy" ? "unknown_policy" : "was_narrower";
}

export function buildProspect(situation: Situation, draft: DraftPlan & { appSteps?: AppStep[] }): Prospect {
  const { workspace } = situation;
  const { session, permissions, named } = draft;
  const mode = named && !named.profile ? named.mode : permissions.mode;
  const store = named?.presence.store;
  const written = draft.appSteps ?? (named && store ? [{ app: named.app.name, store }] : []);
  return {
    stores: written.map((step) => pick(step, ["app", "store"])),
    turns: session.turns,
    losses: session.losses,
    cwd: workspace.path,
    mode,
    whyReadOnly: mode === READ_ONLY ? findReadOnlyCause(situation, draft) : undefined,
    newModel: findReplacedModel(withSettingsOfRunningCodex(situation, { into: named?.app.name }), session)?.gets,
  };
}
