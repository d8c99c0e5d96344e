// The migrated lane serves the sessions that the legacy runtime began and codex-acp continues: migrated conversations,
// their links and their forks.

import { AGENT_METHODS } from "@agentclientprotocol/sdk/unstable";
import { causeOf, isArchived, isProviderRefusal } from "../../codex/acp-errors.ts";
import { EXTENSIONS } from "../../codex/acp-methods.ts";
import { lookAt } from "../../operations/looks.ts";
import { migratedPrecedent } from "../../operations/precedent.ts";
import { refusal } from "../../protocol/refusal.ts";
import { untilAborted } from "../../rpc/abort.ts";
import type { Fields } from "../../rpc/message.ts";
import { choose } from "../../store/routes.ts";
import { type Call, withParams } from "../call.ts";
import { commandList } from "../messages.ts";
import type { LaneServices } from "../session/lane-services.ts";
import type { MigratedRoute } from "../session/route.ts";
import type { Thread } from "../session/thread.ts";
import type { Settings } from "../session/thread-settings.ts";
import { offeredPickers } from "./ask-pickers.ts";
import { answerToChoice, requestedChoices } from "./choices.ts";
import { fork } from "./fork.ts";
import type { Arrival, Lane, MigratedVisit } from "./lane.ts";
import { replayLegacy } from "./legacy.ts";
import { isOnModelOfNewerCodex, tuningOf } from "./migrated-model.ts";
import { openingOf, precedentNow, prompt, ready, steer } from "./migrated-turn.ts";
import { requireFiled } from "./misfiled.ts";
import { withoutPreamble } from "./native-updates.ts";
import { type Pickers, withMode, withOffered, withValue } from "./pickers.ts";
import { fillerFor } from "./replay.ts";
import {
  checkOpenParams,
  chooseMode,
  noteOpened,
  openingSettings,
  settle,
  storeChoices,
  tell,
  unopenedSettings,
} from "./settings.ts";
import { nameOnce } from "./thread-name.ts";
import { followNarrowing, keepGuard, prepareThread } from "./thread-policy.ts";

/** Returns the pickers that a load would show, without loading the session. */
async function pickersUnopened(routed: MigratedVisit, settings: Settings): Promise<Pickers> {
  const { services, route } = routed;
  const open = services.upstreamSessions.get(route.nativeId).open?.pickers;
  const { modes, configOptions } = open ?? (await offeredPickers(services.upstream, settings.precedent.workspace));
  const wanted = tuningOf(settings);
  return withMode({ modes, configOptions: configOptions && withOffered(configOptions, wanted) }, settings.mode);
}

async function whileReading<Result>(routed: MigratedVisit, read: () => Promise<Result>): Promise<Result> {
  const { services, thread, route } = routed;
  const filler = await fillerFor(routed);
  const onUpdate = (update: Fields): Fields => withoutPreamble(filler.before(update));
  const result = await services.listeners.attachDuring(route.nativeId, { clientId: thread.id, onUpdate }, read);
  filler.finish();
  return result;
}

async function replayUnopened(routed: MigratedVisit): Promise<void> {
  const { services, route } = routed;
  try {
    await whileReading(routed, () => services.upstream.request(EXTENSIONS.session_read, { sessionId: route.nativeId }));
  } catch (error) {
    services.log.warn(`Session ${route.nativeId} cannot be read: ${causeOf(error)}`);
    if (route.conversationId) await replayLegacy(routed, await lookAt(services.catalog, route.conversationId, "last"));
  }
}

/**
 * Whether the session is to stay closed until its first prompt, because opening it would change the model that an app
 * runs it on.
 */
function waitsForPrompt({ services, route }: MigratedVisit, settings: Settings): boolean {
  return (
    route.origin.kind === "migration" &&
    !services.upstreamSessions.isOpen(route.nativeId) &&
    isOnModelOfNewerCodex(settings)
  );
}

/** Saves a session no wider than its mode although it stays closed here, because Codex's own apps can open it. */
async function saveUnopened(routed: MigratedVisit, settings: Settings, params: Fields): Promise<undefined> {
  const { services, route } = routed;
  try {
    await requireFiled(routed);
    await prepareThread(services, route.nativeId, openingOf(routed, params, settings));
  } catch (error) {
    services.log.warn(`Session ${route.nativeId} cannot be continued now: ${causeOf(error)}`);
  }
}

/**
 * Points the user of an archived link to its conversation. Codex's own advice, to unarchive the link, would bring back
 * a session that the conversation has left behind.
 */
function withWayToConversation({ conversationId }: MigratedRoute, error: unknown): unknown {
  if (conversationId === undefined || !isArchived(error)) return error;
  const message = `This session is archived. It is part of the conversation ${conversationId}: open that to go on.`;
  return refusal("blocked", message, { blockers: [{ reason: "archived", message }] });
}

