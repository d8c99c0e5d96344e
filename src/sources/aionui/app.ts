// AionUi knows three plain modes. A conversation goes in only if one allows nothing more than it has in the bridge.
import { existsSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { MARK } from "../../shared/added-mark.ts";
import { describeLostDenials } from "../../shared/permissions/lost-limits.ts";
import {
  AUTO_REVIEW,
  type BuiltInMode,
  FULL_ACCESS,
  isBuiltInMode,
  READ_ONLY,
  WORKSPACE_WRITE,
} from "../../shared/permissions/modes.ts";
import { type Precedent, turnPermissions } from "../../shared/permissions/turn-permissions.ts";
import { isStandIn } from "../../shared/stand-in.ts";
import type { HostApp, Keeping, ModeQuestion } from "../app.ts";
import { DATABASES } from "./stores.ts";

/** It could write before, so an AionUi that forgets its mode would only let it write to an empty stand-in. */
function isOnlyWaitingForFolder({ precedent, isChosen }: ModeQuestion): boolean {
  if (!isStandIn(precedent.workspace.cwd) || isChosen) return false;
  const inRealFolder: Precedent = { ...precedent, workspace: { ...precedent.workspace, standing: "named" } };
  return turnPermissions(inRealFolder, { choice: undefined, hasConsented: false }, undefined).mode !== READ_ONLY;
}

function obstacleTo(mode: BuiltInMode, question: ModeQuestion): string | undefined {
  const { permissions, precedent, isChosen, sandbox, limits } = question;
  if (mode === FULL_ACCESS) return undefined;
  const lostDenials = describeLostDenials(permissions);
  if (permissions.needsConsent && !lostDenials) {
    return "it asked before every command. Add --mode read-only to go on with commands that only read running unasked";
  }
  if (sandbox.denials.length > 0) {
    return "Codex's configuration denies some files, and AionUi may run a Codex that does not know how. Use --into codex";
  }
  if (lostDenials) return lostDenials;
  if (mode !== READ_ONLY && sandbox.hidesRoots) {
    return "config.toml has writable_roots that only CODEX_CONFIG takes away, and AionUi does not read that. Remove them there, or add --mode read-only";
  }
  const hadNetwork = precedent.lastPolicies.every(({ hasNetwork }) => hasNetwork);
  if (mode !== READ_ONLY && sandbox.addsNetwork && !hadNetwork && !isChosen) {
    return "Codex's configuration would give it the network there. Add --mode workspace-write to allow that, or --mode read-only";
  }
  return isOnlyWaitingForFolder(question) ? undefined : limits.modes[mode];
}

function keep(question: ModeQuestion): Keeping {
  const { mode } = question.permissions;
  if (!isBuiltInMode(mode))
    return { obstacle: "it has no permission profiles. Add --mode with one of Codex's plain modes" };
  const obstacle = obstacleTo(mode, question);
  if (obstacle) return { obstacle };
  return mode === AUTO_REVIEW
    ? { mode: WORKSPACE_WRITE, whyNarrower: "AionUi has no reviewer, and asks you" }
    : { mode };
}

/** AionUi 2 goes on opening the 1.x file beside its own, and never shows what is in it. */
function isLive(store: string): boolean {
  const [older, newer] = DATABASES;
  return basename(store) === newer || (basename(store) === older && !existsSync(join(dirname(store), newer)));
}

/** A chat that is only in the file store, or in a database that AionUi set aside as broken, was never deleted. */
function isDeleted(holders: string[], liveStore: string): boolean {
  if (holders.includes(liveStore)) return false;
  return holders.length === 0 || holders.includes(join(dirname(liveStore), DATABASES[0]));
}

export const app: HostApp = {
  name: "aionui",
  title: "AionUi",
  listsSessions: false,
  keep,
  // Its old adapters read neither a compressed file nor one that goes on from another.
  canOpen: ({ isOnePlainFile }, { limits }) => isOnePlainFile || !limits.oldCodex,
  nextStep: () =>
    `open AionUi, and go on in the chat whose title begins with ${MARK}. The old one beside it cannot answer, and may be deleted`,
  destination: async () => (await import("./destination/destination.ts")).destination,
  liveStores: (stores) => stores.filter(isLive),
  isDeleted,
};
