import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "smol-toml";
import * as z from "zod";
import { messageOf } from "../rpc/errors.ts";
import type { Problem } from "../shared/conversation.ts";
import { parseJson } from "../shared/json.ts";
import type { Places } from "../shared/places.ts";
import { GATEWAY_PROVIDER } from "./provider.ts";

const BUILT_IN_PROVIDERS = ["openai", "oss", "ollama", "lmstudio", "amazon-bedrock", GATEWAY_PROVIDER];

const settings = z.object({
  model: z.string().optional().catch(undefined),
  model_provider: z.string().optional().catch(undefined),
  model_context_window: z.number().positive().optional().catch(undefined),
  model_providers: z.record(z.string(), z.unknown()).catch({}),
});

export type CodexConfig = {
  model: string | null;
  provider: string;
  providers: string[];
  contextWindow: number | null;
  problem: Problem | null;
};

export function readCodexConfig({ codexHome, codexConfigJson }: Places): CodexConfig {
  const path = join(codexHome, "config.toml");
  let file = settings.parse({});
  let problem: Problem | null = null;
  try {
    file = settings.parse(parse(new TextDecoder().decode(readFileSync(path))));
  } catch (error) {
    // Only the first line: the rest quotes the file, which can hold keys.
    if ((error as NodeJS.ErrnoException).code !== "ENOENT") {
      problem = { path, message: messageOf(error).split("\n")[0] ?? "" };
    }
  }
  const overrides = settings.safeParse(parseJson(codexConfigJson ?? "")).data;
  return {
    model: overrides?.model ?? file.model ?? null,
    provider: overrides?.model_provider ?? file.model_provider ?? "openai",
    providers: [...BUILT_IN_PROVIDERS, ...Object.keys({ ...file.model_providers, ...overrides?.model_providers })],
    contextWindow: overrides?.model_context_window ?? file.model_context_window ?? null,
    problem,
  };
}
