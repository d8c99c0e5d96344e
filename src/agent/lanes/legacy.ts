// The legacy lane serves conversations that are not migrated, and the originals of those that are. Their turns run on
// the legacy runtime.
import { AGENT_METHODS } from "@agentclientprotocol/sdk/unstable";
import * as z from "zod";
import { EXTENSIONS } from "../../codex/acp-methods.ts";
import type { Inspection } from "../../conversations/inspection.ts";
import { legacyHistory } from "../../legacy-adapter/history.ts";
import { legacyPrecedent } from "../../operations/precedent.ts";
import { refusal } from "../../protocol/refusal.ts";
import { ErrorCode, RpcError } from "../../rpc/errors.ts";
import { parseParams } from "../../rpc/params.ts";
import { isOffered } from "../../shared/model-offer.ts";
import { keepConversation } from "../../store/conversations.ts";
import { type Choices, choose } from "../../store/routes.ts";
import { commandList, sessionUpdate } from "../messages.ts";
import { Presenter } from "../presentation/presenter.ts";
import type { LegacyRoute } from "../session/route.ts";
import type { Settings } from "../session/thread-settings.ts";
import { answerToChoice, requestedChoices } from "./choices.ts";
import type { Arrival, Lane, LegacyVisit } from "./lane.ts";
import { askLegacyOffer, legacyPickers } from "./legacy-pickers.ts";
import { inspect, precedentNow, prompt } from "./legacy-turn.ts";
import { entriesOf, type Pickers, selectIn } from "./pickers.ts";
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

const titleParams = z.object({ title: z.string().trim().min(1) });

export async function replayLegacy({ services, thread, signal }: Arrival, inspection: Inspection): Promise<void> {
  const presenter = new Presenter(services.client, inspection.conversation.cwd);
  for await (const update of legacyHistory(inspection, services.store)) {
    signal.throwIfAborted();
    for (const shown of presenter.present(update)) await services.client.stream(sessionUpdate(thread.id, shown));
  }
  for (const shown of presenter.finish()) await services.client.stream(sessionUpdate(thread.id, shown));
}

/**
 * Stores the conversation's text before a choice is stored for it. Otherwise the choice could pass to another text that
 * its source puts under the same id.
 */
async function keep({ services, signal }: LegacyVisit, { host }: Inspection): Promise<void> {
  await services.store.write((sql) => {
    keepConversation(sql, host);
    choose(sql, host.conversationId, { is_configured: "yes" });
  }, signal);
}

async function open(routed: LegacyVisit): Promise<Pickers> {
  const { services, thread, call } = routed;
  checkOpenParams(call);
  const inspection = await inspect(routed);
  if (Object.keys(requestedChoices(call)).length > 0) await keep(routed, inspection);
  const settings = await openingSettings(routed, await legacyPrecedent(services, inspection, call.params));
  const replay = call.method === AGENT_METHODS.session_load ? replayLegacy(routed, inspection) : undefined;
  const [pickers] = await Promise.all([
    legacyPickers(services, settings),
    replay,
    services.upstreamSessions.release(thread),
  ]);
  noteOpened(routed, settings);
  services.client.send(commandList(thread.id));
  return pickers;
}

async function showPickers(routed: LegacyVisit, settings: Settings): Promise<Pickers> {
  return tell(routed, settings, await legacyPickers(routed.services, settings));
}

async function show(routed: LegacyVisit): Promise<void> {
  await showPickers(routed, await settle(routed, await precedentNow(routed)));
  routed.services.client.send(commandList(routed.thread.id));
}

function invalid(problem: string): RpcError {
  return new RpcError(ErrorCode.invalidParams, `Invalid params: ${problem}`);
}

/**
 * Checks and stores a model and an effort. The model is checked only with ChatGPT, which says which models it takes.
 * With another provider, the legacy runtime may know models that a new session does not list.
 */