/** Loads or resumes the session. Returns undefined if it cannot be continued now, and the next prompt says why. */
async function tryLoading(routed: MigratedVisit, settings: Settings): Promise<Pickers | undefined> {
  const { services, route, call } = routed;
  const openRequest = openingOf(routed, call.params, settings);
  try {
    await requireFiled(routed);
    await prepareThread(services, route.nativeId, openRequest);
    await nameOnce(routed);
    const filler = call.method === AGENT_METHODS.session_load ? await fillerFor(routed) : undefined;
    const result = await services.upstreamSessions.get(route.nativeId).load(call.method, openRequest, filler?.before);
    filler?.finish();
    await keepGuard(services, route.nativeId, openRequest);
    return result as Pickers;
  } catch (error) {
    if (route.origin.kind === "rollout" && !isProviderRefusal(error)) throw withWayToConversation(route, error);
    services.log.warn(`Session ${route.nativeId} cannot be continued now: ${causeOf(error)}`);
    return undefined;
  }
}

async function open(routed: MigratedVisit): Promise<unknown> {
  const { services, thread, route, call } = routed;
  checkOpenParams(call);
  const settings = await openingSettings(routed, await migratedPrecedent(services, route, call.params));
  await services.upstreamSessions.release(thread, route.nativeId);
  const loaded = waitsForPrompt(routed, settings)
    ? await saveUnopened(routed, settings, call.params)
    : await tryLoading(routed, settings);
  if (loaded) {
    noteOpened(routed, settings);
    return withMode(loaded, settings.mode);
  }

  // Clients answer a failed load by silently starting a blank session. So the load succeeds without opening anything,
  // and it is the next prompt that is refused.
  if (call.method === AGENT_METHODS.session_load) await replayUnopened(routed);
  const pickers = await pickersUnopened(routed, settings);
  noteOpened(routed, settings);
  services.client.send(commandList(thread.id));
  return pickers;
}

async function show(routed: MigratedVisit): Promise<void> {
  const settings = await settle(routed, await precedentNow(routed));
  try {
    if (!waitsForPrompt(routed, settings)) return await ready(routed, { ...settings, mustBeAnnounced: true });
  } catch (error) {
    // The failure is only logged, because the next prompt meets it again and reports it.
    routed.services.log.warn(`Session ${routed.route.nativeId} cannot be continued now: ${causeOf(error)}`);
  }
  tell(routed, settings, await pickersUnopened(routed, settings));
}

/**
 * Takes the user's choice of a mode. codex-acp is given the mode only when a turn starts, so one can be chosen even
 * while the session cannot be opened.
 */
async function setMode(routed: MigratedVisit, mode: string): Promise<unknown> {
  const { services, thread, route, call } = routed;
  const precedent = await precedentNow(routed);
  await chooseMode(routed, mode, precedent);
  const settings = await settle(routed, precedent);
  const pickers = tell(routed, settings, await pickersUnopened(routed, settings));
  if (services.upstreamSessions.isOpen(route.nativeId)) {
    await followNarrowing(services, route.nativeId, openingOf(routed, thread.state.params, settings));
  } else if (waitsForPrompt(routed, settings)) await saveUnopened(routed, settings, thread.state.params);
  return answerToChoice(call, pickers);
}

async function configure(routed: MigratedVisit): Promise<unknown> {
  const { services, thread, route, call, signal } = routed;
  const { mode, ...wanted } = requestedChoices(call);
  if (mode !== undefined) return setMode(routed, mode);
  const settings = await settle(routed, await precedentNow(routed));
  const session = services.upstreamSessions.get(route.nativeId);
  if (session.open?.thread !== thread) await ready(routed, settings);
  const result = await untilAborted(services.upstream.requestOnBehalf(call, { sessionId: session.id }), signal);
  if (Object.keys(wanted).length > 0) await storeChoices(routed, wanted);
  const { configOptions } = result as Partial<Pickers>;
  if (!configOptions) return result;
  return { ...result, configOptions: withValue(configOptions, "mode", thread.state.shown ?? settings.mode) };
}

async function options(routed: MigratedVisit): Promise<Pickers> {
  const { services, route, call } = routed;
  const precedent = await migratedPrecedent(services, route, call.params);
  return pickersUnopened(routed, await unopenedSettings(routed, precedent));
}

async function rename(routed: MigratedVisit): Promise<Fields> {
  const { services, route, call } = routed;
  const result = await services.upstream.requestOnBehalf(call, { sessionId: route.nativeId });
  const title = String(result.title ?? call.params.title).trim();
  const isLinkOfAnother = route.origin.kind === "rollout" && route.conversationId !== undefined;
  if (!isLinkOfAnother) await services.store.decide((sql) => choose(sql, route.ownerId, { title }));
  return result;
}

function handleUnopened(routed: MigratedVisit): Promise<unknown> {
  const { services, route, call } = routed;
  switch (call.method) {
    case AGENT_METHODS.session_fork:
      return fork(routed);
    case AGENT_METHODS.session_options:
      return options(routed);
    case AGENT_METHODS.session_set_title:
    case EXTENSIONS.session_rename:
      return rename(routed);
    case EXTENSIONS.session_read:
      return whileReading(routed, () => services.upstream.relay(call, route.nativeId));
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

async function close({ services, thread }: Arrival): Promise<void> {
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
