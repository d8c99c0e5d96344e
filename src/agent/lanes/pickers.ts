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

export type Select = Extract<SessionConfigOption, { type: "select" }>;

export function selectIn({ configOptions }: Pick<Pickers, "configOptions">, id: string): Select | undefined {
  return configOptions?.find((option): option is Select => option.id === id && option.type === "select");
}

export function entriesOf({ options }: Select): SessionConfigSelectOption[] {
  return options.flatMap((entry) => ("group" in entry ? entry.options : [entry]));
}

export function withValue(options: SessionConfigOption[], id: string, currentValue: string): SessionConfigOption[] {
  return options.map((option) => (option.id === id && option.type === "select" ? { ...option, currentValue } : option));
}

export function withMode<Shown extends Pickers>(pickers: Shown, mode: string): Shown {
  const { modes, configOptions } = pickers;
  return {
    ...pickers,
    modes: { ...modes, currentModeId: mode },
    configOptions: configOptions && withValue(configOptions, "mode", mode),
  };
}

/** Returns the current value of each select option, by the option's id. */
export function valuesIn({ configOptions }: Pick<Pickers, "configOptions">): Record<string, string> {
  const selects = (configOptions ?? []).filter((option) => option.type === "select");
  return Object.fromEntries(selects.map(({ id, currentValue }) => [id, currentValue]));
}

/** Selects the wanted values. One that is not on offer is passed over, as codex-acp does with the options of a load. */
export function withOffered(
  options: SessionConfigOption[],
  wanted: Record<string, string | undefined>,
): SessionConfigOption[] {
  return options.map((option) => {
    const currentValue = wanted[option.id];
    if (option.type !== "select" || currentValue === undefined) return option;
    return entriesOf(option).some(({ value }) => value === currentValue) ? { ...option, currentValue } : option;
  });
}
