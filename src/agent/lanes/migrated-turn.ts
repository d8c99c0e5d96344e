// Runs one turn on the migrated lane: decides its permissions, prepares the session, tells the client, and sends it.

import {
  causeOf,
  isHeldElsewhere,
  isModelRefusal,
  isProviderRefusal,
  NEEDS_NEWER_CODEX,
  needsLogin,
  wasNeverLoaded,
} from "../../codex/acp-errors.ts";
import { lookAt } from "../../operations/looks.ts";
import { migratedPrecedent } from "../../operations/precedent.ts";
import { REFUSAL_CODE } from "../../protocol/constants.ts";
import { refusal } from "../../protocol/refusal.ts";
import { untilAborted } from "../../rpc/abort.ts";
import { fromErrorObject, RpcError, toErrorObject } from "../../rpc/errors.ts";
import type { Fields, Response } from "../../rpc/message.ts";
import { isNoWiderThan } from "../../shared/permissions/modes.ts";
import type { Precedent } from "../../shared/permissions/turn-permissions.ts";
import { amendMigration } from "../../store/migrations.ts";
import { RefusedTurn } from "../repair/refused-turn.ts";
import { isHousekeeping, startsTurn, usesThreadPolicy } from "../session/call-kinds.ts";
import { migrationInForce } from "../session/route.ts";
import type { Settings } from "../session/thread-settings.ts";
import { askConsent, awaitsConsent } from "./consent.ts";
import { storeHeldMode } from "./held-mode.ts";
import type { MigratedVisit } from "./lane.ts";
import { markRunning, START_AGAIN } from "./lane.ts";
import { announceLaterTurns, describeWhatIsLacking, joinTurnsOfOriginal } from "./later-turns.ts";
import {
  forgetChosenModel,
  forgetModels,
  isOnModelOfNewerCodex,
  noteModelOfTurn,
  replacedModelNotices,
  requireModel,
  tuningOf,
  tuningToRestore,
} from "./migrated-model.ts";
import { requireFiled } from "./misfiled.ts";
import { MODEL_REFUSED, narrowerThreadNotices, noConsentNotice, permissionNotices, whyAndWayOut } from "./notices.ts";
import type { Opening } from "./open-session.ts";
import { selectIn } from "./pickers.ts";
import { knownPrecedent, requireWorkspace, type Settled, settle, tell } from "./settings.ts";
import { type Interruption, keepTurnsFromSummary, wouldBeSummarised } from "./summary-guard.ts";
import { nameOnce } from "./thread-name.ts";
import { keepGuard, pauseWiderGoal, prepareThread, requireFittingPolicy } from "./thread-policy.ts";

/** A goal or a review runs on the model that is saved, so for those the session is saved with the prompts' model. */
export function openingOf({ thread, call }: MigratedVisit, params: Fields, settings: Settings): Opening {
  const tuning = tuningOf(settings);
  return { thread, params, settings, tuning, saved: usesThreadPolicy(call) ? tuning : tuningToRestore(settings) };
}

/**
 * Returns the thread's precedent. It is read anew unless the session is open for this thread, because another program
 * may have run turns in it meanwhile.
 */
export async function precedentNow(routed: MigratedVisit): Promise<Precedent> {
  const { services, thread, route, signal } = routed;
  const known =
    services.upstreamSessions.get(route.nativeId).open?.thread === thread ? knownPrecedent(routed) : undefined;
  return known ?? untilAborted(migratedPrecedent(services, route, thread.state.params), signal);
}

/** Says that Codex would not open the session on the selected provider. A repair can get past that. */
class ProviderRefusalError extends RpcError {}

async function refuseFailedLoad({ services, route }: MigratedVisit, error: unknown): Promise<RpcError> {
  const cause = causeOf(error);
  const migration = migrationInForce(route);
  if (!migration && isProviderRefusal(error)) {
    const message = `This conversation ran on a provider that is not the selected one. Send /repair to go on in a copy on the selected one.`;
    return refusal("load_failed", message, { cause });
  }
  if (!migration) return refusal("load_failed", `The migrated session cannot be opened: ${cause}`, { cause });
  const inspection = await lookAt(services.catalog, migration.conversationId, "current").catch(() => undefined);
  const blockers = inspection?.conversation.blockers ?? [];
  const message = `The migrated session cannot be opened: ${whyAndWayOut(blockers, cause)}`;
  return refusal("load_failed", message, { cause, ...(blockers.length > 0 && { blockers }) });
}

