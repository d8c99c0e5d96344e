// The migrated lane serves the sessions that the legacy runtime began and codex-acp continues: migrated conversations,
// their links and their forks.

import { AGENT_METHODS } from "@agentclientprotocol/sdk/unstable";
import { describeAcpError, isArchivedError, isProviderRefusal } from "../../../codex/acp-errors.ts";
import { EXTENSIONS } from "../../../codex/acp-methods.ts";
import { lookAtConversation } from "../../../operations/look-at-catalog.ts";
import { readMigratedPrecedent } from "../../../operations/read-precedent.ts";
import { refusal } from "../../../protocol/refusal.ts";
import { untilAborted } from "../../../rpc/abort.ts";
import type { Fields } from "../../../rpc/message.ts";
import { putChoices } from "../../../store/threads-and-choices.ts";
import { type Call, withParams } from "../../call.ts";
import { commandList } from "../../messages.ts";
import { type Pickers, withCurrentMode, withOfferedValues, withSelectValue } from "../../pickers.ts";
import type { EffectiveSettings } from "../../session/effective-settings.ts";
import type { LaneServices } from "../../session/lane-services.ts";
import type { MigratedRoute } from "../../session/route.ts";
import type { Thread } from "../../session/thread.ts";
import { updateWithoutPreamble } from "../../upstream-session/updates.ts";
import { askPickersOrModes } from "../ask-pickers.ts";
import type { AdmittedCall, Lane, MigratedCall } from "../lane.ts";
import { replayLegacy } from "../legacy/legacy-lane.ts";
import { buildOptionAnswer, requestedChoices } from "../requested-options.ts";
import {
  checkOpenParams,
  chooseThreadMode,
  decideSettings,
  decideSettingsOnOpen,
  noteOpened,
  previewThreadSettings,
  sendPickers,
  storeOwnerChoices,
} from "../settings.ts";
import { forkMigratedSession } from "./fork.ts";
import { requireIndexedPath } from "./indexed-path.ts";
import { isOnModelOfNewerCodex, resolveTuning } from "./migrated-model.ts";
import { buildOpenRequest, ensureMigratedPrecedent, prepareMigratedSession, prompt, steer } from "./migrated-turn.ts";
import { createReplayFiller } from "./replay-filler.ts";
import { followModeChange, prepareSavedPolicy, startKeeperIfNeeded } from "./saved-policy.ts";
import { nameSessionOnce } from "./session-name.ts";

/** Returns the pickers that a load would show, without loading the session. */
async function askPickersWithoutOpening(routed: MigratedCall, settings: EffectiveSettings): Promise<Pickers> {
  const { services, route } = routed;
  const open = services.upstreamSessions.get(route.nativeId).open?.pickers;
  const { modes, configOptions } = open ?? (await askPickersOrModes(services.upstream, settings.precedent.workspace));
  const wanted = resolveTuning(settings);
  return withCurrentMode(
    { modes, configOptions: configOptions && withOfferedValues(configOptions, wanted) },
    settings.mode,
  );
}

async function readWithFilledReplay<Result>(routed: MigratedCall, read: () => Promise<Result>): Promise<Result> {
  const { services, thread, route } = routed;
  const filler = await createReplayFiller(routed);
  const onUpdate = (update: Fields): Fields => updateWithoutPreamble(filler.before(update));
  const result = await services.listeners.attachDuring(route.nativeId, { clientId: thread.id, onUpdate }, read);
  filler.finish();
  return result;
}

async function replayWithoutOpening(routed: MigratedCall): Promise<void> {
  const { services, route } = routed;
  try {
    await readWithFilledReplay(routed, () =>
      services.upstream.request(EXTENSIONS.session_read, { sessionId: route.nativeId }),
    );
  } catch (error) {
    services.log.warn(`Session ${route.nativeId} cannot be read: ${describeAcpError(error)}`);
    if (route.conversationId)
      await replayLegacy(routed, await lookAtConversation(services.catalog, route.conversationId, "last"));
  }
}

