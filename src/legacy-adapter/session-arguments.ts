// Builds the arguments with which the legacy runtime's `codex` tool starts a native session.
import { isPlainObject, omit, toMerged } from "es-toolkit";
import { DEFAULT_PROVIDER, GATEWAY_PROVIDER } from "../codex/provider.ts";
import type { SessionConfig } from "../codex/session-config.ts";
import { refusal } from "../protocol/refusal.ts";
import type { Fields } from "../rpc/message.ts";
import type { LegacyLaunch } from "./find-runtime.ts";
import { buildPermissionArguments, type SandboxRequest } from "./sandbox.ts";
import { hasVersionTrait } from "./version-traits.ts";

/**
 * The settings that the legacy runtime takes only when a session starts, so that changing one means a new session. An
 * undefined model or effort is Codex's default.
 */
export type LegacySettings = SandboxRequest & {
  model: string | undefined;
  effort: string | undefined;
  /** The client's gateway, as an entry of `model_providers`. */
  gateway: Fields | undefined;
};

/** These keys are ignored in `CODEX_CONFIG`, because the mode decides them, as it does in codex-acp. */
const DECIDED_BY_MODE = ["sandbox_mode", "sandbox_workspace_write", "approval_policy"];

function buildProviderConfig(
  { gateway }: LegacySettings,
  config: SessionConfig,
  { env, version }: LegacyLaunch,
): Fields {
  if (gateway) return { model_provider: GATEWAY_PROVIDER, model_providers: { [GATEWAY_PROVIDER]: gateway } };
  const { provider, overrides, files } = config;
  const configuredUrl = overrides.openai_base_url || files.openai_base_url || "";
  const wouldUseOtherUrl =
    !hasVersionTrait(version, "configuredBaseUrl") && configuredUrl !== (env.OPENAI_BASE_URL ?? "");
  if (provider === DEFAULT_PROVIDER && wouldUseOtherUrl) {
    throw refusal(
      "unavailable",
      `The legacy runtime, Codex ${version.join(".")}, would send this prompt to another address than a new session does. Give OPENAI_BASE_URL and Codex's openai_base_url the same value, or unset CODEX_BRIDGE_LEGACY_CODEX.`,
    );
  }
  return { model_provider: provider };
}

/**
 * Flattens `{a: {b: 1}}` to `{"a.b": 1}`, because older versions of Codex replace a configured table with one that is
 * given whole. A table stays whole if one of its own keys has a dot.
 */
function toDottedKeys(settings: Fields): Fields {
  const pairs = Object.entries(settings).flatMap(([name, value]) => {
    const canBeSplit = isPlainObject(value) && Object.keys(value).every((key) => !key.includes("."));
    if (!canBeSplit) return [[name, value]];
    return Object.entries(toDottedKeys(value)).map(([key, entry]) => [`${name}.${key}`, entry]);
  });
  return Object.fromEntries(pairs);
}

/** The arguments of the `codex` tool. They are sent over stdin, so the secrets in them never show in a process list. */
export function buildSessionArguments(
  settings: LegacySettings,
  config: SessionConfig,
  launch: LegacyLaunch,
  mcpServers: Fields,
): Fields {
  const { config: permissions, ...toolArguments } = buildPermissionArguments(settings, config, launch.version);
  const layers: Fields[] = [
    { mcp_servers: mcpServers },
    omit(config.overrides, DECIDED_BY_MODE),
    buildProviderConfig(settings, config, launch),
    permissions,
    // A session reads its settings anew and ignores the command line's, so the bundled skills are turned off here too.
    { skills: { bundled: { enabled: false } }, model_reasoning_effort: settings.effort },
  ];
  return {
    ...toolArguments,
    cwd: settings.folders.cwd,
    model: settings.model,
    config: toDottedKeys(layers.reduce((all, layer) => toMerged(all, layer))),
  };
}
