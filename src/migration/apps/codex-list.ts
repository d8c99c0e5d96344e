// Codex's own list of sessions, as an app to migrate into. Codex's apps know nothing of modes: they keep a session
// read-only if it is saved so, restore who is asked for approval, and otherwise give it their configured default. A
// copy is not saved with the profile `:workspace`, because that would drop the user's denials.

import { describeLostDenials } from "../../shared/permissions/lost-limits.ts";
import {
  AUTO_REVIEW,
  FULL_ACCESS,
  isDefaultWiderThan,
  profileOfMode,
  READ_ONLY,
  WORKSPACE_WRITE,
} from "../../shared/permissions/modes.ts";
import { findGuardingProfile } from "../../shared/permissions/turn-permissions.ts";
import type { App, AppModeQuery, CopyDemands, CopyTraits, ModeInApp } from "../../sources/app.ts";

export const MOVE_DENIALS =
  "CODEX_CONFIG takes part in denying files, and Codex's own apps do not read it. Move those settings to config.toml";

/** Decides in which mode Codex's own apps would run the conversation, or why they must not run it. */
function decideModeInCodex({ permissions, precedent, sandbox }: AppModeQuery): ModeInApp {
  const { mode } = permissions;
  if (sandbox.deniesThroughOverrides && mode !== FULL_ACCESS) return { obstacle: MOVE_DENIALS };
  const obstacle = describeLostDenials(permissions);
  if (obstacle) return { obstacle };
  if (mode === READ_ONLY) return { mode };
  const profile = findGuardingProfile(precedent);
  if (profile && profile === profileOfMode(mode)) return { mode: READ_ONLY, profile };
  if (isDefaultWiderThan(mode, sandbox.hasWideDefault)) {
    const whyNarrower = `Codex's configuration could allow it more than ${mode}. codex-bridge resume brings its own mode`;
    return { mode: READ_ONLY, whyNarrower };
  }
  if (mode === FULL_ACCESS && sandbox.hasWideDefault) return { mode };
  const whyNarrower =
    mode === AUTO_REVIEW ? "Codex asks you, and not a reviewer" : "Codex gives it the configured sandbox";
  return mode === WORKSPACE_WRITE ? { mode } : { mode: WORKSPACE_WRITE, whyNarrower };
}

/** Whether Codex's own apps list an existing copy, and would resume it with permissions that meet the demands. */
function canCodexOpenCopy(
  { isListed, savedPolicy }: CopyTraits,
  { mode, profile: guarding, isExact, allowsAll, asksEveryCommand, sandbox }: CopyDemands,
): boolean {
  const { approval, writable, hasNetwork, profile } = savedPolicy;
  const asksAsItShould = asksEveryCommand ? approval === "every-command" : !(isExact && approval === "every-command");
  if (!isListed || !asksAsItShould) return false;
  if (guarding) return profile === guarding;
  if (writable.length === 0 && !hasNetwork) return mode === READ_ONLY || !isExact;
  if (mode === READ_ONLY) return false;
  // A policy with no profile gives way to Codex's default, which `decideModeInCodex` has found to be narrow enough.
  const getsDefault = profile === null ? writable.length > 0 : profile === sandbox.defaultProfile;
  return allowsAll || getsDefault || (profile === ":workspace" && sandbox.denials.length === 0);
}

export const codexList: App = {
  name: "codex",
  title: "Codex",
  listsSessions: true,
  keep: decideModeInCodex,
  canOpen: canCodexOpenCopy,
  nextStep: (id) => `codex-bridge resume ${id}, or choose it in Codex's own list with: codex resume --all`,
  destination: async () => (await import("./codex-archive.ts")).destination,
};
