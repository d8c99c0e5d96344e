// Decides the model that a migrated session goes on with.
import {
  adviseOwnCodex,
  describeAbsence,
  describeLackOfModels,
  describeRefusedDefault,
} from "../../codex/model-advice.ts";
import { dropModelsCache } from "../../codex/models-cache.ts";
import { refusal } from "../../protocol/refusal.ts";
import { code, plain } from "../../shared/markdown.ts";
import {
  compHashOf,
  isOffered,
  isOnlyInOwnCodex,
  modelAskedBy,
  modelFor,
  modelOnOpening,
  type RecordedModels,
  refusedDefault,
  usualModel,
} from "../../shared/model-offer.ts";
import { forgetChoice } from "../../store/routes.ts";
import { migrationInForce } from "../session/route.ts";
import type { Settings, Tuning } from "../session/thread-settings.ts";
import type { MigratedVisit } from "./lane.ts";

export type Chosen = Pick<Settings, "choices" | "precedent">;

const ADVICE_CHARS = 2000;

/**
 * Resolves the model for the next turn: the user's choice or else the session's own, if that is still offered. Left to
 * itself, codex-acp would use the configured model, even one that the account does not have.
 */
export function modelOf({ choices, precedent: { models } }: Chosen): string | undefined {
  if (!models) return choices.model;
  return modelFor(models.offer, choices.model ?? modelAskedBy(models.offer, models)) ?? undefined;
}

/** Resolves the model and its effort. The last turn's effort is kept only with the model that it was chosen for. */
export function tuningOf(chosen: Chosen): Tuning {
  const { choices, precedent } = chosen;
  const model = modelOf(chosen);
  const recorded = model === precedent.models?.lastTurn ? precedent.models?.lastEffort : undefined;
  return { model, reasoning_effort: choices.reasoning_effort ?? recorded ?? undefined };
}

/**
 * Returns the model and effort that the session has to be saved with again, if any, since codex-acp saves it with the
 * configured model as it opens it. The user's choice is left out until a turn has run with it, because another app
 * would have the session summarised for that model.
 */
export function tuningToRestore({ precedent }: Chosen): Tuning | undefined {
  const { models } = precedent;
  const recorded = tuningOf({ choices: {}, precedent });
  if (!models || recorded.model === undefined) return undefined;
  const isAsOpened = recorded.model === modelOnOpening(models.offer);
  return isAsOpened && recorded.reasoning_effort === undefined ? undefined : recorded;
}

/**
 * Whether the session is saved with a model that only the user's own, newer Codex offers. Opening it here would lose
 * that model, because the bridge's Codex could not save the session with it again.
 */
export function isOnModelOfNewerCodex({ precedent: { models } }: Chosen): boolean {
  return models !== undefined && isOnlyInOwnCodex(models.offer, models.saved ?? models.lastTurn);
}

export function requireModel({ services }: MigratedVisit, { precedent: { models } }: Chosen): void {
  if (!models?.offer.usesChatGpt || usualModel(models.offer) !== undefined) return;
  throw refusal("unavailable", `Nothing was sent. ${describeLackOfModels(models.offer, services.programs.env)}`);
}

export function amendModels(
  { thread, route }: MigratedVisit,
  { precedent }: Chosen,
  changes: Partial<RecordedModels>,
): void {
  const { models } = precedent;
  if (models) thread.apply({ type: "entered", route, precedent: { ...precedent, models: { ...models, ...changes } } });
}

/** Notes the model of a turn that was just sent, because the rollout is not read again while the session is open. */
export function noteModelOfTurn(routed: MigratedVisit, settings: Settings): void {
  const { models } = settings.precedent;
  if (!models) return;
  const { model: lastTurn = null, reasoning_effort: lastEffort = null } = tuningOf(settings);
  amendModels(routed, settings, { lastTurn, lastEffort, lastCompHash: compHashOf(models.offer, lastTurn) });
}

/**
 * Forgets the stored choice of a model once a turn has run with it. The session then has the model on record, and a
 * later choice in any other program can take its place.
 */
export async function forgetChosenModel(
  { services, route }: MigratedVisit,
  { choices: { model } }: Chosen,
): Promise<void> {
  if (model === undefined || !migrationInForce(route)) return;
  await services.store.tryWrite((sql) => forgetChoice(sql, route.ownerId, "model", model));
}

/**
 * Drops Codex's cached catalog and closes the session, after ChatGPT has refused its model. The next prompt then opens
 * it anew, on a model that is still offered.
 */
export async function forgetModels(
  { services, route }: MigratedVisit,
  { precedent: { models } }: Chosen,
): Promise<void> {
  if (!models?.offer.usesChatGpt) return;
  await dropModelsCache(services.places.codexHome);
  await services.upstreamSessions.get(route.nativeId).close();
}

/** Tells the user that the conversation's own model is no longer offered, before the first reply on another. */
export function replacedModelNotices(
  { choices, precedent: { models } }: Chosen,
  current: string | undefined,
): string[] {
  const previous = choices.model ?? models?.lastTurn;
  if (!models || !previous || !current || previous === current || isOffered(models.offer, previous)) return [];
  const { offer } = models;
  const wayToIt = adviseOwnCodex(offer, previous);
  const cause = wayToIt ? "is not offered to the Codex that the bridge runs" : describeAbsence(offer, previous);
  const configured = refusedDefault(offer);
  const advice = wayToIt ?? (configured && describeRefusedDefault(offer, configured));
  const notice = `This conversation's model, ${code(previous)}, ${cause}. It continues with ${code(current)}.`;
  return advice ? [notice, plain(advice, ADVICE_CHARS)] : [notice];
}
