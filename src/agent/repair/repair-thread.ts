// Repairs a thread's session, and moves the thread into the copy with the mode, the model and the folder that it had.

import { AGENT_METHODS } from "@agentclientprotocol/sdk/unstable";
import type { MigrationOptions } from "../../migration/situation.ts";
import { findConversationIdToChange } from "../../operations/current-id.ts";
import { lookAtConversation } from "../../operations/look-at-catalog.ts";
import type { Migration } from "../../protocol/schemas.ts";
import { untilAborted } from "../../rpc/abort.ts";
import { isNoWiderThan } from "../../shared/permissions/modes.ts";
import { isSamePlace } from "../../shared/permissions/policy.ts";
import { updateThreadRecord } from "../../store/threads-and-choices.ts";
import type { CommandCall } from "../chat/command-call.ts";
import { askOptionsInForce } from "../lanes/ask-pickers.ts";
import type { MigratedCall, RoutedCall } from "../lanes/lane.ts";
import { migratedLane } from "../lanes/migrated/migrated-lane.ts";
import { resolveTuning } from "../lanes/migrated/migrated-model.ts";
import { ensureMigratedPrecedent } from "../lanes/migrated/migrated-turn.ts";
import { leavePassThrough, ordinaryNativeIdOf } from "../lanes/pass-through.ts";
import {
  chooseThreadMode,
  decideSettings,
  previewThreadSettings,
  sendPickers,
  storeOwnerChoices,
} from "../lanes/settings.ts";
import { collectCurrentValues, type Pickers } from "../pickers.ts";
import { migrateInAgent } from "../session/change-route.ts";

/** A thread as it is before its repair. `values` are those of its options, under codex-acp's ids. */
type ThreadBeforeRepair = {
  conversationId: string;
  sessionId: string;
  values: Record<string, string | undefined>;
  options: MigrationOptions;
};

/**
 * Finds the folder that the thread runs in, if that is not its conversation's. A thread runs in the folder that its
 * client gave, unless a migration has fixed the folder.
 */
async function findOtherThreadFolder(
  { services, thread, route }: RoutedCall,
  conversationId: string,
): Promise<string | undefined> {
  const { state } = thread;
  const { cwd } = "route" in state ? state.precedent.workspace : state.params;
  const isSettled = route.lane === "migrated" && route.origin.kind === "migration";
  if (isSettled || typeof cwd !== "string") return undefined;
  const { conversation } = await lookAtConversation(services.catalog, conversationId, "current");
  return isSamePlace(conversation.cwd, cwd) ? undefined : cwd;
}

export async function examineThread(routed: RoutedCall): Promise<ThreadBeforeRepair> {
  const { services, thread, route, signal } = routed;
  const { state } = thread;
  const sessionId = route.lane === "migrated" ? route.nativeId : ordinaryNativeIdOf(thread);
  const ownerId = route.lane === "passThrough" ? undefined : route.conversationId;
  const conversationId = ownerId ?? (await untilAborted(findConversationIdToChange(services, sessionId), signal));
  const isOpen = state.lane === "passThrough" || services.upstreamSessions.isOpen(sessionId);
  const live = isOpen ? await askOptionsInForce(services.upstream, sessionId, state.params) : {};
  const cwd = await untilAborted(findOtherThreadFolder(routed, conversationId), signal);
  const options: MigrationOptions = { repair: true, runsIn: "bridge", model: live.model, cwd };
  return { conversationId, sessionId, values: live, options };
}

/** Sets again the options that the store does not keep, such as the plan mode. A failure stops the prompt. */
async function setOtherOptions(routed: MigratedCall, wanted: ThreadBeforeRepair["values"]): Promise<void> {
  const { services, route } = routed;
  const { nativeId: sessionId } = route;
  const pickers = services.upstreamSessions.get(sessionId).open?.pickers;
  if (!pickers) return;
  let changed: Pickers | undefined;
  for (const [configId, current] of Object.entries(collectCurrentValues(pickers))) {
    const value = wanted[configId];
    if (value === undefined || value === current) continue;
    const params = { sessionId, configId, value };
    const { configOptions } = await services.upstream.request(AGENT_METHODS.session_set_config_option, params);
    changed = { ...pickers, configOptions };
  }
  if (changed) sendPickers(routed, await decideSettings(routed, await ensureMigratedPrecedent(routed)), changed);
}

/**
 * Makes the mode that the thread shows the repaired conversation's mode. Only an ordinary thread may widen the
 * conversation in this way. Any other thread's mode was decided by the bridge, and another window may have narrowed
 * that since.
 */
async function keepShownMode(routed: MigratedCall, wasOrdinary: boolean): Promise<void> {
  const { shown, unsaved } = routed.thread.state;
  if (shown === undefined || unsaved !== undefined) return;
  const precedent = await ensureMigratedPrecedent(routed);
  const { mode } = await previewThreadSettings(routed, precedent);
  if (mode !== shown && (wasOrdinary || isNoWiderThan(shown, mode))) await chooseThreadMode(routed, shown, precedent);
}

async function restoreOptions(routed: MigratedCall, { values }: ThreadBeforeRepair): Promise<void> {
  const { mode: _, model, reasoning_effort, ...others } = values;
  const settings = await decideSettings(routed, await ensureMigratedPrecedent(routed));
  const tuning = resolveTuning(settings);
  if (model !== undefined && model !== tuning.model) await storeOwnerChoices(routed, { model });
  const hasOtherEffort = reasoning_effort !== undefined && reasoning_effort !== tuning.reasoning_effort;
  if (hasOtherEffort) await storeOwnerChoices(routed, { reasoning_effort });
  await migratedLane.show(routed);
  await setOtherOptions(routed, others);
}

/**
 * Makes the thread lead to the repaired session. It has to be bound to the conversation if its id does not lead there
 * by itself, as when its session was replaced, or is a link that has gained turns of its own.
 */
async function routeThreadToRepair(
  admitted: CommandCall,
  { conversationId, sessionId }: Migration,
): Promise<RoutedCall> {
  const { services, thread, signal } = admitted;
  await leavePassThrough(services, thread);
  const routed = await admitted.lookUpRoute();
  if (routed.route.lane === "migrated" && routed.route.nativeId === sessionId) return routed;
  await services.store.write(
    (sql) => updateThreadRecord(sql, thread.storedId, { conversationId, hasTurns: true }),
    signal,
  );
  return admitted.lookUpRoute();
}

/** Repairs the thread's session. If that needs no repair, the migration that is returned names the same session. */
export async function repairThread(
  admitted: CommandCall,
  threadBefore: ThreadBeforeRepair,
  given: MigrationOptions,
): Promise<Migration> {
  const { thread } = admitted;
  const wasOrdinary = thread.state.lane === "passThrough";
  // Until the user sets a mode or sends a prompt, an ordinary thread shows only codex-acp's default.
  const isModeMeant = thread.state.shown !== undefined || given.resends;
  const migration = await migrateInAgent(admitted, threadBefore.conversationId, { ...threadBefore.options, ...given });
  const isUnchanged = migration.sessionId === threadBefore.sessionId && thread.state.lane !== "unrouted" && !given.mode;
  if (isUnchanged || given.dryRun) return migration;
  const { route, ...rest } = await routeThreadToRepair(admitted, migration);
  if (route.lane !== "migrated") return migration;
  const routed = { ...rest, route };
  if (given.mode) thread.apply({ type: "modeChosen", mode: given.mode });
  else if (isModeMeant) await keepShownMode(routed, wasOrdinary);
  await restoreOptions(routed, threadBefore);
  return migration;
}
