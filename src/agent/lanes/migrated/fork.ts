// A fork of a migrated session is held to the same rules, with choices of its own from then on.
import { AGENT_METHODS } from "@agentclientprotocol/sdk/unstable";
import { omit } from "es-toolkit";
import { readMigratedPrecedent } from "../../../operations/read-precedent.ts";
import type { Fields } from "../../../rpc/message.ts";
import type { Precedent } from "../../../shared/permissions/turn-permissions.ts";
import { addFork, type Choices, type ForkRecord, putChoices } from "../../../store/threads-and-choices.ts";
import { type Pickers, withCurrentMode } from "../../pickers.ts";
import type { EffectiveSettings } from "../../session/effective-settings.ts";
import { routeToFork } from "../../session/route.ts";
import { buildOpenParams } from "../../upstream-session/session.ts";
import { holdMode, mustHoldMode, withHeldMode, withoutMode } from "../held-mode.ts";
import type { MigratedCall } from "../lane.ts";
import { checkOpenParams, computeEffectiveSettings, readOwnerChoices, resolveInitialChoices } from "../settings.ts";
import { resolveTurnModel } from "./migrated-model.ts";
import { buildOpenRequest } from "./migrated-turn.ts";
import { prepareSavedPolicy, startKeeperIfNeeded } from "./saved-policy.ts";

/** Returns the choices with which a fork runs as its parent would with `parentChoices`. */
function inheritForkChoices({ thread }: MigratedCall, precedent: Precedent, parentChoices: Choices): Choices {
  const { unsaved, shown } = thread.state;
  const { mode } = computeEffectiveSettings(precedent, parentChoices, unsaved ?? shown);
  // An inherited mode is not stored as a choice, because that would count as consent.
  const isOwnMode = mode === computeEffectiveSettings(precedent, parentChoices, undefined).mode;
  const isInherited = parentChoices.mode === undefined && isOwnMode;
  return {
    ...omit(parentChoices, ["title"]),
    ...(!isInherited && { mode, mode_folder: precedent.workspace.cwd }),
    model: resolveTurnModel({ choices: parentChoices, precedent }),
  };
}

/**
 * Decides a fork's settings. A fork starts with what its parent shows, unless its own params choose a mode. `stored`
 * are the choices to store, which lack a mode that is only held.
 */
async function decideForkSettings(routed: MigratedCall): Promise<{ settings: EffectiveSettings; stored: Choices }> {
  const { services, route, call } = routed;
  const precedent = await readMigratedPrecedent(services, route, call.params);
  const parentChoices = await readOwnerChoices(routed);
  const own = await resolveInitialChoices(routed, precedent);
  const choices = { ...inheritForkChoices(routed, precedent, withHeldMode(routed, parentChoices)), ...own };
  const choicesWithoutHold = inheritForkChoices(routed, precedent, parentChoices);
  const isHeld = mustHoldMode(choices, precedent, choicesWithoutHold);
  const stored = isHeld ? { ...choicesWithoutHold, ...withoutMode(own) } : choices;
  return { settings: computeEffectiveSettings(precedent, choices, undefined), stored };
}

/** Stores a fork. If that fails the fork is closed, so that the client never gets it without its permissions. */
async function storeFork(
  { services, route }: MigratedCall,
  forkId: string,
  { precedent, choices }: Pick<EffectiveSettings, "precedent" | "choices">,
): Promise<ForkRecord> {
  const { workspace, lastPolicies } = precedent;
  const record: ForkRecord = { cwd: workspace.cwd, standing: workspace.standing, lastPolicies };
  try {
    await services.store.write((sql) => {
      addFork(sql, forkId, route.nativeId, record);
      putChoices(sql, forkId, choices);
    });
    return record;
  } catch (error) {
    await services.upstream.request(AGENT_METHODS.session_close, { sessionId: forkId }).catch(() => {});
    throw error;
  }
}

export async function forkMigratedSession(routed: MigratedCall): Promise<Fields> {
  const { services, route, call } = routed;
  checkOpenParams(call);
  const { settings, stored } = await decideForkSettings(routed);
  const openRequest = buildOpenRequest(routed, call.params, settings);
  await prepareSavedPolicy(services, route.nativeId, openRequest);
  const request = { method: call.method, params: buildOpenParams(openRequest) };
  const result = await services.upstream.requestOnBehalf(request, { sessionId: route.nativeId });

  const forkId = String(result.sessionId);
  const { precedent, mode, choices } = settings;
  const own = routeToFork(forkId, await storeFork(routed, forkId, { precedent, choices: stored }));
  const thread = services.threads.get(forkId);
  // A cursor says where to fork, and means nothing to a later resume.
  const params = omit(call.params, ["cursorId"]);
  thread.apply({ type: "opened", params, route: own, precedent, mode });
  if (stored !== choices) holdMode({ ...routed, thread, route: own }, choices, stored);
  await services.upstreamSessions.get(forkId).adopt({ ...openRequest, thread }, result);
  await startKeeperIfNeeded(services, forkId, openRequest);
  return withCurrentMode(result as Pickers, mode);
}
