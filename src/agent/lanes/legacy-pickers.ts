// The pickers of a new session, cut down to what the legacy runtime can be given.
import { capitalize } from "es-toolkit";
import type { CatalogModel } from "../../codex/settings.ts";
import type { Choices } from "../../store/routes.ts";
import type { Bridge } from "../bridge.ts";
import { entriesOf, offeredPickers, type Pickers, type Select, selectIn, withMode } from "./pickers.ts";
import type { Settings } from "./settings.ts";

const EFFORT: Select = {
  id: "reasoning_effort",
  name: "Reasoning effort",
  category: "thought_level",
  type: "select",
  currentValue: "medium",
  options: ["low", "medium", "high"].map((value) => ({ value, name: capitalize(value) })),
};

/** What was chosen is what runs, so it is shown even if it is not on offer. */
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

function legacyPickersFrom(offered: Pickers, models: CatalogModel[], choices: Choices): Pickers {
  const mode = selectIn(offered, "mode");
  const offeredModel = selectIn(offered, "model");
  if (!mode || !offeredModel) return offered;
  const model = showing(offeredModel, choices.model);
  const efforts = effortsOf(
    models.find(({ slug }) => slug === model.currentValue),
    selectIn(offered, EFFORT.id),
  );
  const effort = showing(efforts, choices.reasoning_effort);
  return {
    modes: offered.modes,
    configOptions: [mode, model, effort],
    models: olderModelPicker(model, effort, models),
  };
}

export async function legacyPickers({ upstream, catalog }: Bridge, settings: Settings): Promise<Pickers> {
  const [offered, codex] = await Promise.all([
    offeredPickers(upstream, settings.precedent.workspace),
    catalog.codexSettings(),
  ]);
  return withMode(legacyPickersFrom(offered, codex.settings.catalog, settings.choices), settings.mode);
}
