// Decides a thread's settings, for the legacy and the migrated lane alike, and stores what the user chooses.
import * as z from "zod";
import { refusal } from "../../protocol/refusal.ts";
import { ErrorCode, messageOf, RpcError } from "../../rpc/errors.ts";
import { toJsonLine } from "../../rpc/message.ts";
import { parseParams } from "../../rpc/params.ts";
import { findWorkspace } from "../../shared/find-workspace.ts";
import { isBuiltInMode, type TurnFolders } from "../../shared/permissions/modes.ts";
import { type Precedent, turnPermissions } from "../../shared/permissions/turn-permissions.ts";
import type { Statements } from "../../store/sqlite.ts";
import { type Choices, putChoices, readStoredChoices, toUserDecisions } from "../../store/threads-and-choices.ts";
import type { Call } from "../call.ts";
import { pickerUpdates } from "../messages.ts";
import { type Pickers, withCurrentMode } from "../pickers.ts";
import type { EffectiveSettings } from "../session/effective-settings.ts";
import { claimTargetOf } from "../session/route.ts";
import { isOnRoute } from "../session/state.ts";
import { askPickers } from "./ask-pickers.ts";
import { holdMode, mustHoldMode, withHeldMode, withoutMode } from "./held-mode.ts";
import type { GovernedCall } from "./lane.ts";
import { requestedChoices } from "./requested-options.ts";
import { announceTitle } from "./title.ts";

/** Settings that were just decided. With `mustBeAnnounced`, the client has to be told them before a turn runs. */
export type DecidedSettings = EffectiveSettings & { mustBeAnnounced: boolean };

const openParamsSchema = z.object({
  mcpServers: z.array(z.unknown()).nullish(),
  configOptions: z
    .array(z.object({ configId: z.string() }))
    .refine(
      (options) => new Set(options.map(({ configId }) => configId)).size === options.length,
      "an option is given twice",
    )
    .nullish(),
});

export function computeEffectiveSettings(
  precedent: Precedent,
  choices: Choices,
  shown: string | undefined,
): EffectiveSettings {
  return { ...turnPermissions(precedent, toUserDecisions(choices), shown), precedent, choices };
}

export function readOwnerChoices({ services, route }: GovernedCall): Promise<Choices> {
  return services.store.read((sql) => readStoredChoices(sql, route.ownerId));
}

async function readThreadChoices(routed: GovernedCall): Promise<Choices> {
  return withHeldMode(routed, await readOwnerChoices(routed));
}

/** Returns the settings that opening the thread would show, for a call that must not open anything. */
export async function previewThreadSettings(routed: GovernedCall, precedent: Precedent): Promise<EffectiveSettings> {
  return computeEffectiveSettings(precedent, await readThreadChoices(routed), routed.thread.state.unsaved);
}

export async function storeOwnerChoices({ services, route, signal }: GovernedCall, choices: Choices): Promise<void> {
  await services.store.write((sql) => putChoices(sql, route.ownerId, choices), signal);
}

async function isModeOffered({ services }: GovernedCall, mode: string, folders: TurnFolders): Promise<boolean> {
  if (isBuiltInMode(mode)) return true;
  const { modes } = await askPickers(services.upstream, folders);
  return modes.availableModes.some(({ id }) => id === mode);
}

/**
 * Holds or stores a requested mode. Returns false if codex-acp offers no such mode. If this throws, the mode stays
 * unsaved, which holds turns back.
 */
async function acceptMode(routed: GovernedCall, mode: string, precedent: Precedent): Promise<boolean> {
  const { workspace } = precedent;
  if (!(await isModeOffered(routed, mode, workspace))) {
    routed.thread.apply({ type: "requestRefused", mode });
    return false;
  }
  const choice = { mode, mode_folder: workspace.cwd };
  const stored = await readOwnerChoices(routed);
  if (mustHoldMode(choice, precedent, stored)) {
    holdMode(routed, choice, stored);
    return true;
  }
  await storeOwnerChoices(routed, choice);
  routed.thread.apply({ type: "modeChosen", mode });
  return true;
}

export async function chooseThreadMode(routed: GovernedCall, mode: string, precedent: Precedent): Promise<void> {
  if (await acceptMode(routed, mode, precedent)) return;
  throw new RpcError(ErrorCode.invalidParams, `Invalid params: no mode has the id ${JSON.stringify(mode)}.`);
}

/**
 * Checks the params of a load, resume or fork. They are kept and sent again later, so params that are invalid, or that
 * cannot be written as one line, are refused now.
 */
