// What a conversation's chat has to be in each app, and whether a copy gives it that.

import { isCompressed } from "../../rollouts/rollout-files.ts";
import { compHashOf, doCompHashesDiffer, isModelOffered } from "../../shared/model-offer.ts";
import {
  AUTO_REVIEW,
  type BuiltInMode,
  FULL_ACCESS,
  isNoWiderThan,
  READ_ONLY,
} from "../../shared/permissions/modes.ts";
import { isSamePlace } from "../../shared/permissions/policy.ts";
import { isStandIn } from "../../shared/stand-in.ts";
import type { App } from "../../sources/app.ts";
import type { ChainLink } from "../chain.ts";
import type { PlannedPermissions } from "../permissions.ts";
import type { AppPresence, MigrationOptions, Situation } from "../situation.ts";
import { appNamed } from "./apps.ts";

/** Codex's own list shows only the sessions whose header has one of these as its `source`. */
const LISTED_SOURCES = ["cli", "vscode"];

/**
 * How a conversation is to run in one app. `whyNarrower` says why `mode` allows less than the conversation's own. With
 * an `obstacle`, the app cannot keep the conversation's mode, and `mode` is read-only.
 */
export type AppTarget = {
  app: App;
  presence: AppPresence;
  mode: BuiltInMode;
  profile?: string;
  whyNarrower?: string;
  obstacle?: string;
};

export function isListedCopy({ header }: ChainLink): boolean {
  return header.isStitch && LISTED_SOURCES.includes(header.source ?? "");
}

/**
 * Decides the conversation's mode in one app. No other code asks whether an app can keep a mode. A chat that already
 * has a narrower mode there keeps it until the user chooses one with `--mode`.
 */
export function planAppTarget(
  presence: AppPresence,
  { settings: { sandbox }, workspace, choices }: Situation,
  permissions: PlannedPermissions,
  options: MigrationOptions,
): AppTarget {
  const app = appNamed(presence.app);
  const { precedent, isChosen } = permissions;
  const keeping = sandbox
    ? app.keep({ permissions, precedent, isChosen, sandbox, limits: presence.limits })
    : { obstacle: "Codex cannot be asked for its settings. codex-bridge doctor says why" };
  if ("obstacle" in keeping) return { app, presence, mode: READ_ONLY, ...keeping };
  const [chat] = presence.chats;
  // A chat that leaves a stand-in was read-only just for want of a folder, so its mode sets no limit.
  const leavesStandIn = workspace.beganInStandIn && isStandIn(chat?.cwd) && !isStandIn(workspace.path);
  const presentMode = leavesStandIn ? undefined : chat?.mode;
  const limit = presentMode ?? choices[`picked_mode_in_${app.name}`];
  if (options.mode || !limit || isNoWiderThan(keeping.mode, limit)) return { app, presence, ...keeping };
  const cause = presentMode ? "it already is" : "its earlier chat there was";
  return { app, presence, mode: limit, whyNarrower: `${cause}. Add --mode ${permissions.mode} to allow more` };
}

/**
 * Whether every target app can open an existing session as it is. Only a copy can qualify, since only a copy can be
 * saved with a model that is offered and a folder that exists.
 */
export function suitsTargets(
  session: ChainLink,
  targets: AppTarget[],
  { settings, workspace }: Situation,
  permissions: PlannedPermissions,
  options: MigrationOptions,
): boolean {
  if (targets.length === 0) return true;
  const { header, saved, file } = session;
  const { sandbox } = settings;
  const savedPolicy = saved?.policy;
  if (!header.isStitch || !savedPolicy || !sandbox || !isModelOffered(settings, saved.model)) return false;
  if (doCompHashesDiffer(session.compHash, compHashOf(settings, saved.model))) return false;
  const isInWorkspace = [workspace.path, workspace.realPath].some(
    (path) => path && isSamePlace(path, savedPolicy.cwd ?? ""),
  );
  const hasWrongReviewer = savedPolicy.approval === "reviewer" && !isNoWiderThan(AUTO_REVIEW, permissions.mode);
  if (!isInWorkspace || hasWrongReviewer) return false;

  const copy = {
    isListed: isListedCopy(session),
    isOnePlainFile: !isCompressed(file.path) && !header.base,
    savedPolicy,
  };
  const demands = {
    isExact: Boolean(options.mode),
    allowsAll: permissions.mode === FULL_ACCESS,
    asksEveryCommand: permissions.needsConsent,
    sandbox,
  };
  return targets.every(({ app, mode, profile, presence: { limits } }) =>
    app.canOpen(copy, { ...demands, mode, profile, limits }),
  );
}