async function chooseModel(routed: LegacyVisit, settings: Settings, wanted: Choices): Promise<void> {
  const model = wanted.model ?? settings.choices.model;
  if (model?.trim() === "") throw invalid("the model's name is empty.");
  const offer = await askLegacyOffer(routed.services, settings);
  if (wanted.model !== undefined && offer.usesChatGpt && !isOffered(offer, wanted.model)) {
    throw invalid(`ChatGPT does not offer ${wanted.model} to the legacy runtime. Send /migrate for today's models.`);
  }
  const efforts = selectIn(
    await legacyPickers(routed.services, { ...settings, choices: { model } }),
    "reasoning_effort",
  );
  const effort = wanted.reasoning_effort ?? settings.choices.reasoning_effort;
  const isSupported = !efforts || effort === undefined || entriesOf(efforts).some(({ value }) => value === effort);
  if (!isSupported && wanted.reasoning_effort !== undefined) {
    throw invalid(`this model has no reasoning effort ${JSON.stringify(effort)}.`);
  }
  await storeChoices(routed, { model, reasoning_effort: isSupported ? effort : efforts.currentValue });
}

async function configure(routed: LegacyVisit): Promise<unknown> {
  const { call } = routed;
  const { mode, ...wanted } = requestedChoices(call);
  if (mode === undefined && Object.keys(wanted).length === 0) {
    throw invalid("the legacy runtime takes a mode, a model and a reasoning_effort, each as a string.");
  }
  await keep(routed, await inspect(routed));
  const precedent = await precedentNow(routed);
  if (mode !== undefined) await chooseMode(routed, mode, precedent);
  else await chooseModel(routed, await settle(routed, precedent), wanted);
  const pickers = await showPickers(routed, await settle(routed, precedent));
  return answerToChoice(call, pickers);
}

function unsupported({ call }: LegacyVisit): Promise<never> {
  const message = `${call.method} is not available on the legacy runtime. Send /migrate in this conversation first.`;
  return Promise.reject(refusal("unsupported", message));
}

async function options(routed: LegacyVisit): Promise<Pickers> {
  const { services, call } = routed;
  const precedent = await legacyPrecedent(services, await inspect(routed), call.params);
  const settings = await unopenedSettings(routed, precedent);
  const { modes, configOptions } = await legacyPickers(services, settings);
  return { modes, configOptions };
}

async function rename(routed: LegacyVisit): Promise<{ title: string }> {
  const { services, route, call } = routed;
  const { title } = parseParams(titleParams, call.params);
  await keep(routed, await inspect(routed));
  await services.store.decide((sql) => choose(sql, route.conversationId, { title }));
  return { title };
}

async function handleUnopened(routed: LegacyVisit): Promise<unknown> {
  switch (routed.call.method) {
    case AGENT_METHODS.session_options:
      return options(routed);
    case AGENT_METHODS.session_set_title:
    case EXTENSIONS.session_rename:
      return rename(routed);
    case EXTENSIONS.session_read:
      return replayLegacy(routed, await inspect(routed));
    default:
      return unsupported(routed);
  }
}

/** Closes the thread. Its runtime holds the only live context, so it is kept while another thread leads to it. */
async function close({ services: { threads, legacySessions }, thread }: Arrival): Promise<void> {
  const { state } = thread;
  thread.apply({ type: "closed" });
  const conversationId = "route" in state ? state.route.conversationId : undefined;
  const isShared = threads.all.some(
    ({ state: other }) => "route" in other && other.lane === "legacy" && other.route.conversationId === conversationId,
  );
  if (conversationId && !isShared) await legacySessions.get(conversationId).stop();
}

export const legacyLane: Lane<LegacyRoute> = {
  open,
  prompt,
  steer: unsupported,
  configure,
  handleUnopened,
  show,
  // A cancel reaches the runtime through its turn's signal, and it takes no other notification.
  notify: () => {},
  close,
};
