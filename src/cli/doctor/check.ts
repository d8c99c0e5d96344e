import { memoize } from "es-toolkit";
import type { CodexSettings } from "../../codex/settings.ts";
import type { Context } from "../context.ts";

/** `run` describes what it found, or throws. */
export type Check = { name: string; fix: string; run: (context: Context) => string | Promise<string> };

export async function askSettings({ catalog }: Context, cwd?: string): Promise<CodexSettings> {
  const { settings, problem } = await catalog.codexSettings(cwd);
  if (problem) throw new Error(problem.message);
  return settings;
}

export const askSettingsOnce: (context: Context) => Promise<CodexSettings> = memoize(askSettings);
