// The legacy lane serves conversations that are not migrated, and the originals of those that are. Their turns run on
// the legacy runtime.
import { AGENT_METHODS } from "@agentclientprotocol/sdk/unstable";
import * as z from "zod";
import { EXTENSIONS } from "../../../codex/acp-methods.ts";
import type { Inspection } from "../../../conversations/inspection.ts";
import { readLegacyHistory } from "../../../legacy-adapter/history-updates.ts";
import { readLegacyPrecedent } from "../../../operations/read-precedent.ts";
import { refusal } from "../../../protocol/refusal.ts";
import { ErrorCode, RpcError } from "../../../rpc/errors.ts";
import { parseParams } from "../../../rpc/params.ts";
import { isModelOffered } from "../../../shared/model-offer.ts";
import { keepConversation } from "../../../store/conversations.ts";
import { type Choices, putChoices } from "../../../store/threads-and-choices.ts";
import { commandList, sessionUpdate } from "../../messages.ts";
import { findSelectOption, listSelectEntries, type Pickers } from "../../pickers.ts";
import { Presenter } from "../../presentation/presenter.ts";
import type { EffectiveSettings } from "../../session/effective-settings.ts";
import type { LegacyRoute } from "../../session/route.ts";
import type { AdmittedCall, Lane, LegacyCall } from "../lane.ts";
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
import { askLegacyOffer, askLegacyPickers } from "./legacy-pickers.ts";
import { ensureLegacyPrecedent, inspectLegacyConversation, prompt } from "./legacy-turn.ts";

const titleParams = z.object({ title: z.string().trim().min(1) });

export async function replayLegacy({ services, thread, signal }: AdmittedCall, inspection: Inspection): Promise<void> {
  const presenter = new Presenter(services.client, inspection.conversation.cwd);
  for await (const update of readLegacyHistory(inspection, services.store)) {
    signal.throwIfAborted();
    for (const shown of presenter.present(update)) await services.client.stream(sessionUpdate(thread.id, shown));
  }
  for (const shown of presenter.finish()) await services.client.stream(sessionUpdate(thread.id, shown));
}

/**
 * Stores the conversation's text before a choice is stored for it. Otherwise the choice could pass to another text that
 * its source puts under the same id.
 */
async function storeConfiguredConversation({ services, signal }: LegacyCall, { host }: Inspection): Promise<void> {
  await services.store.write((sql) => {
    keepConversation(sql, host);
    putChoices(sql, host.conversationId, { is_configured: "yes" });
  }, signal);
}

async function open(routed: LegacyCall): Promise<Pickers> {
  const { services, thread, call } = routed;
  checkOpenParams(call);
  const inspection = await inspectLegacyConversation(routed);
  if (Object.keys(requestedChoices(call)).length > 0) await storeConfiguredConversation(routed, inspection);
  const settings = await decideSettingsOnOpen(routed, await readLegacyPrecedent(services, inspection, call.params));
  const replay = call.method === AGENT_METHODS.session_load ? replayLegacy(routed, inspection) : undefined;
  const [pickers] = await Promise.all([
    askLegacyPickers(services, settings),
    replay,
    services.upstreamSessions.release(thread),
  ]);
  noteOpened(routed, settings);
  services.client.send(commandList(thread.id));
  return pickers;
}

async function showLegacyPickers(routed: LegacyCall, settings: EffectiveSettings): Promise<Pickers> {
  return sendPickers(routed, settings, await askLegacyPickers(routed.services, settings));
}

async function show(routed: LegacyCall): Promise<void> {
  await showLegacyPickers(routed, await decideSettings(routed, await ensureLegacyPrecedent(routed)));
  routed.services.client.send(commandList(routed.thread.id));
}

function invalidOptionError(problem: string): RpcError {
  return new RpcError(ErrorCode.invalidParams, `Invalid params: ${problem}`);
}

/**
 * Checks and stores a model and an effort. The model is checked only with ChatGPT, which says which models it takes.
 * With another provider, the legacy runtime may know models that a new session does not list.
 */
