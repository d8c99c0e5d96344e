import type { Version } from "../codex/codex-command.ts";

/** The minor version from which the legacy runtime is known to have each trait. */
const SINCE = {
  mcpServerCommand: 40,
  httpMcp: 48,
  /** Permission profiles that can deny a path. */
  denials: 114,
  /** Profiles that extend another, and deny by pattern. */
  extendedProfiles: 135,
  /** It takes OpenAI's address from `openai_base_url`, as today's Codex does, and not from the environment. */
  configuredBaseUrl: 135,
  /** A denied approval carries a text. */
  rejectionText: 145,
  /** `untrusted` cannot be asked for. It is only the default in a project that is marked so. */
  implicitUntrusted: 149,
} as const;

export function has([, minor]: Version, trait: keyof typeof SINCE): boolean {
  return minor >= SINCE[trait];
}