/** Turns a failure to open the session into the error that the client is given. */
async function refusalToOpen(routed: MigratedVisit, error: unknown): Promise<unknown> {
  const isOwnRefusal = error instanceof RpcError && error.code === REFUSAL_CODE;
  // A request for a login stays as it is, because clients answer that error by logging in.
  if (isOwnRefusal || needsLogin(error)) return error;
  if (isHeldElsewhere(error)) {
    const message =
      "Another program has this conversation open, and only one can write to it. Close it there, then send this again.";
    return refusal("blocked", message, { blockers: [{ reason: "in_use", message }] });
  }
  const failure = await refuseFailedLoad(routed, error);
  return isProviderRefusal(error) ? new ProviderRefusalError(failure.code, failure.message, failure.data) : failure;
}

/**
 * Leaves the session open in the decided mode, and tells the client that mode. If the session cannot be opened, this
 * throws, and never starts a blank one in its place.
 */
export async function ready(routed: MigratedVisit, settings: Settled): Promise<void> {
  const { services, thread, route, call, signal } = routed;
  const session = services.upstreamSessions.get(route.nativeId);
  const openRequest = openingOf(routed, thread.state.params, settings);
  const wasOpen = session.open !== undefined;
  try {
    await requireWorkspace(settings);
    if (!wasOpen) await untilAborted(requireFiled(routed), signal);
    if (!wasOpen) await untilAborted(prepareThread(services, session.id, openRequest), signal);
    else if (session.open?.mode !== settings.mode) await pauseWiderGoal(services, session.id, openRequest);
    if (!wasOpen) await untilAborted(nameOnce(routed), signal);
    if (usesThreadPolicy(call)) await untilAborted(requireFittingPolicy(services, session, openRequest), signal);
    const wasReopened = await untilAborted(session.ensureOpenInMode(openRequest), signal);
    await untilAborted(keepGuard(services, session.id, openRequest), signal);
    const needsPickers = settings.mustBeAnnounced || wasReopened || !wasOpen;
    if (session.open && needsPickers) tell(routed, settings, session.open.pickers);
  } catch (error) {
    signal.throwIfAborted();
    throw await refusalToOpen(routed, error);
  }
}

/**
 * Interrupts a turn whose model would make Codex summarise the session. The session is opened first, so that one which
 * cannot be continued at all is refused for that reason.
 */
async function guardModel(routed: MigratedVisit, settings: Settled): Promise<Interruption | undefined> {
  if (isHousekeeping(routed.call)) return undefined;
  requireModel(routed, settings);
  if (!(await wouldBeSummarised(routed, settings))) return undefined;
  if (!isOnModelOfNewerCodex(settings)) await ready(routed, settings);
  return keepTurnsFromSummary(routed, settings);
}

function noticesBeforeReply(routed: MigratedVisit, settings: Settled, lacking: string | undefined): string[] {
  const { services, thread, route, call } = routed;
  const current = selectIn(services.upstreamSessions.get(route.nativeId).open?.pickers ?? {}, "model")?.currentValue;
  return [
    ...(settings.mustBeAnnounced || !thread.state.isIntroduced ? permissionNotices(settings) : []),
    ...(thread.state.isIntroduced ? [] : narrowerThreadNotices(settings)),
    ...(lacking ? [lacking] : []),
    ...(isHousekeeping(call) ? [] : replacedModelNotices(settings, current)),
  ];
}

async function explainRefusedModel(routed: MigratedVisit, settings: Settings, report: string): Promise<void> {
  await forgetModels(routed, settings);
  // Where Codex is too old, `from-upstream.ts` has already put the bridge's advice in the report's place.
  if (!report.includes(NEEDS_NEWER_CODEX)) routed.services.client.noticeAfterText(routed.thread.id, MODEL_REFUSED);
}