async function chooseLegacyModel(routed: LegacyCall, settings: EffectiveSettings, wanted: Choices): Promise<void> {
  const model = wanted.model ?? settings.choices.model;
  if (model?.trim() === "") throw invalidOptionError("the model's name is empty.");
  const offer = await askLegacyOffer(routed.services, settings);
  if (wanted.model !== undefined && offer.usesChatGpt && !isModelOffered(offer, wanted.model)) {
    throw invalidOptionError(
      `ChatGPT does not offer ${wanted.model} to the legacy runtime. Send /migrate for today's models.`,
    );
  }
  const efforts = findSelectOption(
    await askLegacyPickers(routed.services, { ...settings, choices: { model } }),
    "reasoning_effort",
  );
  const effort = wanted.reasoning_effort ?? settings.choices.reasoning_effort;
  const isSupported =
    !efforts || effort === undefined || listSelectEntries(efforts).some(({ value }) => value === effort);
  if (!isSupported && wanted.reasoning_effort !== undefined) {
    throw invalidOptionError(`this model has no reasoning effort ${JSON.stringify(effort)}.`);
  }
  await storeOwnerChoices(routed, { model, reasoning_effort: isSupported ? effort : efforts.currentValue });
}

async function configure(routed: LegacyCall): Promise<unknown> {
  const { call } = routed;
  const { mode, ...wanted } = requestedChoices(call);
  if (mode === undefined && Object.keys(wanted).length === 0) {
    throw invalidOptionError("the legacy runtime takes a mode, a model and a reasoning_effort, each as a string.");
  }
  await storeConfiguredConversation(routed, await inspectLegacyConversation(routed));
  const precedent = await ensureLegacyPrecedent(routed);
  if (mode !== undefined) await chooseThreadMode(routed, mode, precedent);
  else await chooseLegacyModel(routed, await decideSettings(routed, precedent), wanted);
  const pickers = await showLegacyPickers(routed, await decideSettings(routed, precedent));
  return buildOptionAnswer(call, pickers);
}

function refuseOnLegacyLane({ call }: LegacyCall): Promise<never> {
  const message = `${call.method} is not available on the legacy runtime. Send /migrate in this conversation first.`;
  return Promise.reject(refusal("unsupported", message));
}

async function answerLegacyOptions(routed: LegacyCall): Promise<Pickers> {
  const { services, call } = routed;
  const precedent = await readLegacyPrecedent(services, await inspectLegacyConversation(routed), call.params);
  const settings = await previewThreadSettings(routed, precedent);
  const { modes, configOptions } = await askLegacyPickers(services, settings);
  return { modes, configOptions };
}

async function renameLegacyConversation(routed: LegacyCall): Promise<{ title: string }> {
  const { services, route, call } = routed;
  const { title } = parseParams(titleParams, call.params);
  await storeConfiguredConversation(routed, await inspectLegacyConversation(routed));
  await services.store.decide((sql) => putChoices(sql, route.conversationId, { title }));
  return { title };
}

async function handleUnopened(routed: LegacyCall): Promise<unknown> {
  switch (routed.call.method) {
    case AGENT_METHODS.session_options:
      return answerLegacyOptions(routed);
    case AGENT_METHODS.session_set_title:
    case EXTENSIONS.session_rename:
      return renameLegacyConversation(routed);
    case EXTENSIONS.session_read:
      return replayLegacy(routed, await inspectLegacyConversation(routed));
    default:
      return refuseOnLegacyLane(routed);
  }
}

/** Closes the thread. Its runtime holds the only live context, so it is kept while another thread leads to it. */
async function close({ services: { threads, legacySessions }, thread }: AdmittedCall): Promise<void> {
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
  steer: refuseOnLegacyLane,
  configure,
  handleUnopened,
  show,
  // A cancel reaches the runtime through its turn's signal, and it takes no other notification.
  notify: () => {},
  close,
};
