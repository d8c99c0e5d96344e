// Asks codex-acp which modes and models it offers, and which of them a session has.
import { AGENT_METHODS } from "@agentclientprotocol/sdk/unstable";
import type { Fields } from "../../rpc/message.ts";
import {
  AUTO_REVIEW,
  FULL_ACCESS,
  READ_ONLY,
  type TurnFolders,
  WORKSPACE_WRITE,
} from "../../shared/permissions/modes.ts";
import { collectCurrentValues, type Pickers } from "../pickers.ts";
import type { UpstreamCalls } from "../upstream.ts";

const BUILT_IN_MODE_ENTRIES = [
  { id: READ_ONLY, name: "Read-only" },
  { id: WORKSPACE_WRITE, name: "Workspace access" },
  { id: AUTO_REVIEW, name: "Auto review" },
  { id: FULL_ACCESS, name: "Full access" },
];

/** The pickers to show when codex-acp cannot be asked, since a legacy conversation must not depend on it. */
const MODES_ALONE: Pickers = {
  modes: { currentModeId: READ_ONLY, availableModes: BUILT_IN_MODE_ENTRIES },
  configOptions: [
    {
      id: "mode",
      name: "Mode",
      category: "mode",
      type: "select",
      currentValue: READ_ONLY,
      options: BUILT_IN_MODE_ENTRIES.map(({ id, name }) => ({ value: id, name })),
    },
  ],
};

/** Asks what a new session in these folders would offer. Asking opens no session. */
export async function askPickers({ request }: UpstreamCalls, { cwd, additional }: TurnFolders): Promise<Pickers> {
  const { modes, configOptions } = await request(AGENT_METHODS.session_options, {
    cwd,
    additionalDirectories: additional,
  });
  return modes ? { modes, configOptions } : MODES_ALONE;
}

/** Asks what an open session's options are set to. The result is empty if the agent does not say. */
export async function askOptionsInForce(
  upstream: UpstreamCalls,
  sessionId: string,
  { cwd }: Fields,
): Promise<Record<string, string>> {
  const call = { method: AGENT_METHODS.session_options, params: { cwd } };
  return collectCurrentValues(await upstream.requestOnBehalf(call, { sessionId }).catch(() => ({})));
}

export function askPickersOrModes(upstream: UpstreamCalls, folders: TurnFolders): Promise<Pickers> {
  return askPickers(upstream, folders).catch(() => MODES_ALONE);
}
