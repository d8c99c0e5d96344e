// Runs one turn on the migrated lane: decides its permissions, prepares the session, tells the client, and sends it.

import {
  describeAcpError,
  isHeldElsewhereError,
  isLoginError,
  isModelRefusal,
  isNeverLoadedError,
  isProviderRefusal,
  NEEDS_NEWER_CODEX,
} from "../../../codex/acp-errors.ts";
import { lookAtConversation } from "../../../operations/look-at-catalog.ts";
import { readMigratedPrecedent } from "../../../operations/read-precedent.ts";
import { REFUSAL_CODE } from "../../../protocol/constants.ts";
import { refusal } from "../../../protocol/refusal.ts";
import { untilAborted } from "../../../rpc/abort.ts";
import { fromErrorObject, RpcError, toErrorObject } from "../../../rpc/errors.ts";
import type { Fields, RpcResponse } from "../../../rpc/message.ts";
import { isNoWiderThan } from "../../../shared/permissions/modes.ts";
import type { Precedent } from "../../../shared/permissions/turn-permissions.ts";
import { amendMigration } from "../../../store/migrations.ts";
import { findSelectOption } from "../../pickers.ts";
import { RefusedTurn } from "../../repair/refused-turn.ts";
import { isHousekeepingCommand, startsTurn, usesSavedPolicy } from "../../session/call-kinds.ts";
import type { EffectiveSettings } from "../../session/effective-settings.ts";
import { activeMigrationOf } from "../../session/route.ts";
import type { OpenRequest } from "../../upstream-session/session.ts";
import { askConsent, awaitsConsent } from "../consent.ts";
import { storeHeldMode } from "../held-mode.ts";
import type { MigratedCall } from "../lane.ts";
import { markTurnRunning, START_AGAIN } from "../lane.ts";
import {
  describeLoadFailure,
  MODEL_REFUSED,
  narrowerThreadNotices,
  noConsentNotice,
  permissionNotices,
} from "../notices.ts";
import { type DecidedSettings, decideSettings, knownPrecedent, requireWorkspace, sendPickers } from "../settings.ts";
import { requireIndexedPath } from "./indexed-path.ts";
import { announceLaterTurns, describeMissingContext, joinTurnsOfOriginal } from "./later-turns.ts";
import {
  forgetChosenModel,
  forgetOfferedModels,
  isOnModelOfNewerCodex,
  noteModelOfTurn,
  replacedModelNotices,
  requireModel,
  resolveTuning,
  tuningToRestore,
} from "./migrated-model.ts";
import { checkGoalAgainstMode, prepareSavedPolicy, requireFittingPolicy, startKeeperIfNeeded } from "./saved-policy.ts";
import { nameSessionOnce } from "./session-name.ts";
import { keepTurnsFromSummary, type TurnInterruption, wouldBeSummarised } from "./summary-guard.ts";

/** A goal or a review runs on the model that is saved, so for those the session is saved with the prompts' model. */
export function buildOpenRequest(
  { thread, call }: MigratedCall,
  params: Fields,
  settings: EffectiveSettings,
): OpenRequest {
  const tuning = resolveTuning(settings);
  return { thread, params, settings, tuning, saved: usesSavedPolicy(call) ? tuning : tuningToRestore(settings) };
}

/**
 * Returns the thread's precedent. It is read anew unless the session is open for this thread, because another program
 * may have run turns in it meanwhile.
 */
export async function ensureMigratedPrecedent(routed: MigratedCall): Promise<Precedent> {
  const { services, thread, route, signal } = routed;
  const known =
    services.upstreamSessions.get(route.nativeId).open?.thread === thread ? knownPrecedent(routed) : undefined;
  return known ?? untilAborted(readMigratedPrecedent(services, route, thread.state.params), signal);
}

/** Says that Codex would not open the session on the selected provider. A repair can get past that. */
class ProviderRefusalError extends RpcError {}

async function buildLoadRefusal({ services, route }: MigratedCall, error: unknown): Promise<RpcError> {
  const cause = describeAcpError(error);
  const migration = activeMigrationOf(route);
  if (!migration && isProviderRefusal(error)) {
    const message = `This conversation ran on a provider that is not the selected one. Send /repair to go on in a copy on the selected one.`;
    return refusal("load_failed", message, { cause });
  }
  if (!migration) return refusal("load_failed", `The migrated session cannot be opened: ${cause}`, { cause });
  const inspection = await lookAtConversation(services.catalog, migration.conversationId, "current").catch(
    () => undefined,
  );
  const blockers = inspection?.conversation.blockers ?? [];
  const message = `The migrated session cannot be opened: ${describeLoadFailure(blockers, cause)}`;
  return refusal("load_failed", message, { cause, ...(blockers.length > 0 && { blockers }) });
}

