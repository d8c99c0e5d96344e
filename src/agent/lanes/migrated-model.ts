// The model that a migrated session goes on with.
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

/** Left to itself, codex-acp would go on with the configured model, even one that the account does not have. */
export function modelOf({ choices, precedent: { models } }: Chosen): string | undefined {
  if (!models) return choices.model;
  return modelFor(models.offer, choices.model ?? modelAskedBy(models.offer, models)) ?? undefined;
}

/** An effort suits the model that it was chosen for, so the last turn's is kept only together with its model. */
export function tuningOf(chosen: Chosen): Tuning {
  const { choices, precedent } = chosen;
  const model = modelOf(chosen);
  const recorded = model === precedent.models?.lastTurn ? precedent.models?.lastEffort : undefined;
  return { model, reasoning_effort: choices.reasoning_effort ?? recorded ?? undefined };
}

/**
 * What the session has to be saved with again, since codex-acp saves it with the configured model as it opens it.
 * A pick counts only from its first turn on, because another app would have the session summarised for it.
 */
export function tuningToRestore({ precedent }: Chosen): Tuning | undefined {
  const { models } = precedent;
  const recorded = tuningOf({ choices: {}, precedent });
  if (!models || recorded.model === undefined) return undefined;
  const isAsOpened = recorded.model === modelOnOpening(models.offer);
  return isAsOpened && recorded.reasoning_effort === undefined ? undefined : recorded;
}

/** The bridge's Codex could not save it with that model again. */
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

/** For a turn that has been sent. The file is not read again for as long as the session is open. */
export function noteModelOfTurn(routed: MigratedVisit, settings: Settings): void {
  const { models } = settings.precedent;
  if (!models) return;
  const { model: lastTurn = null, reasoning_effort: lastEffort = null } = tuningOf(settings);
  amendModels(routed, settings, { lastTurn, lastEffort, lastCompHash: compHashOf(models.offer, lastTurn) });
}

/** The session now has it on record, so a later choice in any other program can take its place. */
export async function forgetChosenModel(
  { services, route }: MigratedVisit,
  { choices: { model } }: Chosen,
): Promise<void> {
  if (model === undefined || !migrationInForce(route)) return;
  await services.store.tryWrite((sql) => forgetChoice(sql, route.ownerId, "model", model));
}

/** After the service has refused the model. The next prompt opens the session anew, on one that is still offered. */
export async function forgetModels(
  { services, route }: MigratedVisit,
  { precedent: { models } }: Chosen,
): Promise<void> {
  if (!models?.offer.usesChatGpt) return;
  await dropModelsCache(services.places.codexHome);
  await services.upstreamSessions.get(route.nativeId).close();
}

/** For the first reply on another model, if the conversation's own model is not the one that answers. */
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
