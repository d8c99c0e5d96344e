import type { SessionConfigOption, SessionModeState } from "@agentclientprotocol/sdk";
import * as z from "zod";
import { MODE_IDS, type ModeId } from "../model/modes.ts";
import type { Fields } from "../rpc/message.ts";
import type { Version } from "../runtimes/codex-command.ts";

export const DEFAULT_CHOICE = "default";
export const EFFORTS = [DEFAULT_CHOICE, "low", "medium", "high"];
const FIRST_MINOR_WITH_HTTP_MCP = 48;

export type LegacySettings = { mode: ModeId; model: string; effort: string };

const MODES: Record<ModeId, { name: string; description: string; sandbox: string; approval: string }> = {
  "read-only": {
    name: "Read-only",
    description: "Asks before any change",
    sandbox: "read-only",
    approval: "on-request",
  },
  "workspace-write": {
    name: "Workspace access",
    description: "Edits the workspace, and asks for more",
    sandbox: "workspace-write",
    approval: "on-request",
  },
  agent: {
    name: "Auto review",
    description: "As workspace access: the legacy runtime asks you, not a reviewer",
    sandbox: "workspace-write",
    approval: "on-request",
  },
  "agent-full-access": {
    name: "Full access",
    description: "No sandbox, and never asks",
    sandbox: "danger-full-access",
    approval: "never",
  },
};

const pairs = z
  .array(z.object({ name: z.string(), value: z.string() }))
  .default([])
  .transform((list) => Object.fromEntries(list.map(({ name, value }) => [name, value])));
const stdioServer = z.object({
  name: z.string(),
  command: z.string(),
  args: z.array(z.string()).default([]),
  env: pairs,
});
const httpServer = z.object({ type: z.literal("http"), name: z.string(), url: z.string(), headers: pairs });

/** The client's MCP servers as Codex's settings, and the names of those that this version cannot use. */
export function mcpServerConfig(servers: unknown[], [, minor]: Version): { config: Fields; unusable: string[] } {
  const config: Fields = {};
  const unusable: string[] = [];
  for (const server of servers) {
    const stdio = stdioServer.safeParse(server).data;
    const http = minor >= FIRST_MINOR_WITH_HTTP_MCP ? httpServer.safeParse(server).data : undefined;
    const name = z.object({ name: z.string() }).safeParse(server).data?.name ?? "unnamed";
    const key = `mcp_servers.${name.replace(/[^\w-]/g, "_")}`;
    if (stdio) config[key] = { command: stdio.command, args: stdio.args, env: stdio.env };
    else if (http) config[key] = { url: http.url, http_headers: http.headers };
    else unusable.push(name);
  }
  return { config, unusable };
}

/** The arguments of the `codex` tool. They travel over stdin, so an MCP server's keys never show in a process list. */
export function openingArguments({ mode, model, effort }: LegacySettings, cwd: string, mcpConfig: Fields): Fields {
  const config = {
    ...mcpConfig,
    approvals_reviewer: "user",
    ...(effort !== DEFAULT_CHOICE && { model_reasoning_effort: effort }),
  };
  const { sandbox, approval } = MODES[mode];
  return { cwd, sandbox, "approval-policy": approval, config, ...(model !== DEFAULT_CHOICE && { model }) };
}

/** The settings under codex-acp's ids, so that a client's pickers work before and after a migration. */
export function describeSettings(
  settings: LegacySettings,
  knownModels: string[],
): { modes: SessionModeState; configOptions: SessionConfigOption[] } {
  const modes = MODE_IDS.map((id) => ({ id, name: MODES[id].name, description: MODES[id].description }));
  const named = (values: string[]): { value: string; name: string }[] =>
    [...new Set(values)].map((value) => ({ value, name: value === DEFAULT_CHOICE ? "Codex's default" : value }));
  const modeOptions = modes.map(({ id, ...mode }) => ({ value: id, ...mode }));
  const models = named([...knownModels, settings.model]);
  return {
    modes: { currentModeId: settings.mode, availableModes: modes },
    configOptions: [
      { id: "mode", name: "Mode", category: "mode", type: "select", currentValue: settings.mode, options: modeOptions },
      { id: "model", name: "Model", category: "model", type: "select", currentValue: settings.model, options: models },
      {
        id: "reasoning_effort",
        name: "Reasoning effort",
        category: "thought_level",
        type: "select",
        currentValue: settings.effort,
        options: named([...EFFORTS, settings.effort]),
      },
    ],
  };
}