/**
 * Whether the session is to stay closed until its first prompt, because opening it would change the model that an app
 * runs it on.
 */
function waitsForPrompt({ services, route }: MigratedCall, settings: EffectiveSettings): boolean {
  return (
    route.origin.kind === "migration" &&
    !services.upstreamSessions.isOpen(route.nativeId) &&
    isOnModelOfNewerCodex(settings)
  );
}

/** Saves a session no wider than its mode although it stays closed here, because Codex's own apps can open it. */
async function savePolicyWithoutOpening(
  routed: MigratedCall,
  settings: EffectiveSettings,
  params: Fields,
): Promise<undefined> {
  const { services, route } = routed;
  try {
    await requireIndexedPath(routed);
    await prepareSavedPolicy(services, route.nativeId, buildOpenRequest(routed, params, settings));
  } catch (error) {
    services.log.warn(`Session ${route.nativeId} cannot be continued now: ${describeAcpError(error)}`);
  }
}

/**
 * Points the user of an archived link to its conversation. Codex's own advice, to unarchive the link, would bring back
 * a session that the conversation has left behind.
 */
function explainArchivedLink({ conversationId }: MigratedRoute, error: unknown): unknown {
  if (conversationId === undefined || !isArchivedError(error)) return error;
  const message = `This session is archived. It is part of the conversation ${conversationId}: open that to go on.`;
  return refusal("blocked", message, { blockers: [{ reason: "archived", message }] });
}

/** Loads or resumes the session. Returns undefined if it cannot be continued now, and the next prompt says why. */
async function tryLoading(routed: MigratedCall, settings: EffectiveSettings): Promise<Pickers | undefined> {
  const { services, route, call } = routed;
  const openRequest = buildOpenRequest(routed, call.params, settings);
  try {
    await requireIndexedPath(routed);
    await prepareSavedPolicy(services, route.nativeId, openRequest);
    await nameSessionOnce(routed);
    const filler = call.method === AGENT_METHODS.session_load ? await createReplayFiller(routed) : undefined;
    const result = await services.upstreamSessions.get(route.nativeId).load(call.method, openRequest, filler?.before);
    filler?.finish();
    await startKeeperIfNeeded(services, route.nativeId, openRequest);
    return result as Pickers;
  } catch (error) {
    if (route.origin.kind === "rollout" && !isProviderRefusal(error)) throw explainArchivedLink(route, error);
    services.log.warn(`Session ${route.nativeId} cannot be continued now: ${describeAcpError(error)}`);
    return undefined;
  }
}

async function open(routed: MigratedCall): Promise<unknown> {
  const { services, thread, route, call } = routed;
  checkOpenParams(call);
  const settings = await decideSettingsOnOpen(routed, await readMigratedPrecedent(services, route, call.params));
  await services.upstreamSessions.release(thread, route.nativeId);
  const loaded = waitsForPrompt(routed, settings)
    ? await savePolicyWithoutOpening(routed, settings, call.params)
    : await tryLoading(routed, settings);
  if (loaded) {
    noteOpened(routed, settings);
    return withCurrentMode(loaded, settings.mode);
  }

  // Clients answer a failed load by silently starting a blank session. So the load succeeds without opening anything,
  // and it is the next prompt that is refused.
  if (call.method === AGENT_METHODS.session_load) await replayWithoutOpening(routed);
  const pickers = await askPickersWithoutOpening(routed, settings);
  noteOpened(routed, settings);
  services.client.send(commandList(thread.id));
  return pickers;
}

async function show(routed: MigratedCall): Promise<void> {
  const settings = await decideSettings(routed, await ensureMigratedPrecedent(routed));
  try {
    if (!waitsForPrompt(routed, settings))
      return await prepareMigratedSession(routed, { ...settings, mustBeAnnounced: true });
  } catch (error) {
    // The failure is only logged, because the next prompt meets it again and reports it.
    routed.services.log.warn(`Session ${routed.route.nativeId} cannot be continued now: ${describeAcpError(error)}`);
  }
  sendPickers(routed, settings, await askPickersWithoutOpening(routed, settings));
}

