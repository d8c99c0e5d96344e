// One prompt on the legacy lane: the offer to migrate, the runtime's start, and the turn itself.

import { statSync } from "node:fs";
import type { PromptResponse } from "@agentclientprotocol/sdk/unstable";
import { attempt } from "es-toolkit";
import { inPlainWords, isModelRefusal } from "../../codex/acp-errors.ts";
import { gatewayDefinition } from "../../codex/gateway-request.ts";
import type { Inspection } from "../../conversations/inspection.ts";
import type { LegacySettings } from "../../legacy-adapter/opening.ts";
import { promptParamsSchema, promptText } from "../../legacy-adapter/prompt-text.ts";
import type { TurnSink } from "../../legacy-adapter/run-turn.ts";
import { TurnRecorder } from "../../legacy-adapter/turn-recorder.ts";
import { lookAt } from "../../operations/looks.ts";
import { legacyPrecedent } from "../../operations/precedent.ts";
import { refusal } from "../../protocol/refusal.ts";
import { currentPathOf } from "../../rollouts/read-rollout.ts";
import { isCompressed } from "../../rollouts/rollout-files.ts";
import { untilAborted } from "../../rpc/abort.ts";
import { parseParams } from "../../rpc/params.ts";
import { code } from "../../shared/markdown.ts";
import { type ModelOffer, modelFor, usualModel } from "../../shared/model-offer.ts";
import { foldersOf, type Precedent } from "../../shared/permissions/turn-permissions.ts";
import { keepConversation } from "../../store/conversations.ts";
import { migrationsOf } from "../../store/migrations.ts";
import { addTurn, captureNativeId, turnsElsewhere } from "../../store/turns.ts";
import { CANCELLED, NOT_SENT, permissionRequest, sessionUpdate } from "../messages.ts";
import { Presenter } from "../presentation/presenter.ts";
import { offerToBringBack } from "../questions/first-prompt.ts";
import type { Settings } from "../session/thread-settings.ts";
import { askConsent } from "./consent.ts";
import { storeHeldMode } from "./held-mode.ts";
import type { LegacyVisit } from "./lane.ts";
import { markRunning, START_AGAIN } from "./lane.ts";
import { askLegacyOffer, legacyPickers } from "./legacy-pickers.ts";
import {
  amnesiaNotice,
  LEGACY_MODEL_REFUSED,
  legacyModelNotice,
  NO_LEGACY_MODEL,
  notSentNotice,
  otherWindowNotice,
  permissionNotices,
} from "./notices.ts";
import { type Pickers, selectIn } from "./pickers.ts";
import { knownPrecedent, requireWorkspace, type Settled, settle, tell } from "./settings.ts";

export function inspect({ services, route, signal }: LegacyVisit): Promise<Inspection> {
  return untilAborted(lookAt(services.catalog, route.conversationId, "last"), signal);
}

export async function precedentNow(routed: LegacyVisit): Promise<Precedent> {
  return knownPrecedent(routed) ?? legacyPrecedent(routed.services, await inspect(routed), routed.thread.state.params);
}

async function runtimeSettings({ services, signal }: LegacyVisit, settings: Settings): Promise<LegacySettings> {
  const { mode, asksEveryCommand, choices, precedent } = settings;
  const gateway = await untilAborted(services.gateway.inForce(), signal);
  return {
    mode,
    asksEveryCommand,
    folders: foldersOf(precedent),
    model: choices.model,
    effort: choices.reasoning_effort,
    gateway: gateway && gatewayDefinition(gateway),
  };
}

/**
 * Picks the model and effort that the pickers show. If there is no model picker, the user's choice is used, and only
 * ChatGPT's catalog limits it.
 */
