import type { CodexVersion } from "../codex/codex-command.ts";

/** The minor version from which the legacy runtime is known to have each trait. */
const FIRST_MINOR_WITH_TRAIT = {
  /** The subcommand is `mcp-server`, where it was `mcp`. */
  mcpServerCommand: 40,
  /** MCP servers can be reached over HTTP. */
  httpMcp: 48,
  /** A permission profile can deny a path. */
  denials: 114,
  /** A profile can extend another, and deny by pattern. */
  extendedProfiles: 135,
  /** OpenAI's address comes from `openai_base_url`, as in today's Codex, and not from the environment. */
  configuredBaseUrl: 135,
  /** The decision that denies an approval has to carry a text. */
  rejectionText: 145,
  /** The approval policy `untrusted` cannot be asked for. It applies only as the default of an untrusted project. */
  implicitUntrusted: 149,
} as const;

export function hasVersionTrait([, minor]: CodexVersion, trait: keyof typeof FIRST_MINOR_WITH_TRAIT): boolean {
  return minor >= FIRST_MINOR_WITH_TRAIT[trait];
}