/** Turns a failure to open the session into the error that the client is given. */
async function explainOpenFailure(routed: MigratedCall, error: unknown): Promise<unknown> {
  const isOwnRefusal = error instanceof RpcError && error.code === REFUSAL_CODE;
  // A request for a login stays as it is, because clients answer that error by logging in.
  if (isOwnRefusal || isLoginError(error)) return error;
  if (isHeldElsewhereError(error)) {
    const message =
      "Another program has this conversation open, and only one can write to it. Close it there, then send this again.";
    return refusal("blocked", message, { blockers: [{ reason: "in_use", message }] });
  }
  const failure = await buildLoadRefusal(routed, error);
  return isProviderRefusal(error) ? new ProviderRefusalError(failure.code, failure.message, failure.data) : failure;
}

/**
 * Leaves the session open in the decided mode, and tells the client that mode. If the session cannot be opened, this
 * throws, and never starts a blank one in its place.
 */
export async function prepareMigratedSession(routed: MigratedCall, settings: DecidedSettings): Promise<void> {
  const { services, thread, route, call, signal } = routed;
  const session = services.upstreamSessions.get(route.nativeId);
  const openRequest = buildOpenRequest(routed, thread.state.params, settings);
  const wasOpen = session.open !== undefined;
  try {
    await requireWorkspace(settings);
    if (!wasOpen) await untilAborted(requireIndexedPath(routed), signal);
    if (!wasOpen) await untilAborted(prepareSavedPolicy(services, session.id, openRequest), signal);
    else if (session.open?.mode !== settings.mode) await checkGoalAgainstMode(services, session.id, openRequest);
    if (!wasOpen) await untilAborted(nameSessionOnce(routed), signal);
    if (usesSavedPolicy(call)) await untilAborted(requireFittingPolicy(services, session, openRequest), signal);
    const wasReopened = await untilAborted(session.ensureOpenInMode(openRequest), signal);
    await untilAborted(startKeeperIfNeeded(services, session.id, openRequest), signal);
    const needsPickers = settings.mustBeAnnounced || wasReopened || !wasOpen;
    if (session.open && needsPickers) sendPickers(routed, settings, session.open.pickers);
  } catch (error) {
    signal.throwIfAborted();
    throw await explainOpenFailure(routed, error);
  }
}

/**
 * Interrupts a turn whose model would make Codex summarise the session. The session is opened first, so that one which
 * cannot be continued at all is refused for that reason.
 */
async function guardModelChange(
  routed: MigratedCall,
  settings: DecidedSettings,
): Promise<TurnInterruption | undefined> {
  if (isHousekeepingCommand(routed.call)) return undefined;
  requireModel(routed, settings);
  if (!(await wouldBeSummarised(routed, settings))) return undefined;
  if (!isOnModelOfNewerCodex(settings)) await prepareMigratedSession(routed, settings);
  return keepTurnsFromSummary(routed, settings);
}

function noticesBeforeReply(routed: MigratedCall, settings: DecidedSettings, lacking: string | undefined): string[] {
  const { services, thread, route, call } = routed;
  const current = findSelectOption(
    services.upstreamSessions.get(route.nativeId).open?.pickers ?? {},
    "model",
  )?.currentValue;
  return [
    ...(settings.mustBeAnnounced || !thread.state.isIntroduced ? permissionNotices(settings) : []),
    ...(thread.state.isIntroduced ? [] : narrowerThreadNotices(settings)),
    ...(lacking ? [lacking] : []),
    ...(isHousekeepingCommand(call) ? [] : replacedModelNotices(settings, current)),
  ];
}

async function explainRefusedModel(routed: MigratedCall, settings: EffectiveSettings, report: string): Promise<void> {
  await forgetOfferedModels(routed, settings);
  // Where Codex is too old, `from-upstream.ts` has already put the bridge's advice in the report's place.
  if (!report.includes(NEEDS_NEWER_CODEX)) routed.services.client.noticeAfterText(routed.thread.id, MODEL_REFUSED);
}

