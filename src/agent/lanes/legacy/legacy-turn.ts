// One prompt on the legacy lane: the offer to migrate, the runtime's start, and the turn itself.

import { statSync } from "node:fs";
import type { PromptResponse } from "@agentclientprotocol/sdk/unstable";
import { attempt } from "es-toolkit";
import { isModelRefusal, unwrapServiceError } from "../../../codex/acp-errors.ts";
import { toGatewayProvider } from "../../../codex/gateway-request.ts";
import type { Inspection } from "../../../conversations/inspection.ts";
import { promptParamsSchema, toLegacyPrompt } from "../../../legacy-adapter/prompt-text.ts";
import type { LegacyTurnSink } from "../../../legacy-adapter/run-turn.ts";
import type { LegacySettings } from "../../../legacy-adapter/session-arguments.ts";
import { TurnRecorder } from "../../../legacy-adapter/turn-recorder.ts";
import { lookAtConversation } from "../../../operations/look-at-catalog.ts";
import { readLegacyPrecedent } from "../../../operations/read-precedent.ts";
import { refusal } from "../../../protocol/refusal.ts";
import { findCurrentRolloutPath } from "../../../rollouts/read-rollout.ts";
import { isCompressed } from "../../../rollouts/rollout-files.ts";
import { untilAborted } from "../../../rpc/abort.ts";
import { parseParams } from "../../../rpc/params.ts";
import { inlineCode } from "../../../shared/markdown.ts";
import { chooseOfferedModel, type ModelOffer, usualModel } from "../../../shared/model-offer.ts";
import { type Precedent, writableFoldersOf } from "../../../shared/permissions/turn-permissions.ts";
import { keepConversation } from "../../../store/conversations.ts";
import { readConversationMigrations } from "../../../store/migrations.ts";
import { addBridgeTurn, captureNativeId, countTurnsInOtherRuntimes } from "../../../store/turns.ts";
import { CANCELLED, NOT_SENT, permissionRequest, sessionUpdate } from "../../messages.ts";
import { findSelectOption, type Pickers } from "../../pickers.ts";
import { Presenter } from "../../presentation/presenter.ts";
import { offerMigration } from "../../questions/first-prompt.ts";
import type { EffectiveSettings } from "../../session/effective-settings.ts";
import { askConsent } from "../consent.ts";
import { storeHeldMode } from "../held-mode.ts";
import type { LegacyCall } from "../lane.ts";
import { markTurnRunning, START_AGAIN } from "../lane.ts";
import {
  forgottenTurnsNotice,
  LEGACY_MODEL_REFUSED,
  legacyModelNotice,
  NO_LEGACY_MODEL,
  notSentNotice,
  otherWindowNotice,
  permissionNotices,
} from "../notices.ts";
import { type DecidedSettings, decideSettings, knownPrecedent, requireWorkspace, sendPickers } from "../settings.ts";
import { askLegacyOffer, askLegacyPickers } from "./legacy-pickers.ts";

export function inspectLegacyConversation({ services, route, signal }: LegacyCall): Promise<Inspection> {
  return untilAborted(lookAtConversation(services.catalog, route.conversationId, "last"), signal);
}

export async function ensureLegacyPrecedent(routed: LegacyCall): Promise<Precedent> {
  return (
    knownPrecedent(routed) ??
    readLegacyPrecedent(routed.services, await inspectLegacyConversation(routed), routed.thread.state.params)
  );
}

async function resolveRuntimeSettings(
  { services, signal }: LegacyCall,
  settings: EffectiveSettings,
): Promise<LegacySettings> {
  const { mode, asksEveryCommand, choices, precedent } = settings;
  const gateway = await untilAborted(services.gateway.inForce(), signal);
  return {
    mode,
    asksEveryCommand,
    folders: writableFoldersOf(precedent),
    model: choices.model,
    effort: choices.reasoning_effort,
    gateway: gateway && toGatewayProvider(gateway),
  };
}

/**
 * Picks the model and effort that the pickers show. If there is no model picker, the user's choice is used, and only
 * ChatGPT's catalog limits it.
 */
