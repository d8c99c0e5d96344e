// Reads and changes the data from which a client draws its mode and model pickers.
import type {
  SessionConfigOption,
  SessionConfigSelectOption,
  SessionModeState,
} from "@agentclientprotocol/sdk/unstable";

/** `models` is the older form of the model picker, which some clients still read. */
export type Pickers = {
  modes: SessionModeState;
  configOptions?: SessionConfigOption[] | null;
  models?: { currentModelId: string; availableModels: { modelId: string; name: string; description: string }[] };
};

export type SelectOption = Extract<SessionConfigOption, { type: "select" }>;

export function findSelectOption(
  { configOptions }: Pick<Pickers, "configOptions">,
  id: string,
): SelectOption | undefined {
  return configOptions?.find((option): option is SelectOption => option.id === id && option.type === "select");
}

export function listSelectEntries({ options }: SelectOption): SessionConfigSelectOption[] {
  return options.flatMap((entry) => ("group" in entry ? entry.options : [entry]));
}

export function withSelectValue(
  options: SessionConfigOption[],
  id: string,
  currentValue: string,
): SessionConfigOption[] {
  return options.map((option) => (option.id === id && option.type === "select" ? { ...option, currentValue } : option));
}

export function withCurrentMode<Shown extends Pickers>(pickers: Shown, mode: string): Shown {
  const { modes, configOptions } = pickers;
  return {
    ...pickers,
    modes: { ...modes, currentModeId: mode },
    configOptions: configOptions && withSelectValue(configOptions, "mode", mode),
  };
}

/** Returns the current value of each select option, by the option's id. */
export function collectCurrentValues({ configOptions }: Pick<Pickers, "configOptions">): Record<string, string> {
  const selects = (configOptions ?? []).filter((option) => option.type === "select");
  return Object.fromEntries(selects.map(({ id, currentValue }) => [id, currentValue]));
}

/** Selects the wanted values. One that is not on offer is passed over, as codex-acp does with the options of a load. */
export function withOfferedValues(
  options: SessionConfigOption[],
  wanted: Record<string, string | undefined>,
): SessionConfigOption[] {
  return options.map((option) => {
    const currentValue = wanted[option.id];
    if (option.type !== "select" || currentValue === undefined) return option;
    return listSelectEntries(option).some(({ value }) => value === currentValue) ? { ...option, currentValue } : option;
  });
}
