// Decides the model that a migrated session goes on with.
import {
  adviseOwnCodex,
  describeLackOfModels,
  describeModelAbsence,
  describeRefusedDefault,
} from "../../../codex/model-advice.ts";
import { dropModelsCache } from "../../../codex/models-cache.ts";
import { refusal } from "../../../protocol/refusal.ts";
import { escapeMarkdown, inlineCode } from "../../../shared/markdown.ts";
import {
  chooseOfferedModel,
  chooseRecordedModel,
  compHashOf,
  findRefusedDefault,
  isModelOffered,
  isOnlyInOwnCodex,
  modelOnOpening,
  type RecordedModels,
  usualModel,
} from "../../../shared/model-offer.ts";
import { dropChoiceIfUnchanged } from "../../../store/threads-and-choices.ts";
import type { EffectiveSettings, ModelTuning } from "../../session/effective-settings.ts";
import { activeMigrationOf } from "../../session/route.ts";
import type { MigratedCall } from "../lane.ts";

export type ModelInputs = Pick<EffectiveSettings, "choices" | "precedent">;

const ADVICE_CHARS = 2000;

/**
 * Resolves the model for the next turn: the user's choice or else the session's own, if that is still offered. Left to
 * itself, codex-acp would use the configured model, even one that the account does not have.
 */
export function resolveTurnModel({ choices, precedent: { models } }: ModelInputs): string | undefined {
  if (!models) return choices.model;
  return chooseOfferedModel(models.offer, choices.model ?? chooseRecordedModel(models.offer, models)) ?? undefined;
}

/** Resolves the model and its effort. The last turn's effort is kept only with the model that it was chosen for. */
export function resolveTuning(chosen: ModelInputs): ModelTuning {
  const { choices, precedent } = chosen;
  const model = resolveTurnModel(chosen);
  const recorded = model === precedent.models?.lastTurn ? precedent.models?.lastEffort : undefined;
  return { model, reasoning_effort: choices.reasoning_effort ?? recorded ?? undefined };
}

/**
 * Returns the model and effort that the session has to be saved with again, if any, since codex-acp saves it with the
 * configured model as it opens it. The user's choice is left out until a turn has run with it, because another app
 * would have the session summarised for that model.
 */
export function tuningToRestore({ precedent }: ModelInputs): ModelTuning | undefined {
  const { models } = precedent;
  const recorded = resolveTuning({ choices: {}, precedent });
  if (!models || recorded.model === undefined) return undefined;
  const isAsOpened = recorded.model === modelOnOpening(models.offer);
  return isAsOpened && recorded.reasoning_effort === undefined ? undefined : recorded;
}

/**
 * Whether the session is saved with a model that only the user's own, newer Codex offers. Opening it here would lose
 * that model, because the bridge's Codex could not save the session with it again.
 */
export function isOnModelOfNewerCodex({ precedent: { models } }: ModelInputs): boolean {
  return models !== undefined && isOnlyInOwnCodex(models.offer, models.saved ?? models.lastTurn);
}

export function requireModel({ services }: MigratedCall, { precedent: { models } }: ModelInputs): void {
  if (!models?.offer.usesChatGpt || usualModel(models.offer) !== undefined) return;
  throw refusal("unavailable", `Nothing was sent. ${describeLackOfModels(models.offer, services.programs.env)}`);
}

export function amendRecordedModels(
  { thread, route }: MigratedCall,
  { precedent }: ModelInputs,
  changes: Partial<RecordedModels>,
): void {
  const { models } = precedent;
  if (models) thread.apply({ type: "entered", route, precedent: { ...precedent, models: { ...models, ...changes } } });
}

/** Notes the model of a turn that was just sent, because the rollout is not read again while the session is open. */
export function noteModelOfTurn(routed: MigratedCall, settings: EffectiveSettings): void {
  const { models } = settings.precedent;
  if (!models) return;
  const { model: lastTurn = null, reasoning_effort: lastEffort = null } = resolveTuning(settings);
  amendRecordedModels(routed, settings, { lastTurn, lastEffort, lastCompHash: compHashOf(models.offer, lastTurn) });
}

/**
 * Forgets the stored choice of a model once a turn has run with it. The session then has the model on record, and a
 * later choice in any other program can take its place.
 */
export async function forgetChosenModel(
  { services, route }: MigratedCall,
  { choices: { model } }: ModelInputs,
): Promise<void> {
  if (model === undefined || !activeMigrationOf(route)) return;
  await services.store.tryWrite((sql) => dropChoiceIfUnchanged(sql, route.ownerId, "model", model));
}

/**
 * Drops Codex's cached catalog and closes the session, after ChatGPT has refused its model. The next prompt then opens
 * it anew, on a model that is still offered.
 */
export async function forgetOfferedModels(
  { services, route }: MigratedCall,
  { precedent: { models } }: ModelInputs,
): Promise<void> {
  if (!models?.offer.usesChatGpt) return;
  await dropModelsCache(services.places.codexHome);
  await services.upstreamSessions.get(route.nativeId).close();
}

/** Tells the user that the conversation's own model is no longer offered, before the first reply on another. */
export function replacedModelNotices(
  { choices, precedent: { models } }: ModelInputs,
  current: string | undefined,
): string[] {
  const previous = choices.model ?? models?.lastTurn;
  if (!models || !previous || !current || previous === current || isModelOffered(models.offer, previous)) return [];
  const { offer } = models;
  const wayToIt = adviseOwnCodex(offer, previous);
  const cause = wayToIt ? "is not offered to the Codex that the bridge runs" : describeModelAbsence(offer, previous);
  const configured = findRefusedDefault(offer);
  const advice = wayToIt ?? (configured && describeRefusedDefault(offer, configured));
  const notice = `This conversation's model, ${inlineCode(previous)}, ${cause}. It continues with ${inlineCode(current)}.`;
  return advice ? [notice, escapeMarkdown(advice, ADVICE_CHARS)] : [notice];
}
