// The pickers of a new session, cut down to what the legacy runtime can be given.
import { capitalize } from "es-toolkit";
import type { CatalogModel, CodexSettings } from "../../codex/settings.ts";
import { isOffered, usualModel } from "../../shared/model-offer.ts";
import type { Choices } from "../../store/routes.ts";
import type { LaneServices } from "../session/lane-services.ts";
import type { Settings } from "../session/thread-settings.ts";
import { offeredPickers } from "./ask-pickers.ts";
import { entriesOf, type Pickers, type Select, selectIn, withMode } from "./pickers.ts";

const EFFORT: Select = {
  id: "reasoning_effort",
  name: "Reasoning effort",
  category: "thought_level",
  type: "select",
  currentValue: "medium",
  options: ["low", "medium", "high"].map((value) => ({ value, name: capitalize(value) })),
};

/** Selects the chosen value, and adds it to the picker if it is not on offer, because it is what will run. */
function showing(select: Select, chosen: string | undefined): Select {
  const currentValue = chosen ?? select.currentValue;
  const entries = entriesOf(select);
  const isListed = entries.some(({ value }) => value === currentValue);
  return {
    ...select,
    currentValue,
    options: isListed ? entries : [...entries, { value: currentValue, name: currentValue }],
  };
}

function effortsOf(model: CatalogModel | undefined, offered: Select | undefined): Select {
  if (!model?.efforts.length) return offered ?? EFFORT;
  const options = model.efforts.map(({ effort: value, description }) => ({
    value,
    name: capitalize(value),
    description,
  }));
  const configured = options.find(({ value }) => value === offered?.currentValue);
  return {
    ...EFFORT,
    ...offered,
    options,
    currentValue: configured?.value ?? model.defaultEffort ?? EFFORT.currentValue,
  };
}

function olderModelPicker(model: Select, effort: Select, models: CatalogModel[]): Pickers["models"] {
  const availableModels = entriesOf(model).flatMap(({ value, name }) => {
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
function modelPicker(offered: Select, offer: CodexSettings, chosen: string | undefined): Select | undefined {
  if (!offer.usesChatGpt) return showing(offered, chosen);
  const current = isOffered(offer, chosen ?? null) ? chosen : usualModel(offer);
  if (current === undefined) return undefined;
  const entries = entriesOf(offered);
  const options = offer.catalog
    .filter(({ slug }) => isOffered(offer, slug))
    .map(({ slug }) => entries.find(({ value }) => value === slug) ?? { value: slug, name: slug });
  return { ...offered, options, currentValue: current };
}

function legacyPickersFrom(offered: Pickers, offer: CodexSettings, choices: Choices): Pickers {
  const mode = selectIn(offered, "mode");
  const offeredModel = selectIn(offered, "model");
  if (!mode || !offeredModel) return offered;
  const model = modelPicker(offeredModel, offer, choices.model);
  if (!model) return { modes: offered.modes, configOptions: [mode] };
  const efforts = effortsOf(
    offer.catalog.find(({ slug }) => slug === model.currentValue),
    selectIn(offered, EFFORT.id),
  );
  const isChoicePassedOver = choices.model !== undefined && choices.model !== model.currentValue;
  const effort = showing(efforts, isChoicePassedOver ? undefined : choices.reasoning_effort);
  return {
    modes: offered.modes,
    configOptions: [mode, model, effort],
    models: olderModelPicker(model, effort, offer.catalog),
  };
}

/** Asks for Codex's settings in the conversation's folder, with only the models that the legacy runtime can run. */
export async function askLegacyOffer(
  { catalog, legacyModels }: LaneServices,
  { precedent }: Settings,
): Promise<CodexSettings> {
  return legacyModels.narrow((await catalog.codexSettings(precedent.workspace.cwd)).settings);
}

export async function legacyPickers(services: LaneServices, settings: Settings): Promise<Pickers> {
  const [offered, offer] = await Promise.all([
    offeredPickers(services.upstream, settings.precedent.workspace),
    askLegacyOffer(services, settings),
  ]);
  return withMode(legacyPickersFrom(offered, offer, settings.choices), settings.mode);
}
