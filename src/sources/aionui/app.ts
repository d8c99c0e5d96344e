// AionUi knows three plain modes. A conversation is added only if one of them allows no more than it has in the bridge.
import { existsSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { ADDED_CHAT_TICK } from "../../shared/added-chat-tick.ts";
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
import type { AppModeQuery, HostApp, ModeInApp } from "../app.ts";
import { AIONUI_DATABASES } from "./stores.ts";

/**
 * Whether a conversation is read-only just because it runs in a stand-in. It could write before, so an AionUi that
 * forgets the mode would do no more than let it write to an empty folder.
 */
function isOnlyWaitingForFolder({ precedent, isChosen }: AppModeQuery): boolean {
  if (!isStandIn(precedent.workspace.cwd) || isChosen) return false;
  const inRealFolder: Precedent = { ...precedent, workspace: { ...precedent.workspace, standing: "named" } };
  return turnPermissions(inRealFolder, { choice: undefined, hasConsented: false }, undefined).mode !== READ_ONLY;
}

function findModeObstacle(mode: BuiltInMode, query: AppModeQuery): string | undefined {
  const { permissions, precedent, isChosen, sandbox, limits } = query;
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
  return isOnlyWaitingForFolder(query) ? undefined : limits.modes[mode];
}

function keepModeInAionUi(query: AppModeQuery): ModeInApp {
  const { mode } = query.permissions;
  if (!isBuiltInMode(mode)) {
    return { obstacle: "it has no permission profiles. Add --mode with one of Codex's plain modes" };
  }
  const obstacle = findModeObstacle(mode, query);
  if (obstacle) return { obstacle };
  if (mode === AUTO_REVIEW) return { mode: WORKSPACE_WRITE, whyNarrower: "AionUi has no reviewer, and asks you" };
  return { mode };
}

/**
 * The 1.x database is live only while there is no 2.x one beside it. AionUi 2 goes on opening the old file, but never
 * shows what is in it.
 */
function isLiveDatabase(store: string): boolean {
  const [older, newer] = AIONUI_DATABASES;
  return basename(store) === newer || (basename(store) === older && !existsSync(join(dirname(store), newer)));
}

/**
 * A chat counts as deleted if no store holds it, or if the 1.x database does and the live one does not. A chat that is
 * only in the file store, or in a database that AionUi set aside as broken, was never deleted.
 */
function isDeletedInAionUi(storesWithChat: string[], liveStore: string): boolean {
  if (storesWithChat.includes(liveStore)) return false;
  return storesWithChat.length === 0 || storesWithChat.includes(join(dirname(liveStore), AIONUI_DATABASES[0]));
}

export const aionUiApp: HostApp = {
  name: "aionui",
  title: "AionUi",
  listsSessions: false,
  keep: keepModeInAionUi,
  // AionUi's old adapters can read neither a compressed rollout nor one that continues an earlier file.
  canOpen: ({ isOnePlainFile }, { limits }) => isOnePlainFile || !limits.oldCodex,
  nextStep: () =>
    `open AionUi, and go on in the chat whose title begins with ${ADDED_CHAT_TICK}. The old one beside it cannot answer, and may be deleted`,
  destination: async () => (await import("./destination/destination.ts")).destination,
  liveStores: (stores) => stores.filter(isLiveDatabase),
  isDeleted: isDeletedInAionUi,
};