function pickModelToRun(
  pickers: Pickers,
  offer: ModelOffer,
  wanted: LegacySettings,
): Pick<LegacySettings, "model" | "effort"> {
  const fallbackModel = offer.usesChatGpt ? chooseOfferedModel(offer, wanted.model ?? null) : wanted.model;
  return {
    model: findSelectOption(pickers, "model")?.currentValue ?? fallbackModel ?? undefined,
    effort: findSelectOption(pickers, "reasoning_effort")?.currentValue ?? wanted.effort,
  };
}

/** Asks only about lost denials. The legacy runtime can still ask before every command, so that needs no consent. */
function askAboutDenials(
  routed: LegacyCall,
  { lostDenials }: EffectiveSettings,
): Promise<PromptResponse | typeof START_AGAIN> {
  return askConsent(routed, { lostDenials, needsConsent: false });
}

/**
 * Decides the settings, and asks for consent until none is needed. They are decided anew after each question, because
 * the user may have changed the mode while that was open.
 */
async function decideWithConsent(
  routed: LegacyCall,
  inspection: Inspection,
): Promise<DecidedSettings | PromptResponse> {
  let mustAnnounce = false;
  for (;;) {
    const settings = await decideSettings(
      routed,
      await readLegacyPrecedent(routed.services, inspection, routed.thread.state.params),
    );
    mustAnnounce ||= settings.mustBeAnnounced;
    if (settings.lostDenials.length === 0) return { ...settings, mustBeAnnounced: mustAnnounce };
    const answer = await askAboutDenials(routed, settings);
    if (answer !== START_AGAIN) return answer;
  }
}

async function startLegacySession(
  routed: LegacyCall,
  inspection: Inspection,
  offer: ModelOffer,
  settings: DecidedSettings,
  mustAnnounce: boolean,
): Promise<void> {
  const { services, thread, route, signal } = routed;
  const { client, store, legacySessions } = services;
  const { conversation, host } = inspection;
  const { params } = thread.state;
  await requireWorkspace(settings);
  const pickers = await untilAborted(askLegacyPickers(services, settings), signal);
  const wanted = await resolveRuntimeSettings(routed, settings);
  await store.write((sql) => keepConversation(sql, host), signal);

  const toRun = pickModelToRun(pickers, offer, wanted);
  const servers = Array.isArray(params.mcpServers) ? params.mcpServers : [];
  const unusable = await legacySessions.get(route.conversationId).start(wanted, toRun, servers, signal);

  if (conversation.turns.total > 0) client.notice(thread.id, forgottenTurnsNotice(inspection));
  const asked = wanted.model ?? offer.model;
  const isReplaced = offer.usesChatGpt && asked !== null && toRun.model !== undefined && asked !== toRun.model;
  if (isReplaced) client.notice(thread.id, legacyModelNotice(asked, String(toRun.model)));
  if (mustAnnounce || settings.mustBeAnnounced || offer.usesChatGpt) sendPickers(routed, settings, pickers);
  sendPermissionNotices(routed, settings);
  if (unusable.length > 0) {
    client.notice(
      thread.id,
      `The legacy runtime cannot use these MCP servers: ${unusable.map(inlineCode).join(", ")}.`,
    );
  }
}

function sendPermissionNotices({ services, thread }: LegacyCall, settings: DecidedSettings): void {
  if (thread.state.isIntroduced && !settings.mustBeAnnounced) return;
  for (const text of permissionNotices(settings)) services.client.notice(thread.id, text);
  thread.apply({ type: "introduced" });
}

/**
 * Reads the size of each of the conversation's migrated sessions. The sizes are stored with a legacy turn, so that a
 * later migration can put the turn in its place among theirs.
 */
async function readMigratedSessionSizes({
  services: { store, places },
  route,
}: LegacyCall): Promise<Record<string, number>> {
  const sizes: Record<string, number> = {};
  for (const { sessionId } of await store.read((sql) => readConversationMigrations(sql, route.conversationId))) {
    const path = await findCurrentRolloutPath(places.codexHome, sessionId).catch(() => undefined);
    const size = path && !isCompressed(path) && statSync(path, { throwIfNoEntry: false })?.size;
    if (size) sizes[sessionId] = size;
  }
  return sizes;
}

type LegacyTurnRecording = Pick<LegacyTurnSink, "captured"> & { record: LegacyTurnSink["update"] };

