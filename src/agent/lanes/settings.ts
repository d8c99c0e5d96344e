// Decides a thread's settings, for the legacy and the migrated lane alike, and stores what the user chooses.
import * as z from "zod";
import { refusal } from "../../protocol/refusal.ts";
import { ErrorCode, messageOf, RpcError } from "../../rpc/errors.ts";
import { lineOf } from "../../rpc/message.ts";
import { parseParams } from "../../rpc/params.ts";
import { findWorkspace } from "../../shared/find-workspace.ts";
import { type Folders, isBuiltInMode } from "../../shared/permissions/modes.ts";
import { type Precedent, turnPermissions } from "../../shared/permissions/turn-permissions.ts";
import { type Choices, choicesOf, choose, decisionsIn } from "../../store/routes.ts";
import type { Statements } from "../../store/sqlite.ts";
import type { Call } from "../call.ts";
import { pickerUpdates } from "../messages.ts";
import { targetOf } from "../session/route.ts";
import { isAt } from "../session/state.ts";
import type { Settings } from "../session/thread-settings.ts";
import { askPickers } from "./ask-pickers.ts";
import { requestedChoices } from "./choices.ts";
import { holdMode, mustBeHeld, withHeldMode, withoutMode } from "./held-mode.ts";
import type { GovernedVisit } from "./lane.ts";
import { type Pickers, withMode } from "./pickers.ts";
import { announceTitle } from "./title.ts";

/** Settings that were just decided. With `mustBeAnnounced`, the client has to be told them before a turn runs. */
export type Settled = Settings & { mustBeAnnounced: boolean };

const openParams = z.object({
  mcpServers: z.array(z.unknown()).nullish(),
  configOptions: z
    .array(z.object({ configId: z.string() }))
    .refine(
      (options) => new Set(options.map(({ configId }) => configId)).size === options.length,
      "an option is given twice",
    )
    .nullish(),
});

export function permissionsFrom(precedent: Precedent, choices: Choices, shown: string | undefined): Settings {
  return { ...turnPermissions(precedent, decisionsIn(choices), shown), precedent, choices };
}

export function storedChoices({ services, route }: GovernedVisit): Promise<Choices> {
  return services.store.read((sql) => choicesOf(sql, route.ownerId));
}

async function threadChoices(routed: GovernedVisit): Promise<Choices> {
  return withHeldMode(routed, await storedChoices(routed));
}

/** Returns the settings that opening the thread would show, for a call that must not open anything. */
export async function unopenedSettings(routed: GovernedVisit, precedent: Precedent): Promise<Settings> {
  return permissionsFrom(precedent, await threadChoices(routed), routed.thread.state.unsaved);
}

export async function storeChoices({ services, route, signal }: GovernedVisit, choices: Choices): Promise<void> {
  await services.store.write((sql) => choose(sql, route.ownerId, choices), signal);
}

async function isOffered({ services }: GovernedVisit, mode: string, folders: Folders): Promise<boolean> {
  if (isBuiltInMode(mode)) return true;
  const { modes } = await askPickers(services.upstream, folders);
  return modes.availableModes.some(({ id }) => id === mode);
}

/**
 * Holds or stores a requested mode. Returns false if codex-acp offers no such mode. If this throws, the mode stays
 * unsaved, which holds turns back.
 */
async function takeMode(routed: GovernedVisit, mode: string, precedent: Precedent): Promise<boolean> {
  const { workspace } = precedent;
  if (!(await isOffered(routed, mode, workspace))) {
    routed.thread.apply({ type: "requestRefused", mode });
    return false;
  }
  const choice = { mode, mode_folder: workspace.cwd };
  const stored = await storedChoices(routed);
  if (mustBeHeld(choice, precedent, stored)) {
    holdMode(routed, choice, stored);
    return true;
  }
  await storeChoices(routed, choice);
  routed.thread.apply({ type: "modeChosen", mode });
  return true;
}

export async function chooseMode(routed: GovernedVisit, mode: string, precedent: Precedent): Promise<void> {
  if (await takeMode(routed, mode, precedent)) return;
  throw new RpcError(ErrorCode.invalidParams, `Invalid params: no mode has the id ${JSON.stringify(mode)}.`);
}

/**
 * Checks the params of a load, resume or fork. They are kept and sent again later, so params that are invalid, or that
 * cannot be written as one line, are refused now.
 */
