// A fork of a migrated session is held to the same rules, with choices of its own from then on.
import { AGENT_METHODS } from "@agentclientprotocol/sdk/unstable";
import { omit } from "es-toolkit";
import { migratedPrecedent } from "../../operations/precedent.ts";
import type { Fields } from "../../rpc/message.ts";
import type { Precedent } from "../../shared/permissions/turn-permissions.ts";
import { addFork, type Choices, choose, type Fork } from "../../store/routes.ts";
import { forkRoute } from "../session/route.ts";
import type { Settings } from "../session/thread-settings.ts";
import { holdMode, mustBeHeld, withHeldMode, withoutMode } from "./held-mode.ts";
import type { MigratedVisit } from "./lane.ts";
import { modelOf } from "./migrated-model.ts";
import { openingOf } from "./migrated-turn.ts";
import { openParams } from "./open-session.ts";
import { type Pickers, withMode } from "./pickers.ts";
import { checkOpenParams, initialChoices, permissionsFrom, storedChoices } from "./settings.ts";
import { keepGuard, prepareThread } from "./thread-policy.ts";

/** Returns the choices with which a fork runs as its parent would with `parentChoices`. */
function inheritedChoices({ thread }: MigratedVisit, precedent: Precedent, parentChoices: Choices): Choices {
  const { unsaved, shown } = thread.state;
  const { mode, lostDenials } = permissionsFrom(precedent, parentChoices, unsaved ?? shown);
  // An inherited mode is not stored as a choice, because that would count as consent.
  const awaitsConsent = unsaved === undefined && lostDenials.length > 0;
  const isOwnMode = mode === permissionsFrom(precedent, parentChoices, undefined).mode;
  const isInherited = parentChoices.mode === undefined && (isOwnMode || awaitsConsent);
  return {
    ...omit(parentChoices, ["title"]),
    ...(!isInherited && { mode, mode_folder: precedent.workspace.cwd }),
    model: modelOf({ choices: parentChoices, precedent }),
  };
}

/**
 * Decides a fork's settings. A fork starts with what its parent shows, unless its own params choose a mode. `stored`
 * are the choices to store, which lack a mode that is only held.
 */
async function forkSettings(routed: MigratedVisit): Promise<{ settings: Settings; stored: Choices }> {
  const { services, route, call } = routed;
  const precedent = await migratedPrecedent(services, route, call.params);
  const parentChoices = await storedChoices(routed);
  const own = await initialChoices(routed, precedent);
  const choices = { ...inheritedChoices(routed, precedent, withHeldMode(routed, parentChoices)), ...own };
  const choicesWithoutHold = inheritedChoices(routed, precedent, parentChoices);
  const isHeld = mustBeHeld(choices, precedent, choicesWithoutHold);
  const stored = isHeld ? { ...choicesWithoutHold, ...withoutMode(own) } : choices;
  return { settings: permissionsFrom(precedent, choices, undefined), stored };
}

/** Stores a fork. If that fails the fork is closed, so that the client never gets it without its permissions. */
async function storeFork(
  { services, route }: MigratedVisit,
  forkId: string,
  { precedent, choices }: Pick<Settings, "precedent" | "choices">,
): Promise<Fork> {
  const { workspace, lastPolicies } = precedent;
  const record: Fork = { cwd: workspace.cwd, standing: workspace.standing, lastPolicies };
  try {
    await services.store.write((sql) => {
      addFork(sql, forkId, route.nativeId, record);
      choose(sql, forkId, choices);
    });
    return record;
  } catch (error) {
    await services.upstream.request(AGENT_METHODS.session_close, { sessionId: forkId }).catch(() => {});
    throw error;
  }
}

export async function fork(routed: MigratedVisit): Promise<Fields> {
  const { services, route, call } = routed;
  checkOpenParams(call);
  const { settings, stored } = await forkSettings(routed);
  const openRequest = openingOf(routed, call.params, settings);
  await prepareThread(services, route.nativeId, openRequest);
  const request = { method: call.method, params: openParams(openRequest) };
  const result = await services.upstream.requestOnBehalf(request, { sessionId: route.nativeId });

  const forkId = String(result.sessionId);
  const { precedent, mode, choices } = settings;
  const own = forkRoute(forkId, await storeFork(routed, forkId, { precedent, choices: stored }));
  const thread = services.threads.get(forkId);
  // A cursor says where to fork, and means nothing to a later resume.
  const params = omit(call.params, ["cursorId"]);
  thread.apply({ type: "opened", params, route: own, precedent, mode });
  if (stored !== choices) holdMode({ ...routed, thread, route: own }, choices, stored);
  await services.upstreamSessions.get(forkId).adopt({ ...openRequest, thread }, result);
  await keepGuard(services, forkId, openRequest);
  return withMode(result as Pickers, mode);
}