/** Acts on codex-acp's answer to a prompt, and returns or throws what the client is to get. */
async function concludePrompt(routed: MigratedVisit, settings: Settings, answer: Response): Promise<unknown> {
  const { services, route, call } = routed;
  const session = services.upstreamSessions.get(route.nativeId);
  const migration = migrationInForce(route);
  const { result, error } = answer;
  const report = services.failures.take(session.id, answer);
  const failed = error && fromErrorObject(error);
  if (failed && wasNeverLoaded(failed)) {
    await session.close();
    throw await refusalToOpen(routed, failed);
  }
  await session.otherWriters.noteFileEnd();
  // The store notes that the session has new turns, so that their loss can be reported if its file ever goes.
  if (migration && !migration.wasContinued)
    await services.store.tryWrite((sql) => amendMigration(sql, migration.conversationId, { wasContinued: true }));
  const refused = RefusedTurn.of(report, answer);
  if (refused) return refused;
  if (isModelRefusal(report)) await explainRefusedModel(routed, settings, report);
  if (failed) throw failed;
  if (!isHousekeeping(call)) await forgetChosenModel(routed, settings);
  if (migration) await announceLaterTurns(routed, migration);
  return result;
}

async function sendPrompt(routed: MigratedVisit): Promise<unknown> {
  const { services, thread, route, call, slot } = routed;
  const { client, upstream } = services;
  const session = services.upstreamSessions.get(route.nativeId);
  const migration = migrationInForce(route);
  if (migration && (await joinTurnsOfOriginal(routed, migration))) return START_AGAIN;
  await untilAborted(session.requireSoleWriter(), routed.signal);
  const settings = await settle(routed, await precedentNow(routed));
  if (awaitsConsent(settings)) return askConsent(routed, settings);
  const interruption = await guardModel(routed, settings);
  if (interruption) return interruption;
  const isFirst = migration && !thread.state.isIntroduced;
  const lacking = isFirst ? await describeWhatIsLacking(routed, migration, settings.precedent) : undefined;
  await ready(routed, settings);

  // Nothing is awaited from here until the prompt is sent, so nothing can come between the mode and the prompt.
  for (const text of noticesBeforeReply(routed, settings, lacking)) client.notice(thread.id, text);
  thread.apply({ type: "introduced" });
  const answered = upstream.intercept(call, session.id);
  markRunning(services, thread);
  session.expectTurn(slot.release);
  if (!isHousekeeping(call)) {
    noteModelOfTurn(routed, settings);
    await storeHeldMode(routed);
  }

  return concludePrompt(routed, settings, await answered);
}

export async function prompt(routed: MigratedVisit): Promise<unknown> {
  try {
    return await sendPrompt(routed);
  } catch (error) {
    if (error instanceof ProviderRefusalError) return RefusedTurn.forOtherProvider(toErrorObject(error));
    throw error;
  }
}

/**
 * Passes a call to the running turn. That turn keeps the mode that it began with, so it is given no more work if its
 * mode is wider than the thread's is now.
 */
function joinTurn(routed: MigratedVisit, settings: Settled): Promise<unknown> {
  const { services, route, call, slot } = routed;
  const mode = services.upstreamSessions.get(route.nativeId).open?.mode;
  const canJoin = mode !== undefined && isNoWiderThan(mode, settings.mode) && !usesThreadPolicy(call);
  if (startsTurn(call) && !canJoin) {
    throw refusal("busy", "This cannot be added to the running turn. Let it finish, or cancel it, and try again.");
  }
  const answered = services.upstream.relay(call, route.nativeId);
  slot.release();
  return answered;
}

export async function steer(routed: MigratedVisit): Promise<unknown> {
  const { services, thread, route, call } = routed;
  const mayStartTurn = startsTurn(call);
  const isJoining = thread.state.turn.phase === "running";
  if (!isJoining && mayStartTurn)
    await untilAborted(services.upstreamSessions.get(route.nativeId).requireSoleWriter(), routed.signal);
  const settings = await settle(routed, await precedentNow(routed));
  if (isJoining) return joinTurn(routed, settings);
  if (awaitsConsent(settings) && mayStartTurn) {
    if ((await askConsent(routed, settings)) === START_AGAIN) return START_AGAIN;
    throw refusal("mode_not_applied", noConsentNotice(settings));
  }
  const interruption = mayStartTurn ? await guardModel(routed, settings) : undefined;
  if (interruption === START_AGAIN) return START_AGAIN;
  if (interruption)
    throw refusal("turn_failed", "Nothing was sent, because Codex would first summarise the earlier turns.");
  await ready(routed, settings);
  const answered = services.upstream.relay(call, route.nativeId);
  if (mayStartTurn) {
    markRunning(services, thread);
    noteModelOfTurn(routed, settings);
  }
  services.upstreamSessions.get(route.nativeId).expectTurn(routed.slot.release);
  if (mayStartTurn) await storeHeldMode(routed);
  return answered;
}
