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

/** Those of a fork that runs as its parent would with `parents`. */
function inheritedChoices({ thread }: MigratedVisit, precedent: Precedent, parents: Choices): Choices {
  const { unsaved, shown } = thread.state;
  const { mode, lostDenials } = permissionsFrom(precedent, parents, unsaved ?? shown);
  // An inherited mode is not stored as a choice, because that would count as consent.
  const awaitsConsent = unsaved === undefined && lostDenials.length > 0;
  const isOwnMode = mode === permissionsFrom(precedent, parents, undefined).mode;
  const isInherited = parents.mode === undefined && (isOwnMode || awaitsConsent);
  return {
    ...omit(parents, ["title"]),
    ...(!isInherited && { mode, mode_folder: precedent.workspace.cwd }),
    model: modelOf({ choices: parents, precedent }),
  };
}

/** It starts with what its parent shows, unless its own params choose a mode. `stored` lacks a mode that is only held. */
async function forkSettings(visit: MigratedVisit): Promise<{ settings: Settings; stored: Choices }> {
  const { services, route, call } = visit;
  const precedent = await migratedPrecedent(services, route, call.params);
  const parents = await storedChoices(visit);
  const own = await initialChoices(visit, precedent);
  const choices = { ...inheritedChoices(visit, precedent, withHeldMode(visit, parents)), ...own };
  const unheld = inheritedChoices(visit, precedent, parents);
  const isHeld = mustBeHeld(choices, precedent, unheld);
  const stored = isHeld ? { ...unheld, ...withoutMode(own) } : choices;
  return { settings: permissionsFrom(precedent, choices, undefined), stored };
}

/** A fork that cannot be stored is closed, so that the client never gets it without its rules. */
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

export async function fork(visit: MigratedVisit): Promise<Fields> {
  const { services, route, call } = visit;
  checkOpenParams(call);
  const { settings, stored } = await forkSettings(visit);
  const opening = openingOf(visit, call.params, settings);
  await prepareThread(services, route.nativeId, opening);
  const request = { method: call.method, params: openParams(opening) };
  const result = await services.upstream.requestFor(request, { sessionId: route.nativeId });

  const forkId = String(result.sessionId);
  const { precedent, mode, choices } = settings;
  const own = forkRoute(forkId, await storeFork(visit, forkId, { precedent, choices: stored }));
  const thread = services.threads.get(forkId);
  // A cursor says where to fork, and means nothing to a later resume.
  const params = omit(call.params, ["cursorId"]);
  thread.apply({ type: "opened", params, route: own, precedent, mode });
  if (stored !== choices) holdMode({ ...visit, thread, route: own }, choices, stored);
  await services.natives.get(forkId).adopt({ ...opening, thread }, result);
  await keepGuard(services, forkId, opening);
  return withMode(result as Pickers, mode);
}