/** Acts on codex-acp's answer to a prompt, and returns or throws what the client is to get. */
async function concludePrompt(
  routed: MigratedCall,
  settings: EffectiveSettings,
  answer: RpcResponse,
): Promise<unknown> {
  const { services, route, call } = routed;
  const session = services.upstreamSessions.get(route.nativeId);
  const migration = activeMigrationOf(route);
  const { result, error } = answer;
  const report = services.failures.take(session.id, answer);
  const failed = error && fromErrorObject(error);
  if (failed && isNeverLoadedError(failed)) {
    await session.close();
    throw await explainOpenFailure(routed, failed);
  }
  await session.otherWriters.noteFileEnd();
  // The store notes that the session has new turns, so that their loss can be reported if its file ever goes.
  if (migration && !migration.wasContinued)
    await services.store.tryWrite((sql) => amendMigration(sql, migration.conversationId, { wasContinued: true }));
  const refused = RefusedTurn.of(report, answer);
  if (refused) return refused;
  if (isModelRefusal(report)) await explainRefusedModel(routed, settings, report);
  if (failed) throw failed;
  if (!isHousekeepingCommand(call)) await forgetChosenModel(routed, settings);
  if (migration) await announceLaterTurns(routed, migration);
  return result;
}

async function sendMigratedPrompt(routed: MigratedCall): Promise<unknown> {
  const { services, thread, route, call, slot } = routed;
  const { client, upstream } = services;
  const session = services.upstreamSessions.get(route.nativeId);
  const migration = activeMigrationOf(route);
  if (migration && (await joinTurnsOfOriginal(routed, migration))) return START_AGAIN;
  await untilAborted(session.requireSoleWriter(), routed.signal);
  const settings = await decideSettings(routed, await ensureMigratedPrecedent(routed));
  if (awaitsConsent(settings)) return askConsent(routed, settings);
  const interruption = await guardModelChange(routed, settings);
  if (interruption) return interruption;
  const isFirst = migration && !thread.state.isIntroduced;
  const lacking = isFirst ? await describeMissingContext(routed, migration, settings.precedent) : undefined;
  await prepareMigratedSession(routed, settings);

  // Nothing is awaited from here until the prompt is sent, so nothing can come between the mode and the prompt.
  for (const text of noticesBeforeReply(routed, settings, lacking)) client.notice(thread.id, text);
  thread.apply({ type: "introduced" });
  const answered = upstream.intercept(call, session.id);
  markTurnRunning(services, thread);
  session.expectTurn(slot.release);
  if (!isHousekeepingCommand(call)) {
    noteModelOfTurn(routed, settings);
    await storeHeldMode(routed);
  }

  return concludePrompt(routed, settings, await answered);
}

export async function prompt(routed: MigratedCall): Promise<unknown> {
  try {
    return await sendMigratedPrompt(routed);
  } catch (error) {
    if (error instanceof ProviderRefusalError) return RefusedTurn.forOtherProvider(toErrorObject(error));
    throw error;
  }
}

/**
 * Passes a call to the running turn. That turn keeps the mode that it began with, so it is given no more work if its
 * mode is wider than the thread's is now.
 */
function joinRunningTurn(routed: MigratedCall, settings: DecidedSettings): Promise<unknown> {
  const { services, route, call, slot } = routed;
  const mode = services.upstreamSessions.get(route.nativeId).open?.mode;
  const canJoin = mode !== undefined && isNoWiderThan(mode, settings.mode) && !usesSavedPolicy(call);
  if (startsTurn(call) && !canJoin) {
    throw refusal("busy", "This cannot be added to the running turn. Let it finish, or cancel it, and try again.");
  }
  const answered = services.upstream.relay(call, route.nativeId);
  slot.release();
  return answered;
}

export async function steer(routed: MigratedCall): Promise<unknown> {
  const { services, thread, route, call } = routed;
  const mayStartTurn = startsTurn(call);
  const isJoining = thread.state.turn.phase === "running";
  if (!isJoining && mayStartTurn)
    await untilAborted(services.upstreamSessions.get(route.nativeId).requireSoleWriter(), routed.signal);
  const settings = await decideSettings(routed, await ensureMigratedPrecedent(routed));
  if (isJoining) return joinRunningTurn(routed, settings);
  if (awaitsConsent(settings) && mayStartTurn) {
    if ((await askConsent(routed, settings)) === START_AGAIN) return START_AGAIN;
    throw refusal("mode_not_applied", noConsentNotice(settings));
  }
  const interruption = mayStartTurn ? await guardModelChange(routed, settings) : undefined;
  if (interruption === START_AGAIN) return START_AGAIN;
  if (interruption)
    throw refusal("turn_failed", "Nothing was sent, because Codex would first summarise the earlier turns.");
  await prepareMigratedSession(routed, settings);
  const answered = services.upstream.relay(call, route.nativeId);
  if (mayStartTurn) {
    markTurnRunning(services, thread);
    noteModelOfTurn(routed, settings);
  }
  services.upstreamSessions.get(route.nativeId).expectTurn(routed.slot.release);
  if (mayStartTurn) await storeHeldMode(routed);
  return answered;
}
