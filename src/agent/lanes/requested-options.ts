import { AGENT_METHODS } from "@agentclientprotocol/sdk/unstable";
import { pick } from "es-toolkit";
import { EXTENSIONS } from "../../codex/acp-methods.ts";
import { fieldsOf } from "../../rpc/message.ts";
import type { Choices } from "../../store/threads-and-choices.ts";
import type { Call } from "../call.ts";
import type { Pickers } from "../pickers.ts";

/** The options that the bridge stores, under codex-acp's ids. */
type StoredOptions = Pick<Choices, "mode" | "model" | "reasoning_effort">;

/** `session/set_model` names a model and its effort together, as in `gpt-5.4[high]`. */
const MODEL_WITH_EFFORT = /^([^[]+)(?:\[(.+)\])?$/;

function listOptionEntries({ method, params }: Call): [unknown, unknown][] {
  if (method === AGENT_METHODS.session_set_mode) return [["mode", params.modeId]];
  if (method === AGENT_METHODS.session_set_config_option) return [[params.configId, params.value]];
  if (method === EXTENSIONS.session_set_model) {
    const modelId = typeof params.modelId === "string" ? params.modelId : "";
    const [, model, effort] = MODEL_WITH_EFFORT.exec(modelId) ?? [];
    return [
      ["model", model],
      ["reasoning_effort", effort],
    ];
  }
  const initial = Array.isArray(params.configOptions) ? params.configOptions.map(fieldsOf) : [];
  return initial.map(({ configId, value }) => [configId, value]);
}

/**
 * Returns the options that a call sets, whether by a method of its own such as `session/set_mode`, as a config option,
 * or in the params of a load, resume or fork.
 */
export function optionsSetBy(call: Call): Record<string, string> {
  return Object.fromEntries(
    listOptionEntries(call).filter(([id, value]) => typeof id === "string" && typeof value === "string"),
  );
}

export function requestedChoices(call: Call): StoredOptions {
  return pick(optionsSetBy(call), ["mode", "model", "reasoning_effort"]);
}

/** Builds the answer to a call that sets an option. Only `session/set_config_option` is answered with the options. */
export function buildOptionAnswer({ method }: Call, { configOptions }: Pickers): Pick<Pickers, "configOptions"> {
  return method === AGENT_METHODS.session_set_config_option ? { configOptions: configOptions ?? [] } : {};
}
