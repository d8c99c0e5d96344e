// Sessions that the legacy runtime began and codex-acp continues: migrated conversations, their links and forks.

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

/** What a load would show, without one. */
async function pickersUnopened(visit: MigratedVisit, settings: Settings): Promise<Pickers> {
  const { services, route } = visit;
  const open = services.natives.get(route.nativeId).open?.pickers;
  const { modes, configOptions } = open ?? (await offeredPickers(services.upstream, settings.precedent.workspace));
  const wanted = tuningOf(settings);
  return withMode({ modes, configOptions: configOptions && withOffered(configOptions, wanted) }, settings.mode);
}

async function whileReading<Result>(visit: MigratedVisit, read: () => Promise<Result>): Promise<Result> {
  const { services, thread, route } = visit;
  const filler = await fillerFor(visit);
  const onUpdate = (update: Fields): Fields => withoutPreamble(filler.before(update));
  const result = await services.audience.lend(route.nativeId, { clientId: thread.id, onUpdate }, read);
  filler.finish();
  return result;
}

async function replayUnopened(visit: MigratedVisit): Promise<void> {
  const { services, route } = visit;
  try {
    await whileReading(visit, () => services.upstream.request(EXTENSIONS.session_read, { sessionId: route.nativeId }));
  } catch (error) {
    services.log.warn(`Session ${route.nativeId} cannot be read: ${causeOf(error)}`);
    if (route.conversationId) await replayLegacy(visit, await lookAt(services.catalog, route.conversationId, "last"));
  }
}

/** A session that is not open stays so until its first prompt, if opening it would change what an app runs it on. */
function waitsForPrompt({ services, route }: MigratedVisit, settings: Settings): boolean {
  return (
    route.origin.kind === "migration" && !services.natives.isOpen(route.nativeId) && isOnModelOfNewerCodex(settings)
  );
}

/** Codex's own apps can open such a session meanwhile, so it is still saved no wider than its mode. */
async function saveUnopened(visit: MigratedVisit, settings: Settings, params: Fields): Promise<undefined> {
  const { services, route } = visit;
  try {
    await requireFiled(visit);
    await prepareThread(services, route.nativeId, openingOf(visit, params, settings));
  } catch (error) {
    services.log.warn(`Session ${route.nativeId} cannot be continued now: ${causeOf(error)}`);
  }
}

/** Codex's advice to unarchive would bring back a session that the conversation has left behind. */
function withWayToConversation({ conversationId }: MigratedRoute, error: unknown): unknown {
  if (conversationId === undefined || !isArchived(error)) return error;
  const message = `This session is archived. It is part of the conversation ${conversationId}: open that to go on.`;
  return refusal("blocked", message, { blockers: [{ reason: "archived", message }] });
}

/** Undefined if the session cannot be continued now. The next prompt says why. */
async function tryLoading(visit: MigratedVisit, settings: Settings): Promise<Pickers | undefined> {
  const { services, route, call } = visit;
  const opening = openingOf(visit, call.params, settings);
  try {
    await requireFiled(visit);
    await prepareThread(services, route.nativeId, opening);
    await nameOnce(visit);
    const filler = call.method === AGENT_METHODS.session_load ? await fillerFor(visit) : undefined;
    const result = await services.natives.get(route.nativeId).load(call.method, opening, filler?.before);
    filler?.finish();
    await keepGuard(services, route.nativeId, opening);
    return result as Pickers;
  } catch (error) {
    if (route.origin.kind === "rollout" && !isProviderRefusal(error)) throw withWayToConversation(route, error);
    services.log.warn(`Session ${route.nativeId} cannot be continued now: ${causeOf(error)}`);
    return undefined;
  }
}

async function open(visit: MigratedVisit): Promise<unknown> {
  const { services, thread, route, call } = visit;
  checkOpenParams(call);
  const settings = await openingSettings(visit, await migratedPrecedent(services, route, call.params));
  await services.natives.release(thread, route.nativeId);
  const loaded = waitsForPrompt(visit, settings)
    ? await saveUnopened(visit, settings, call.params)
    : await tryLoading(visit, settings);
  if (loaded) {
    noteOpened(visit, settings);
    return withMode(loaded, settings.mode);
  }

  // Clients answer a failed load with a silent blank session, so it succeeds, and the prompt is what gets refused.
  if (call.method === AGENT_METHODS.session_load) await replayUnopened(visit);
  const pickers = await pickersUnopened(visit, settings);
  noteOpened(visit, settings);
  services.client.send(commandList(thread.id));
  return pickers;
}

