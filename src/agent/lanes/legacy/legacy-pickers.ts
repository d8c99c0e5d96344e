// The pickers of a new session, cut down to what the legacy runtime can be given.
import { capitalize } from "es-toolkit";
import type { CatalogModel, CodexSettings } from "../../../codex/settings.ts";
import { isModelOffered, usualModel } from "../../../shared/model-offer.ts";
import type { Choices } from "../../../store/threads-and-choices.ts";
import {
  findSelectOption,
  listSelectEntries,
  type Pickers,
  type SelectOption,
  withCurrentMode,
} from "../../pickers.ts";
import type { EffectiveSettings } from "../../session/effective-settings.ts";
import type { LaneServices } from "../../session/lane-services.ts";
import { askPickersOrModes } from "../ask-pickers.ts";

const DEFAULT_EFFORT_PICKER: SelectOption = {
  id: "reasoning_effort",
  name: "Reasoning effort",
  category: "thought_level",
  type: "select",
  currentValue: "medium",
  options: ["low", "medium", "high"].map((value) => ({ value, name: capitalize(value) })),
};

/** Selects the chosen value, and adds it to the picker if it is not on offer, because it is what will run. */
function withChosenValue(select: SelectOption, chosen: string | undefined): SelectOption {
  const currentValue = chosen ?? select.currentValue;
  const entries = listSelectEntries(select);
  const isListed = entries.some(({ value }) => value === currentValue);
  return {
    ...select,
    currentValue,
    options: isListed ? entries : [...entries, { value: currentValue, name: currentValue }],
  };
}

function buildEffortPicker(model: CatalogModel | undefined, offered: SelectOption | undefined): SelectOption {
  if (!model?.efforts.length) return offered ?? DEFAULT_EFFORT_PICKER;
  const options = model.efforts.map(({ effort: value, description }) => ({
    value,
    name: capitalize(value),
    description,
  }));
  const configured = options.find(({ value }) => value === offered?.currentValue);
  return {
    ...DEFAULT_EFFORT_PICKER,
    ...offered,
    options,
    currentValue: configured?.value ?? model.defaultEffort ?? DEFAULT_EFFORT_PICKER.currentValue,
  };
}

function buildOlderModelPicker(model: SelectOption, effort: SelectOption, models: CatalogModel[]): Pickers["models"] {
  const availableModels = listSelectEntries(model).flatMap(({ value, name }) => {
    const efforts = models.find(({ slug }) => slug === value)?.efforts ?? [];
    return efforts.map(({ effort: level, description }) => ({
      modelId: `${value}[${level}]`,
      name: `${name} (${level})`,
      description,
    }));
  });
  return { currentModelId: `${model.currentValue}[${effort.currentValue}]`, availableModels };
}

/**
 * Builds the model picker. With a ChatGPT account it lists only the models that ChatGPT offers to the legacy runtime,
 * and is undefined if there are none.
 */
function buildModelPicker(
  offered: SelectOption,
  offer: CodexSettings,
  chosen: string | undefined,
): SelectOption | undefined {
  if (!offer.usesChatGpt) return withChosenValue(offered, chosen);
  const current = isModelOffered(offer, chosen ?? null) ? chosen : usualModel(offer);
  if (current === undefined) return undefined;
  const entries = listSelectEntries(offered);
  const options = offer.catalog
    .filter(({ slug }) => isModelOffered(offer, slug))
    .map(({ slug }) => entries.find(({ value }) => value === slug) ?? { value: slug, name: slug });
  return { ...offered, options, currentValue: current };
}

function narrowPickersForLegacy(offered: Pickers, offer: CodexSettings, choices: Choices): Pickers {
  const mode = findSelectOption(offered, "mode");
  const offeredModel = findSelectOption(offered, "model");
  if (!mode || !offeredModel) return offered;
  const model = buildModelPicker(offeredModel, offer, choices.model);
  if (!model) return { modes: offered.modes, configOptions: [mode] };
  const efforts = buildEffortPicker(
    offer.catalog.find(({ slug }) => slug === model.currentValue),
    findSelectOption(offered, DEFAULT_EFFORT_PICKER.id),
  );
  const isChoicePassedOver = choices.model !== undefined && choices.model !== model.currentValue;
  const effort = withChosenValue(efforts, isChoicePassedOver ? undefined : choices.reasoning_effort);
  return {
    modes: offered.modes,
    configOptions: [mode, model, effort],
    models: buildOlderModelPicker(model, effort, offer.catalog),
  };
}

/** Asks for Codex's settings in the conversation's folder, with only the models that the legacy runtime can run. */
export async function askLegacyOffer(
  { catalog, legacyModels }: LaneServices,
  { precedent }: EffectiveSettings,
): Promise<CodexSettings> {
  return legacyModels.narrow((await catalog.readCodexSettings(precedent.workspace.cwd)).settings);
}

export async function askLegacyPickers(services: LaneServices, settings: EffectiveSettings): Promise<Pickers> {
  const [offered, offer] = await Promise.all([
    askPickersOrModes(services.upstream, settings.precedent.workspace),
    askLegacyOffer(services, settings),
  ]);
  return withCurrentMode(narrowPickersForLegacy(offered, offer, settings.choices), settings.mode);
}