async function startRecordingTurn(routed: LegacyCall, text: string): Promise<LegacyTurnRecording> {
  const { services, thread, route, signal } = routed;
  const { client, store } = services;
  const { nativeId = null } = services.legacySessions.get(route.conversationId);
  const turn = { prompt: text, nativeId, sessionBytes: await readMigratedSessionSizes(routed) };
  signal.throwIfAborted();
  const [turnsInOtherWindows, turnId] = await store.decide(
    (sql) => [
      countTurnsInOtherRuntimes(sql, route.conversationId, turn.nativeId),
      addBridgeTurn(sql, route.conversationId, turn),
    ],
    signal,
  );
  if (turnsInOtherWindows > 0) client.notice(thread.id, otherWindowNotice(turnsInOtherWindows));
  const recorder = new TurnRecorder(store, turnId);
  return {
    captured: (id) => store.decide((sql) => captureNativeId(sql, turnId, id)),
    record: (update) => recorder.record(update),
  };
}

async function sendLegacyPrompt(routed: LegacyCall, text: string): Promise<PromptResponse> {
  const { services, thread, route, signal, slot } = routed;
  const { client } = services;
  const session = services.legacySessions.get(route.conversationId);
  const { captured, record } = await startRecordingTurn(routed, text);
  const presenter = new Presenter(client, knownPrecedent(routed)?.workspace.cwd);
  const sink: LegacyTurnSink = {
    captured,
    update: async ({ printed, ...update }) => {
      await record(update);
      for (const shown of presenter.present(update, printed)) await client.stream(sessionUpdate(thread.id, shown));
    },
    approve: async (toolCall, options, withdrawn) =>
      (await client.askPermission(permissionRequest(thread.id, toolCall, options), withdrawn)).optionId,
  };
  await storeHeldMode(routed);
  markTurnRunning(services, thread);
  slot.release();
  const outcome = await session.prompt(text, sink, signal);
  if (outcome.end !== "error") return { stopReason: outcome.end };
  const cause = unwrapServiceError(outcome.message);
  if (!isModelRefusal(cause)) throw refusal("turn_failed", `The turn failed: ${cause}`, { cause });
  await services.legacyModels.forget();
  throw refusal("turn_failed", LEGACY_MODEL_REFUSED, { cause });
}

export async function prompt(routed: LegacyCall): Promise<PromptResponse | typeof START_AGAIN> {
  const { services, thread, route, call, signal } = routed;
  const blocks = parseParams(promptParamsSchema, call.params).prompt;
  // The legacy runtime takes no image or sound. Once the chat is migrated, Codex does.
  const [unsendable] = attempt(() => toLegacyPrompt(blocks));
  const settings = await decideSettings(routed, await ensureLegacyPrecedent(routed));
  const session = services.legacySessions.get(route.conversationId);
  if (!unsendable && session.isRunningWith(await resolveRuntimeSettings(routed, settings))) {
    if (settings.mustBeAnnounced)
      sendPickers(routed, settings, await untilAborted(askLegacyPickers(services, settings), signal));
    if (settings.lostDenials.length > 0) return askAboutDenials(routed, settings);
    sendPermissionNotices(routed, settings);
    return sendLegacyPrompt(routed, toLegacyPrompt(blocks));
  }

  const [inspection, offer] = await Promise.all([
    inspectLegacyConversation(routed),
    untilAborted(askLegacyOffer(services, settings), signal),
  ]);
  const hasModel = !offer.usesChatGpt || usualModel(offer) !== undefined;
  if (!hasModel) services.client.notice(thread.id, NO_LEGACY_MODEL);
  const decision = await offerMigration(routed, inspection, hasModel && !unsendable);
  if (decision === "cancelled") return CANCELLED;
  if (decision === "migrated") return START_AGAIN;
  if (decision === "withheld" || !hasModel) {
    services.client.notice(thread.id, notSentNotice(inspection));
    return NOT_SENT;
  }
  if (unsendable) throw unsendable;
  const agreed = await decideWithConsent(routed, inspection);
  if ("stopReason" in agreed) return agreed;
  await startLegacySession(routed, inspection, offer, agreed, settings.mustBeAnnounced);
  return sendLegacyPrompt(routed, toLegacyPrompt(blocks));
}
