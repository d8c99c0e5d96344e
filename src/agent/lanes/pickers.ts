// What a client draws its mode and model pickers from.
import {
  AGENT_METHODS,
  type SessionConfigOption,
  type SessionConfigSelectOption,
  type SessionModeState,
} from "@agentclientprotocol/sdk/unstable";
import type { Fields } from "../../rpc/message.ts";
import { AUTO_REVIEW, type Folders, FULL_ACCESS, READ_ONLY, WORKSPACE_WRITE } from "../../shared/permissions/modes.ts";
import type { Upstream } from "../upstream.ts";

/** `models` is the older form of the model picker, which some clients still read. */
export type Pickers = {
  modes: SessionModeState;
  configOptions?: SessionConfigOption[] | null;
  models?: { currentModelId: string; availableModels: { modelId: string; name: string; description: string }[] };
};

export type Select = Extract<SessionConfigOption, { type: "select" }>;

const BUILT_IN = [
  { id: READ_ONLY, name: "Read-only" },
  { id: WORKSPACE_WRITE, name: "Workspace access" },
  { id: AUTO_REVIEW, name: "Auto review" },
  { id: FULL_ACCESS, name: "Full access" },
];

/** For when codex-acp cannot be asked: a legacy conversation does not depend on it. */
const MODES_ALONE: Pickers = {
  modes: { currentModeId: READ_ONLY, availableModes: BUILT_IN },
  configOptions: [
    {
      id: "mode",
      name: "Mode",
      category: "mode",
      type: "select",
      currentValue: READ_ONLY,
      options: BUILT_IN.map(({ id, name }) => ({ value: id, name })),
    },
  ],
};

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

/** What a new session in these folders would offer. Asking opens nothing. */
export async function askPickers({ request }: Upstream, { cwd, additional }: Folders): Promise<Pickers> {
  const { modes, configOptions } = await request(AGENT_METHODS.session_options, {
    cwd,
    additionalDirectories: additional,
  });
  return modes ? { modes, configOptions } : MODES_ALONE;
}

/** By each option's id. */
export function valuesIn({ configOptions }: Pick<Pickers, "configOptions">): Record<string, string> {
  const selects = (configOptions ?? []).filter((option) => option.type === "select");
  return Object.fromEntries(selects.map(({ id, currentValue }) => [id, currentValue]));
}

/** What an open session has been set to. Empty if the agent does not say, as an older codex-acp does not. */
export async function optionsInForce(
  upstream: Upstream,
  sessionId: string,
  { cwd }: Fields,
): Promise<Record<string, string>> {
  const call = { method: AGENT_METHODS.session_options, params: { cwd } };
  return valuesIn(await upstream.requestFor(call, { sessionId }).catch(() => ({})));
}

export function offeredPickers(upstream: Upstream, folders: Folders): Promise<Pickers> {
  return askPickers(upstream, folders).catch(() => MODES_ALONE);
}

/** As codex-acp treats the options of a load: a value that is not on offer is passed over. */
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
