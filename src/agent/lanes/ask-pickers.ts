// Asks codex-acp which modes and models it offers, and which of them a session has.
import { AGENT_METHODS } from "@agentclientprotocol/sdk/unstable";
import type { Fields } from "../../rpc/message.ts";
import { AUTO_REVIEW, type Folders, FULL_ACCESS, READ_ONLY, WORKSPACE_WRITE } from "../../shared/permissions/modes.ts";
import type { UpstreamCalls } from "../upstream.ts";
import { type Pickers, valuesIn } from "./pickers.ts";

const BUILT_IN = [
  { id: READ_ONLY, name: "Read-only" },
  { id: WORKSPACE_WRITE, name: "Workspace access" },
  { id: AUTO_REVIEW, name: "Auto review" },
  { id: FULL_ACCESS, name: "Full access" },
];

/** The pickers to show when codex-acp cannot be asked, since a legacy conversation must not depend on it. */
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

/** Asks what a new session in these folders would offer. Asking opens no session. */
export async function askPickers({ request }: UpstreamCalls, { cwd, additional }: Folders): Promise<Pickers> {
  const { modes, configOptions } = await request(AGENT_METHODS.session_options, {
    cwd,
    additionalDirectories: additional,
  });
  return modes ? { modes, configOptions } : MODES_ALONE;
}

/** Asks what an open session's options are set to. The result is empty if the agent does not say. */
export async function optionsInForce(
  upstream: UpstreamCalls,
  sessionId: string,
  { cwd }: Fields,
): Promise<Record<string, string>> {
  const call = { method: AGENT_METHODS.session_options, params: { cwd } };
  return valuesIn(await upstream.requestOnBehalf(call, { sessionId }).catch(() => ({})));
}

export function offeredPickers(upstream: UpstreamCalls, folders: Folders): Promise<Pickers> {
  return askPickers(upstream, folders).catch(() => MODES_ALONE);
}