function modelToRun(
  pickers: Pickers,
  offer: ModelOffer,
  wanted: LegacySettings,
): Pick<LegacySettings, "model" | "effort"> {
  const fallbackModel = offer.usesChatGpt ? modelFor(offer, wanted.model ?? null) : wanted.model;
  return {
    model: selectIn(pickers, "model")?.currentValue ?? fallbackModel ?? undefined,
    effort: selectIn(pickers, "reasoning_effort")?.currentValue ?? wanted.effort,
  };
}

/** Asks only about lost denials. The legacy runtime can still ask before every command, so that needs no consent. */
function askAboutDenials(routed: LegacyVisit, { lostDenials }: Settings): Promise<PromptResponse | typeof START_AGAIN> {
  return askConsent(routed, { lostDenials, needsConsent: false });
}

/**
 * Decides the settings, and asks for consent until none is needed. They are decided anew after each question, because
 * the user may have changed the mode while that was open.
 */
async function settleWithConsent(routed: LegacyVisit, inspection: Inspection): Promise<Settled | PromptResponse> {
  let mustAnnounce = false;
  for (;;) {
    const settings = await settle(
      routed,
      await legacyPrecedent(routed.services, inspection, routed.thread.state.params),
    );
    mustAnnounce ||= settings.mustBeAnnounced;
    if (settings.lostDenials.length === 0) return { ...settings, mustBeAnnounced: mustAnnounce };
    const answer = await askAboutDenials(routed, settings);
    if (answer !== START_AGAIN) return answer;
  }
}

async function startRuntime(
  routed: LegacyVisit,
  inspection: Inspection,
  offer: ModelOffer,
  settings: Settled,
  mustAnnounce: boolean,
): Promise<void> {
  const { services, thread, route, signal } = routed;
  const { client, store, legacySessions } = services;
  const { conversation, host } = inspection;
  const { params } = thread.state;
  await requireWorkspace(settings);
  const pickers = await untilAborted(legacyPickers(services, settings), signal);
  const wanted = await runtimeSettings(routed, settings);
  await store.write((sql) => keepConversation(sql, host), signal);

  const toRun = modelToRun(pickers, offer, wanted);
  const servers = Array.isArray(params.mcpServers) ? params.mcpServers : [];
  const unusable = await legacySessions.get(route.conversationId).start(wanted, toRun, servers, signal);

  if (conversation.turns.total > 0) client.notice(thread.id, amnesiaNotice(inspection));
  const asked = wanted.model ?? offer.model;
  const isReplaced = offer.usesChatGpt && asked !== null && toRun.model !== undefined && asked !== toRun.model;
  if (isReplaced) client.notice(thread.id, legacyModelNotice(asked, String(toRun.model)));
  if (mustAnnounce || settings.mustBeAnnounced || offer.usesChatGpt) tell(routed, settings, pickers);
  introduce(routed, settings);
  if (unusable.length > 0) {
    client.notice(thread.id, `The legacy runtime cannot use these MCP servers: ${unusable.map(code).join(", ")}.`);
  }
}

function introduce({ services, thread }: LegacyVisit, settings: Settled): void {
  if (thread.state.isIntroduced && !settings.mustBeAnnounced) return;
  for (const text of permissionNotices(settings)) services.client.notice(thread.id, text);
  thread.apply({ type: "introduced" });
}

/**
 * Reads the size of each of the conversation's migrated sessions. The sizes are stored with a legacy turn, so that a
 * later migration can put the turn in its place among theirs.
 */
async function migratedSizes({ services: { store, places }, route }: LegacyVisit): Promise<Record<string, number>> {
  const sizes: Record<string, number> = {};
  for (const { sessionId } of await store.read((sql) => migrationsOf(sql, route.conversationId))) {
    const path = await currentPathOf(places.codexHome, sessionId).catch(() => undefined);
    const size = path && !isCompressed(path) && statSync(path, { throwIfNoEntry: false })?.size;
    if (size) sizes[sessionId] = size;
  }
  return sizes;
}

type Recording = Pick<TurnSink, "captured"> & { record: TurnSink["update"] };