/**
 * Takes the user's choice of a mode. codex-acp is given the mode only when a turn starts, so one can be chosen even
 * while the session cannot be opened.
 */
async function setMigratedMode(routed: MigratedCall, mode: string): Promise<unknown> {
  const { services, thread, route, call } = routed;
  const precedent = await ensureMigratedPrecedent(routed);
  await chooseThreadMode(routed, mode, precedent);
  const settings = await decideSettings(routed, precedent);
  const pickers = sendPickers(routed, settings, await askPickersWithoutOpening(routed, settings));
  if (services.upstreamSessions.isOpen(route.nativeId)) {
    await followModeChange(services, route.nativeId, buildOpenRequest(routed, thread.state.params, settings));
  } else if (waitsForPrompt(routed, settings)) await savePolicyWithoutOpening(routed, settings, thread.state.params);
  return buildOptionAnswer(call, pickers);
}

async function configure(routed: MigratedCall): Promise<unknown> {
  const { services, thread, route, call, signal } = routed;
  const { mode, ...wanted } = requestedChoices(call);
  if (mode !== undefined) return setMigratedMode(routed, mode);
  const settings = await decideSettings(routed, await ensureMigratedPrecedent(routed));
  const session = services.upstreamSessions.get(route.nativeId);
  if (session.open?.thread !== thread) await prepareMigratedSession(routed, settings);
  const result = await untilAborted(services.upstream.requestOnBehalf(call, { sessionId: session.id }), signal);
  if (Object.keys(wanted).length > 0) await storeOwnerChoices(routed, wanted);
  const { configOptions } = result as Partial<Pickers>;
  if (!configOptions) return result;
  return { ...result, configOptions: withSelectValue(configOptions, "mode", thread.state.shown ?? settings.mode) };
}

async function answerMigratedOptions(routed: MigratedCall): Promise<Pickers> {
  const { services, route, call } = routed;
  const precedent = await readMigratedPrecedent(services, route, call.params);
  return askPickersWithoutOpening(routed, await previewThreadSettings(routed, precedent));
}

async function renameMigratedSession(routed: MigratedCall): Promise<Fields> {
  const { services, route, call } = routed;
  const result = await services.upstream.requestOnBehalf(call, { sessionId: route.nativeId });
  const title = String(result.title ?? call.params.title).trim();
  const isLinkOfAnother = route.origin.kind === "rollout" && route.conversationId !== undefined;
  if (!isLinkOfAnother) await services.store.decide((sql) => putChoices(sql, route.ownerId, { title }));
  return result;
}

function handleUnopened(routed: MigratedCall): Promise<unknown> {
  const { services, route, call } = routed;
  switch (call.method) {
    case AGENT_METHODS.session_fork:
      return forkMigratedSession(routed);
    case AGENT_METHODS.session_options:
      return answerMigratedOptions(routed);
    case AGENT_METHODS.session_set_title:
    case EXTENSIONS.session_rename:
      return renameMigratedSession(routed);
    case EXTENSIONS.session_read:
      return readWithFilledReplay(routed, () => services.upstream.relay(call, route.nativeId));
    default:
      return services.upstream.relay(call, route.nativeId);
  }
}

/** Passes a notification on only from the thread that has the session open. Another's cancel must not end its turn. */
function notify({ upstreamSessions, upstream }: LaneServices, thread: Thread, call: Call): void {
  const { state } = thread;
  if (!("route" in state) || state.route.lane !== "migrated") return;
  const session = upstreamSessions.get(state.route.nativeId);
  if (session.open?.thread === thread) upstream.forward(withParams(call, { sessionId: session.id }));
}

async function close({ services, thread }: AdmittedCall): Promise<void> {
  thread.apply({ type: "closed" });
  await services.upstreamSessions.release(thread);
}

export const migratedLane: Lane<MigratedRoute> = {
  open,
  prompt,
  steer,
  configure,
  handleUnopened,
  show,
  notify,
  close,
};
