// Goals and reviews run with the policy that Codex holds for a thread, which no mode of codex-acp changes.
import { AGENT_METHODS } from "@agentclientprotocol/sdk/unstable";
import { pauseGoal } from "../../codex/app-server.ts";
import { OWN_PROFILE } from "../../legacy-adapter/sandbox.ts";
import { needsKeeper } from "../../operations/read-only-keeper.ts";
import { fits, saveMode } from "../../operations/saved-mode.ts";
import { refusal } from "../../protocol/refusal.ts";
import { peekHeader } from "../../rollouts/read-rollout.ts";
import { readSessionSettings, type SessionSettings } from "../../rollouts/session-settings.ts";
import { messageOf } from "../../rpc/errors.ts";
import { modelOnOpening } from "../../shared/model-offer.ts";
import { READ_ONLY } from "../../shared/permissions/modes.ts";
import type { LaneServices } from "../session/lane-services.ts";
import { GOAL_PAUSED, GOAL_PAUSED_FOR_MODEL } from "./notices.ts";
import type { Opening, OpenSession } from "./open-session.ts";

async function pauseIfWider(
  services: LaneServices,
  nativeId: string,
  saved: SessionSettings,
  openRequest: Opening,
): Promise<void> {
  const { thread, settings } = openRequest;
  if (!saved.hasHadGoal) return;
  // With additional folders, Codex puts its configured sandbox in the place of the saved one.
  const savedPolicy = settings.precedent.workspace.additional.length === 0 ? saved.thread : null;
  if (settings.lostDenials.length === 0 && fits(services.places, savedPolicy, settings)) return;
  if (await pauseGoal(services.programs, nativeId)) services.client.notice(thread.id, GOAL_PAUSED);
}

/** Its first turn would start before the session has its own model back. */
async function pauseIfOnOtherModel(
  services: LaneServices,
  nativeId: string,
  { hasHadGoal }: SessionSettings,
  { thread, settings }: Opening,
): Promise<void> {
  const { models } = settings.precedent;
  if (!hasHadGoal || !models || models.lastTurn === modelOnOpening(models.offer)) return;
  if (await pauseGoal(services.programs, nativeId)) services.client.notice(thread.id, GOAL_PAUSED_FOR_MODEL);
}

/** An active goal starts turns by itself, from the moment that its session is opened. */
export async function pauseWiderGoal(services: LaneServices, nativeId: string, openRequest: Opening): Promise<void> {
  await pauseIfWider(services, nativeId, await readSessionSettings(services.places.codexHome, nativeId), openRequest);
}

/** Brings the policy within the mode. That can be done only now: codex-acp keeps a thread's lock once it has it. */
export async function prepareThread(services: LaneServices, nativeId: string, openRequest: Opening): Promise<void> {
  const saved = await readSessionSettings(services.places.codexHome, nativeId);
  await pauseIfWider(services, nativeId, saved, openRequest);
  await pauseIfOnOtherModel(services, nativeId, saved, openRequest);
  const isLoadable = saved.thread?.profile !== OWN_PROFILE;
  const isFitting = fits(services.places, saved.isRestorable ? saved.thread : null, openRequest.settings);
  const { mode, precedent } = openRequest.settings;
  // A goal could not write. Where Codex's default is wider than the mode, it would get that in place of read-only.
  const isNeedlesslyReadOnly =
    !openRequest.thread.state.held &&
    saved.thread?.writable.length === 0 &&
    mode !== READ_ONLY &&
    !needsKeeper(mode, precedent);
  const isSavedAsWanted = isLoadable && isFitting && !isNeedlesslyReadOnly;
  if (isSavedAsWanted || services.upstreamSessions.isOpen(nativeId)) return;
  // An ordinary prompt does not depend on it, and anything else is checked before it is sent.
  await saveMode(services, nativeId, openRequest.settings, await services.gateway.inForce()).catch((error: unknown) =>
    services.log.debug(`The policy of session ${nativeId} stays as it is. ${messageOf(error)}`),
  );
}

/** Only a copy or a fork is in Codex's own list. */
async function startKeeper(
  { places, keepers, gateway }: LaneServices,
  nativeId: string,
  { settings }: Opening,
): Promise<void> {
  const { codexHome } = places;
  const header = await peekHeader(codexHome, nativeId);
  if (!header?.isStitch && !header?.forkedFrom) return;
  const { cwd } = settings.precedent.workspace;
  keepers.start({ nativeId, codexHome, cwd, gateway: await gateway.inForce(), isLoaded: true });
}

/** For a session that is open. Has it saved as read-only again afterwards, if Codex's own apps need that. */
export async function keepGuard(services: LaneServices, nativeId: string, openRequest: Opening): Promise<void> {
  if (needsKeeper(openRequest.settings.mode, openRequest.settings.precedent))
    await startKeeper(services, nativeId, openRequest);
}

/** For an open session whose mode was just chosen. Codex's own apps would restore the policy of its last turn. */
export async function followNarrowing(services: LaneServices, nativeId: string, openRequest: Opening): Promise<void> {
  const saved = await readSessionSettings(services.places.codexHome, nativeId);
  await pauseIfWider(services, nativeId, saved, openRequest);
  if (!fits(services.places, saved.thread, openRequest.settings)) await startKeeper(services, nativeId, openRequest);
}

export async function requireFittingPolicy(
  services: LaneServices,
  session: OpenSession,
  openRequest: Opening,
): Promise<void> {
  // A resume makes Codex record the policy that it really holds.
  await session.load(AGENT_METHODS.session_resume, openRequest);
  const { thread: policy } = await readSessionSettings(services.places.codexHome, session.id);
  if (fits(services.places, policy, openRequest.settings)) return;
  throw refusal(
    "mode_not_applied",
    `Nothing was sent: Codex would run this with wider permissions than the mode ${openRequest.settings.mode}. Send an ordinary message first, which makes Codex take the mode, and then this again.`,
  );
}
