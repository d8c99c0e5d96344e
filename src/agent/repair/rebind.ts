// Repairs a thread's session, and moves the thread into the copy with the mode, the model and the folder that it had.

import { AGENT_METHODS } from "@agentclientprotocol/sdk/unstable";
import type { MigrationOptions } from "../../migration/situation.ts";
import { conversationToChange } from "../../operations/current-id.ts";
import { lookAt } from "../../operations/looks.ts";
import type { Migration } from "../../protocol/schemas.ts";
import { untilAborted } from "../../rpc/abort.ts";
import { isNoWiderThan } from "../../shared/permissions/modes.ts";
import { isSamePlace } from "../../shared/permissions/policy.ts";
import { updateThread } from "../../store/routes.ts";
import type { CommandArrival } from "../chat/request.ts";
import { optionsInForce } from "../lanes/ask-pickers.ts";
import type { MigratedVisit, Visit } from "../lanes/lane.ts";
import { migratedLane } from "../lanes/migrated.ts";
import { tuningOf } from "../lanes/migrated-model.ts";
import { precedentNow } from "../lanes/migrated-turn.ts";
import { handOver, nativeIdOf } from "../lanes/pass-through.ts";
import { type Pickers, valuesIn } from "../lanes/pickers.ts";
import { chooseMode, permissionsFrom, settle, storeChoices, tell, unopenedSettings } from "../lanes/settings.ts";
import { migrateHere } from "../session/change-route.ts";
import type { ThreadState } from "../session/state.ts";

/** A thread as it is before its repair. `values` are those of its options, under codex-acp's ids. */
type Patient = {
  conversationId: string;
  sessionId: string;
  values: Record<string, string | undefined>;
  options: MigrationOptions;
};

/**
 * Finds the folder that the thread runs in, if that is not its conversation's. A thread runs in the folder that its
 * client gave, unless a migration has fixed the folder.
 */
async function otherFolderOf({ services, thread, route }: Visit, conversationId: string): Promise<string | undefined> {
  const { state } = thread;
  const { cwd } = "route" in state ? state.precedent.workspace : state.params;
  const isSettled = route.lane === "migrated" && route.origin.kind === "migration";
  if (isSettled || typeof cwd !== "string") return undefined;
  const { conversation } = await lookAt(services.catalog, conversationId, "current");
  return isSamePlace(conversation.cwd, cwd) ? undefined : cwd;
}

export async function examineThread(routed: Visit): Promise<Patient> {
  const { services, thread, route, signal } = routed;
  const { state } = thread;
  const sessionId = route.lane === "migrated" ? route.nativeId : nativeIdOf(thread);
  const ownerId = route.lane === "passThrough" ? undefined : route.conversationId;
  const conversationId = ownerId ?? (await untilAborted(conversationToChange(services, sessionId), signal));
  const isOpen = state.lane === "passThrough" || services.upstreamSessions.isOpen(sessionId);
  const live = isOpen ? await optionsInForce(services.upstream, sessionId, state.params) : {};
  const cwd = await untilAborted(otherFolderOf(routed, conversationId), signal);
  const options: MigrationOptions = { repair: true, runsIn: "bridge", model: live.model, cwd };
  return { conversationId, sessionId, values: live, options };
}

/** Sets again the options that the store does not keep, such as the plan mode. A failure stops the prompt. */
async function setOtherOptions(routed: MigratedVisit, wanted: Patient["values"]): Promise<void> {
  const { services, route } = routed;
  const { nativeId: sessionId } = route;
  const pickers = services.upstreamSessions.get(sessionId).open?.pickers;
  if (!pickers) return;
  let changed: Pickers | undefined;
  for (const [configId, current] of Object.entries(valuesIn(pickers))) {
    const value = wanted[configId];
    if (value === undefined || value === current) continue;
    const params = { sessionId, configId, value };
    const { configOptions } = await services.upstream.request(AGENT_METHODS.session_set_config_option, params);
    changed = { ...pickers, configOptions };
  }
  if (changed) tell(routed, await settle(routed, await precedentNow(routed)), changed);
}

/**
 * Makes the mode that the thread shows the repaired conversation's mode. Only an ordinary thread may widen the
 * conversation in this way. Any other thread's mode was decided by the bridge, and another window may have narrowed
 * that since.
 */
async function keepShownMode(routed: MigratedVisit, before: ThreadState): Promise<void> {
  const { shown, unsaved } = routed.thread.state;
  if (shown === undefined || unsaved !== undefined) return;
  const precedent = await precedentNow(routed);
  const { mode, choices } = await unopenedSettings(routed, precedent);
  const wasOrdinary = before.lane === "passThrough";
  const wasPicked = wasOrdinary && before.options.mode !== undefined;
  // A choice counts as consent, which a mode that nobody picked must not give.
  if (!wasPicked && permissionsFrom(precedent, choices, shown).lostDenials.length > 0) return;
  if (mode !== shown && (wasOrdinary || isNoWiderThan(shown, mode))) await chooseMode(routed, shown, precedent);
}

async function restoreOptions(routed: MigratedVisit, { values }: Patient): Promise<void> {
  const { mode: _, model, reasoning_effort, ...others } = values;
  const settings = await settle(routed, await precedentNow(routed));
  const tuning = tuningOf(settings);
  if (model !== undefined && model !== tuning.model) await storeChoices(routed, { model });
  const hasOtherEffort = reasoning_effort !== undefined && reasoning_effort !== tuning.reasoning_effort;
  if (hasOtherEffort) await storeChoices(routed, { reasoning_effort });
  await migratedLane.show(routed);
  await setOtherOptions(routed, others);
}

/**
 * Makes the thread lead to the repaired session. It has to be bound to the conversation if its id does not lead there
 * by itself, as when its session was replaced, or is a link that has gained turns of its own.
 */
async function routeTo(admitted: CommandArrival, { conversationId, sessionId }: Migration): Promise<Visit> {
  const { services, thread, signal } = admitted;
  await handOver(services, thread);
  const routed = await admitted.lookUpRoute();
  if (routed.route.lane === "migrated" && routed.route.nativeId === sessionId) return routed;
  await services.store.write((sql) => updateThread(sql, thread.storedId, { conversationId, hasTurns: true }), signal);
  return admitted.lookUpRoute();
}

/** Repairs the thread's session. If that needs no repair, the migration that is returned names the same session. */
export async function repairThread(
  admitted: CommandArrival,
  threadBefore: Patient,
  given: MigrationOptions,
): Promise<Migration> {
  const { thread } = admitted;
  const before = thread.state;
  // Until the user sets a mode or sends a prompt, an ordinary thread shows only codex-acp's default.
  const isModeMeant = thread.state.shown !== undefined || given.resends;
  const migration = await migrateHere(admitted, threadBefore.conversationId, { ...threadBefore.options, ...given });
  const isUnchanged = migration.sessionId === threadBefore.sessionId && thread.state.lane !== "unrouted" && !given.mode;
  if (isUnchanged || given.dryRun) return migration;
  const { route, ...rest } = await routeTo(admitted, migration);
  if (route.lane !== "migrated") return migration;
  const routed = { ...rest, route };
  if (given.mode) thread.apply({ type: "modeChosen", mode: given.mode });
  else if (isModeMeant) await keepShownMode(routed, before);
  await restoreOptions(routed, threadBefore);
  return migration;
}
