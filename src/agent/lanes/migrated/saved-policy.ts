// Keeps a session's saved policy within its mode. Goals, reviews and Codex's own apps run with the policy that Codex
// has saved for the session, and setting a mode in codex-acp does not change that.
import { AGENT_METHODS } from "@agentclientprotocol/sdk/unstable";
import { pauseGoal } from "../../../codex/app-server.ts";
import { BRIDGE_PROFILE } from "../../../legacy-adapter/sandbox.ts";
import { needsReadOnlyKeeper } from "../../../operations/read-only-keeper.ts";
import { isPolicyWithinMode, saveModeInCodex } from "../../../operations/saved-policy.ts";
import { refusal } from "../../../protocol/refusal.ts";
import { peekHeader } from "../../../rollouts/read-rollout.ts";
import { readSessionSettings, type SessionSettings } from "../../../rollouts/session-settings.ts";
import { messageOf } from "../../../rpc/errors.ts";
import { modelOnOpening } from "../../../shared/model-offer.ts";
import { READ_ONLY } from "../../../shared/permissions/modes.ts";
import type { LaneServices } from "../../session/lane-services.ts";
import type { OpenRequest, UpstreamSession } from "../../upstream-session/session.ts";
import { GOAL_PAUSED, GOAL_PAUSED_FOR_MODEL } from "../notices.ts";

async function pauseGoalIfWider(
  services: LaneServices,
  nativeId: string,
  saved: SessionSettings,
  openRequest: OpenRequest,
): Promise<void> {
  const { thread, settings } = openRequest;
  if (!saved.hasHadGoal) return;
  // With additional folders, Codex puts its configured sandbox in the place of the saved one.
  const savedPolicy = settings.precedent.workspace.additional.length === 0 ? saved.thread : null;
  if (settings.lostDenials.length === 0 && isPolicyWithinMode(services.places, savedPolicy, settings)) return;
  if (await pauseGoal(services.programs, nativeId)) services.client.notice(thread.id, GOAL_PAUSED);
}

/**
 * Pauses a goal if codex-acp would open the session on another model than its last turn's. The goal's first turn would
 * start before the session has its own model back.
 */
async function pauseGoalIfOnOtherModel(
  services: LaneServices,
  nativeId: string,
  { hasHadGoal }: SessionSettings,
  { thread, settings }: OpenRequest,
): Promise<void> {
  const { models } = settings.precedent;
  if (!hasHadGoal || !models || models.lastTurn === modelOnOpening(models.offer)) return;
  if (await pauseGoal(services.programs, nativeId)) services.client.notice(thread.id, GOAL_PAUSED_FOR_MODEL);
}

/**
 * Pauses a goal that could do more than the mode allows. An active goal starts turns by itself, from the moment that
 * its session is opened.
 */
export async function checkGoalAgainstMode(
  services: LaneServices,
  nativeId: string,
  openRequest: OpenRequest,
): Promise<void> {
  await pauseGoalIfWider(
    services,
    nativeId,
    await readSessionSettings(services.places.codexHome, nativeId),
    openRequest,
  );
}

/**
 * Brings the saved policy within the mode. That is possible only before the session is opened, because codex-acp keeps
 * a session's lock once it has it.
 */
export async function prepareSavedPolicy(
  services: LaneServices,
  nativeId: string,
  openRequest: OpenRequest,
): Promise<void> {
  const saved = await readSessionSettings(services.places.codexHome, nativeId);
  await pauseGoalIfWider(services, nativeId, saved, openRequest);
  await pauseGoalIfOnOtherModel(services, nativeId, saved, openRequest);
  const isLoadable = saved.thread?.profile !== BRIDGE_PROFILE;
  const isFitting = isPolicyWithinMode(services.places, saved.isRestorable ? saved.thread : null, openRequest.settings);
  const { mode, precedent } = openRequest.settings;
  // A session that is saved as read-only would keep a goal from writing. It stays so where it needs a keeper, because
  // Codex's own apps would otherwise give it their default, which is wider than the mode.
  const isNeedlesslyReadOnly =
    !openRequest.thread.state.held &&
    saved.thread?.writable.length === 0 &&
    mode !== READ_ONLY &&
    !needsReadOnlyKeeper(mode, precedent);
  const isSavedAsWanted = isLoadable && isFitting && !isNeedlesslyReadOnly;
  if (isSavedAsWanted || services.upstreamSessions.isOpen(nativeId)) return;
  // A failure is only logged. An ordinary prompt does not use the saved policy, and `requireFittingPolicy` checks it
  // before a goal or a review is sent.
  await saveModeInCodex(services, nativeId, openRequest.settings, await services.gateway.inForce()).catch(
    (error: unknown) => services.log.debug(`The policy of session ${nativeId} stays as it is. ${messageOf(error)}`),
  );
}

/**
 * Starts a keeper, the process that saves a session as read-only once Codex has let go of it. Only a copy or a fork
 * gets one, because only those are in the list of Codex's own apps.
 */
async function startKeeper(
  { places, keepers, gateway }: LaneServices,
  nativeId: string,
  { settings }: OpenRequest,
): Promise<void> {
  const { codexHome } = places;
  const header = await peekHeader(codexHome, nativeId);
  if (!header?.isStitch && !header?.forkedFrom) return;
  const { cwd } = settings.precedent.workspace;
  keepers.start({ nativeId, codexHome, cwd, gateway: await gateway.inForce(), isLoaded: true });
}

/** Starts a keeper for an open session, if Codex's own apps would otherwise give it more than its mode. */
export async function startKeeperIfNeeded(
  services: LaneServices,
  nativeId: string,
  openRequest: OpenRequest,
): Promise<void> {
  if (needsReadOnlyKeeper(openRequest.settings.mode, openRequest.settings.precedent))
    await startKeeper(services, nativeId, openRequest);
}

/**
 * Follows a change of mode in an open session. If the saved policy is now too wide, a goal is paused and a keeper is
 * started, because Codex's own apps would restore the policy of the last turn.
 */
export async function followModeChange(
  services: LaneServices,
  nativeId: string,
  openRequest: OpenRequest,
): Promise<void> {
  const saved = await readSessionSettings(services.places.codexHome, nativeId);
  await pauseGoalIfWider(services, nativeId, saved, openRequest);
  if (!isPolicyWithinMode(services.places, saved.thread, openRequest.settings))
    await startKeeper(services, nativeId, openRequest);
}

/** Refuses a goal or a review that Codex would run with wider permissions than the mode. */
export async function requireFittingPolicy(
  services: LaneServices,
  session: UpstreamSession,
  openRequest: OpenRequest,
): Promise<void> {
  // A resume makes Codex record the policy that it really holds.
  await session.load(AGENT_METHODS.session_resume, openRequest);
  const { thread: policy } = await readSessionSettings(services.places.codexHome, session.id);
  if (isPolicyWithinMode(services.places, policy, openRequest.settings)) return;
  throw refusal(
    "mode_not_applied",
    `Nothing was sent: Codex would run this with wider permissions than the mode ${openRequest.settings.mode}. Send an ordinary message first, which makes Codex take the mode, and then this again.`,
  );
}