export function checkOpenParams({ params }: Call): void {
  parseParams(openParams, params);
  lineOf(params);
}

/**
 * Returns the choices in the params of a load, resume or fork. As in codex-acp, a mode that is not offered is passed
 * over.
 */
export async function initialChoices(routed: GovernedVisit, { workspace }: Precedent): Promise<Choices> {
  const { mode, ...others } = requestedChoices(routed.call);
  // A mode that cannot be checked is kept. If it does not exist, codex-acp refuses it when a turn starts.
  const isUsable = mode !== undefined && (await isOffered(routed, mode, workspace).catch(() => true));
  return isUsable ? { ...others, mode, mode_folder: workspace.cwd } : others;
}

/**
 * Decides the settings of a thread that is being opened, and stores the choices in its params. The mode that the thread
 * showed before does not limit them. Only a mode that is still unsaved does.
 */
export async function openingSettings(routed: GovernedVisit, precedent: Precedent): Promise<Settings> {
  const { services, thread, route } = routed;
  thread.apply({ type: "holdEnded" });
  const asked = await initialChoices(routed, precedent);
  const before = await storedChoices(routed);
  const isHeld = mustBeHeld(asked, precedent, before);
  if (isHeld) holdMode(routed, asked, before);
  const initial: Choices = isHeld ? withoutMode(asked) : asked;
  const { mode } = initial;
  if (mode) thread.apply({ type: "modeRequested", mode });
  const store = (sql: Statements): true => {
    choose(sql, route.ownerId, initial);
    return true;
  };
  const isStored = Object.keys(initial).length > 0 && (await services.store.tryWrite(store));
  if (mode && isStored) thread.apply({ type: "modeChosen", mode });
  const choices = { ...before, ...asked };
  return permissionsFrom(precedent, choices, thread.state.unsaved);
}

export function noteOpened({ thread, route, call }: GovernedVisit, { precedent, mode }: Settings): void {
  thread.apply({ type: "opened", params: call.params, route, precedent, mode });
}

/** Returns the precedent that the thread got when it came to this route, if it is still on that route. */
export function knownPrecedent({ thread: { state }, route }: GovernedVisit): Precedent | undefined {
  return isAt(state, route) ? state.precedent : undefined;
}

async function storeUnsaved(routed: GovernedVisit, precedent: Precedent): Promise<boolean> {
  const { unsaved } = routed.thread.state;
  if (unsaved === undefined) return false;
  try {
    return await takeMode(routed, unsaved, precedent);
  } catch (error) {
    routed.signal.throwIfAborted();
    const cause = messageOf(error);
    throw refusal("mode_not_applied", `Nothing was sent, because the mode you chose cannot be kept. ${cause}`, {
      cause,
    });
  }
}

/** Moves the thread to its route, and decides its settings as of now. */
export async function settle(routed: GovernedVisit, precedent: Precedent): Promise<Settled> {
  const { services, thread, route } = routed;
  const hasMoved = !isAt(thread.state, route);
  if (hasMoved) await services.upstreamSessions.release(thread, targetOf(route));
  if (hasMoved && thread.state.lane !== "closed") await announceTitle(routed);
  thread.apply({ type: "entered", route, precedent });
  const wasUnsaved = await storeUnsaved(routed, precedent);
  const settings = permissionsFrom(precedent, await threadChoices(routed), thread.state.shown);
  return { ...settings, mustBeAnnounced: hasMoved || wasUnsaved || settings.mode !== thread.state.shown };
}

/** Sends the client its pickers, with the mode of these settings, and returns them for an answer to repeat. */
export function tell({ services, thread }: GovernedVisit, { mode }: Settings, offered: Pickers): Pickers {
  const pickers = withMode(offered, mode);
  thread.apply({ type: "modeShown", mode });
  services.client.send(...pickerUpdates(thread.id, pickers));
  return pickers;
}

export async function requireWorkspace({ precedent: { workspace } }: Settings): Promise<void> {
  if (await findWorkspace(workspace.cwd)) return;
  const message = `The workspace ${workspace.cwd} does not exist. Restore it, or open the conversation from a folder that does.`;
  throw refusal("blocked", message, { blockers: [{ reason: "workspace_missing", message }] });
}
