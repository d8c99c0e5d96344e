// Makes Codex save a session's model and effort without a prompt. codex-acp keeps a chosen model to itself until the
// next prompt, except that setting the collaboration mode makes it tell Codex at once.
import { AGENT_METHODS } from "@agentclientprotocol/sdk/unstable";
import { findSelectOption, listSelectEntries, type Pickers } from "../pickers.ts";
import type { ModelTuning } from "../session/effective-settings.ts";
import type { UpstreamCalls } from "../upstream.ts";

const COLLABORATION_MODE = "collaboration_mode";
/** The model comes first, since it decides which efforts there are. */
const TUNING_OPTIONS = ["model", "reasoning_effort"] as const;

type PickerOptions = Pick<Pickers, "configOptions">;

/** Has Codex save an open session with `tuning`, and then sets its pickers back to the values in `shown`. */
export async function saveTuning(
  { request }: UpstreamCalls,
  sessionId: string,
  tuning: ModelTuning,
  shown: PickerOptions,
): Promise<void> {
  const collaborationMode = findSelectOption(shown, COLLABORATION_MODE)?.currentValue;
  if (collaborationMode === undefined) return;
  let latest = shown;
  const setOption = async (configId: string, value: string): Promise<void> => {
    latest = await request(AGENT_METHODS.session_set_config_option, { sessionId, configId, value });
  };
  const pickIfOffered = async (configId: string, value: string | undefined): Promise<void> => {
    const picker = findSelectOption(latest, configId);
    if (!picker || value === undefined || value === picker.currentValue) return;
    if (listSelectEntries(picker).some((entry) => entry.value === value)) await setOption(configId, value);
  };

  for (const configId of TUNING_OPTIONS) await pickIfOffered(configId, tuning[configId]);
  await setOption(COLLABORATION_MODE, collaborationMode);
  for (const configId of TUNING_OPTIONS) await pickIfOffered(configId, findSelectOption(shown, configId)?.currentValue);
}