async function show(visit: MigratedVisit): Promise<void> {
  const settings = await settle(visit, await precedentNow(visit));
  try {
    if (!waitsForPrompt(visit, settings)) return await ready(visit, { ...settings, isNews: true });
  } catch (error) {
    // The next prompt says why.
    visit.services.log.warn(`Session ${visit.route.nativeId} cannot be continued now: ${causeOf(error)}`);
  }
  tell(visit, settings, await pickersUnopened(visit, settings));
}

/** codex-acp is given the mode when a turn starts, so it can be chosen while the session cannot be opened. */
async function setMode(visit: MigratedVisit, mode: string): Promise<unknown> {
  const { services, thread, route, call } = visit;
  const precedent = await precedentNow(visit);
  await chooseMode(visit, mode, precedent);
  const settings = await settle(visit, precedent);
  const pickers = tell(visit, settings, await pickersUnopened(visit, settings));
  if (services.natives.isOpen(route.nativeId)) {
    await followNarrowing(services, route.nativeId, openingOf(visit, thread.state.params, settings));
  } else if (waitsForPrompt(visit, settings)) await saveUnopened(visit, settings, thread.state.params);
  return answerToChoice(call, pickers);
}

async function configure(visit: MigratedVisit): Promise<unknown> {
  const { services, thread, route, call, signal } = visit;
  const { mode, ...wanted } = requestedChoices(call);
  if (mode !== undefined) return setMode(visit, mode);
  const settings = await settle(visit, await precedentNow(visit));
  const native = services.natives.get(route.nativeId);
  if (native.open?.thread !== thread) await ready(visit, settings);
  const result = await untilAborted(services.upstream.requestFor(call, { sessionId: native.id }), signal);
  if (Object.keys(wanted).length > 0) await storeChoices(visit, wanted);
  const { configOptions } = result as Partial<Pickers>;
  return configOptions
    ? { ...result, configOptions: withValue(configOptions, "mode", thread.state.shown ?? settings.mode) }
    : result;
}

async function options(visit: MigratedVisit): Promise<Pickers> {
  const { services, route, call } = visit;
  const precedent = await migratedPrecedent(services, route, call.params);
  return pickersUnopened(visit, await unopenedSettings(visit, precedent));
}

async function rename(visit: MigratedVisit): Promise<Fields> {
  const { services, route, call } = visit;
  const result = await services.upstream.requestFor(call, { sessionId: route.nativeId });
  const title = String(result.title ?? call.params.title).trim();
  const isLinkOfAnother = route.origin.kind === "rollout" && route.conversationId !== undefined;
  if (!isLinkOfAnother) await services.store.decide((sql) => choose(sql, route.ownerId, { title }));
  return result;
}

function unopened(visit: MigratedVisit): Promise<unknown> {
  const { services, route, call } = visit;
  switch (call.method) {
    case AGENT_METHODS.session_fork:
      return fork(visit);
    case AGENT_METHODS.session_options:
      return options(visit);
    case AGENT_METHODS.session_set_title:
    case EXTENSIONS.session_rename:
      return rename(visit);
    case EXTENSIONS.session_read:
      return whileReading(visit, () => services.upstream.relay(call, route.nativeId));
    default:
      return services.upstream.relay(call, route.nativeId);
  }
}

/** Only from the thread that hears the session: another's cancel must not end its turn. */
function notify({ natives, upstream }: LaneServices, thread: Thread, call: Call): void {
  const { state } = thread;
  const native = "route" in state && state.route.lane === "migrated" ? natives.get(state.route.nativeId) : undefined;
  if (native?.open?.thread === thread) upstream.forward(withParams(call, { sessionId: native.id }));
}

async function close({ services, thread }: Arrival): Promise<void> {
  thread.apply({ type: "closed" });
  await services.natives.release(thread);
}

export const migratedLane: Lane<MigratedRoute> = { open, prompt, steer, configure, unopened, show, notify, close };