async function recordTurn(routed: LegacyVisit, text: string): Promise<Recording> {
  const { services, thread, route, signal } = routed;
  const { client, store } = services;
  const { nativeId = null } = services.legacySessions.get(route.conversationId);
  const turn = { prompt: text, nativeId, sessionBytes: await migratedSizes(routed) };
  signal.throwIfAborted();
  const [turnsInOtherWindows, turnId] = await store.decide(
    (sql) => [turnsElsewhere(sql, route.conversationId, turn.nativeId), addTurn(sql, route.conversationId, turn)],
    signal,
  );
  if (turnsInOtherWindows > 0) client.notice(thread.id, otherWindowNotice(turnsInOtherWindows));
  const recorder = new TurnRecorder(store, turnId);
  return {
    captured: (id) => store.decide((sql) => captureNativeId(sql, turnId, id)),
    record: (update) => recorder.record(update),
  };
}

async function converse(routed: LegacyVisit, text: string): Promise<PromptResponse> {
  const { services, thread, route, signal, slot } = routed;
  const { client } = services;
  const session = services.legacySessions.get(route.conversationId);
  const { captured, record } = await recordTurn(routed, text);
  const presenter = new Presenter(client, knownPrecedent(routed)?.workspace.cwd);
  const sink: TurnSink = {
    captured,
    update: async ({ printed, ...update }) => {
      await record(update);
      for (const shown of presenter.present(update, printed)) await client.stream(sessionUpdate(thread.id, shown));
    },
    approve: async (toolCall, options, withdrawn) =>
      (await client.askPermission(permissionRequest(thread.id, toolCall, options), withdrawn)).optionId,
  };
  await storeHeldMode(routed);
  markRunning(services, thread);
  slot.release();
  const outcome = await session.prompt(text, sink, signal);
  if (outcome.end !== "error") return { stopReason: outcome.end };
  const cause = inPlainWords(outcome.message);
  if (!isModelRefusal(cause)) throw refusal("turn_failed", `The turn failed: ${cause}`, { cause });
  await services.legacyModels.forget();
  throw refusal("turn_failed", LEGACY_MODEL_REFUSED, { cause });
}

export async function prompt(routed: LegacyVisit): Promise<PromptResponse | typeof START_AGAIN> {
  const { services, thread, route, call, signal } = routed;
  const blocks = parseParams(promptParamsSchema, call.params).prompt;
  // The legacy runtime takes no image or sound. Once the chat is migrated, Codex does.
  const [unsendable] = attempt(() => promptText(blocks));
  const settings = await settle(routed, await precedentNow(routed));
  const session = services.legacySessions.get(route.conversationId);
  if (!unsendable && session.runsWith(await runtimeSettings(routed, settings))) {
    if (settings.mustBeAnnounced) tell(routed, settings, await untilAborted(legacyPickers(services, settings), signal));
    if (settings.lostDenials.length > 0) return askAboutDenials(routed, settings);
    introduce(routed, settings);
    return converse(routed, promptText(blocks));
  }

  const [inspection, offer] = await Promise.all([
    inspect(routed),
    untilAborted(askLegacyOffer(services, settings), signal),
  ]);
  const hasModel = !offer.usesChatGpt || usualModel(offer) !== undefined;
  if (!hasModel) services.client.notice(thread.id, NO_LEGACY_MODEL);
  const decision = await offerToBringBack(routed, inspection, hasModel && !unsendable);
  if (decision === "cancelled") return CANCELLED;
  if (decision === "migrated") return START_AGAIN;
  if (decision === "withheld" || !hasModel) {
    services.client.notice(thread.id, notSentNotice(inspection));
    return NOT_SENT;
  }
  if (unsendable) throw unsendable;
  const agreed = await settleWithConsent(routed, inspection);
  if ("stopReason" in agreed) return agreed;
  await startRuntime(routed, inspection, offer, agreed, settings.mustBeAnnounced);
  return converse(routed, promptText(blocks));
}