export function checkOpenParams({ params }: Call): void {
  parseParams(openParamsSchema, params);
  toJsonLine(params);
}

/**
 * Returns the choices in the params of a load, resume or fork. As in codex-acp, a mode that is not offered is passed
 * over.
 */
export async function resolveInitialChoices(routed: GovernedCall, { workspace }: Precedent): Promise<Choices> {
  const { mode, ...others } = requestedChoices(routed.call);
  // A mode that cannot be checked is kept. If it does not exist, codex-acp refuses it when a turn starts.
  const isUsable = mode !== undefined && (await isModeOffered(routed, mode, workspace).catch(() => true));
  return isUsable ? { ...others, mode, mode_folder: workspace.cwd } : others;
}

/**
 * Decides the settings of a thread that is being opened, and stores the choices in its params. The mode that the thread
 * showed before does not limit them. Only a mode that is still unsaved does.
 */
export async function decideSettingsOnOpen(routed: GovernedCall, precedent: Precedent): Promise<EffectiveSettings> {
  const { services, thread, route } = routed;
  thread.apply({ type: "holdEnded" });
  const asked = await resolveInitialChoices(routed, precedent);
  const before = await readOwnerChoices(routed);
  const isHeld = mustHoldMode(asked, precedent, before);
  if (isHeld) holdMode(routed, asked, before);
  const initial: Choices = isHeld ? withoutMode(asked) : asked;
  const { mode } = initial;
  if (mode) thread.apply({ type: "modeRequested", mode });
  const store = (sql: Statements): true => {
    putChoices(sql, route.ownerId, initial);
    return true;
  };
  const isStored = Object.keys(initial).length > 0 && (await services.store.tryWrite(store));
  if (mode && isStored) thread.apply({ type: "modeChosen", mode });
  const choices = { ...before, ...asked };
  return computeEffectiveSettings(precedent, choices, thread.state.unsaved);
}

export function noteOpened({ thread, route, call }: GovernedCall, { precedent, mode }: EffectiveSettings): void {
  thread.apply({ type: "opened", params: call.params, route, precedent, mode });
}

/** Returns the precedent that the thread got when it came to this route, if it is still on that route. */
export function knownPrecedent({ thread: { state }, route }: GovernedCall): Precedent | undefined {
  return isOnRoute(state, route) ? state.precedent : undefined;
}

async function acceptUnsavedMode(routed: GovernedCall, precedent: Precedent): Promise<boolean> {
  const { unsaved } = routed.thread.state;
  if (unsaved === undefined) return false;
  try {
    return await acceptMode(routed, unsaved, precedent);
  } catch (error) {
    routed.signal.throwIfAborted();
    const cause = messageOf(error);
    throw refusal("mode_not_applied", `Nothing was sent, because the mode you chose cannot be kept. ${cause}`, {
      cause,
    });
  }
}

/** Moves the thread to its route, and decides its settings as of now. */
export async function decideSettings(routed: GovernedCall, precedent: Precedent): Promise<DecidedSettings> {
  const { services, thread, route } = routed;
  const hasMoved = !isOnRoute(thread.state, route);
  if (hasMoved) await services.upstreamSessions.release(thread, claimTargetOf(route));
  if (hasMoved && thread.state.lane !== "closed") await announceTitle(routed);
  thread.apply({ type: "entered", route, precedent });
  const wasUnsaved = await acceptUnsavedMode(routed, precedent);
  const settings = computeEffectiveSettings(precedent, await readThreadChoices(routed), thread.state.shown);
  return { ...settings, mustBeAnnounced: hasMoved || wasUnsaved || settings.mode !== thread.state.shown };
}

/** Sends the client its pickers, with the mode of these settings, and returns them for an answer to repeat. */
export function sendPickers(
  { services, thread }: GovernedCall,
  { mode }: EffectiveSettings,
  offered: Pickers,
): Pickers {
  const pickers = withCurrentMode(offered, mode);
  thread.apply({ type: "modeShown", mode });
  services.client.send(...pickerUpdates(thread.id, pickers));
  return pickers;
}

export async function requireWorkspace({ precedent: { workspace } }: EffectiveSettings): Promise<void> {
  if (await findWorkspace(workspace.cwd)) return;
  const message = `The workspace ${workspace.cwd} does not exist. Restore it, or open the conversation from a folder that does.`;
  throw refusal("blocked", message, { blockers: [{ reason: "workspace_missing", message }] });
}
