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
  modelAskedBy,
  modelFor,
  type RecordedModels,
  refusedDefault,
  usualModel,
} from "../../shared/model-offer.ts";
import { forgetChoice } from "../../store/routes.ts";
import { type MigratedRoute, migrationInForce } from "../session/route.ts";
import type { Visit } from "./lane.ts";
import type { Settings } from "./settings.ts";

type MigratedVisit = Visit<MigratedRoute>;
export type Chosen = Pick<Settings, "choices" | "precedent">;

const ADVICE_CHARS = 2000;

/** Left to itself, codex-acp would go on with the configured model, even one that the account does not have. */
export function modelOf({ choices, precedent: { models } }: Chosen): string | undefined {
  if (!models) return choices.model;
  return modelFor(models.offer, choices.model ?? modelAskedBy(models.offer, models)) ?? undefined;
}

/** Codex saves a session with the configured model as codex-acp opens it, and an app would then resume it on that. */
export function wouldLoseSavedModel({ precedent: { models } }: Chosen): boolean {
  if (!models?.saved) return false;
  const onOpening = models.offer.model ?? usualModel(models.offer);
  return onOpening !== undefined && onOpening !== models.saved;
}

export function requireModel({ bridge }: MigratedVisit, { precedent: { models } }: Chosen): void {
  if (!models?.offer.usesChatGpt || usualModel(models.offer) !== undefined) return;
  throw refusal("unavailable", `Nothing was sent. ${describeLackOfModels(models.offer, bridge.programs.env)}`);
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
export function noteModelOfTurn(visit: MigratedVisit, settings: Settings): void {
  const { models } = settings.precedent;
  const lastTurn = modelOf(settings) ?? null;
  if (models) amendModels(visit, settings, { lastTurn, lastCompHash: compHashOf(models.offer, lastTurn) });
}

/** The session now has it on record, so a later choice in any other program can take its place. */
export async function forgetChosenModel(
  { bridge, route }: MigratedVisit,
  { choices: { model } }: Chosen,
): Promise<void> {
  if (model === undefined || !migrationInForce(route)) return;
  await bridge.store.tryWrite((sql) => forgetChoice(sql, route.ownerId, "model", model));
}

/** After the service has refused the model. The next prompt opens the session anew, on one that is still offered. */
export async function forgetModels({ bridge, route }: MigratedVisit, { precedent: { models } }: Chosen): Promise<void> {
  if (!models?.offer.usesChatGpt) return;
  await dropModelsCache(bridge.places.codexHome);
  await bridge.natives.get(route.nativeId).close();
}

/** For the first reply on another model, if the conversation's own model is not the one that answers. */
export function replacedModelNotices(
  { choices, precedent: { models } }: Chosen,
  current: string | undefined,
): string[] {
  const had = choices.model ?? models?.lastTurn;
  if (!models || !had || !current || had === current || isOffered(models.offer, had)) return [];
  const { offer } = models;
  const wayToIt = adviseOwnCodex(offer, had);
  const cause = wayToIt ? "is not offered to the Codex that the bridge runs" : describeAbsence(offer, had);
  const configured = refusedDefault(offer);
  const advice = wayToIt ?? (configured && describeRefusedDefault(offer, configured));
  const notice = `This conversation's model, ${code(had)}, ${cause}. It continues with ${code(current)}.`;
  return advice ? [notice, plain(advice, ADVICE_CHARS)] : [notice];
}
