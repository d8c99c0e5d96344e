import { execFileSync } from "node:child_process";
import { once } from "es-toolkit";
import { CURRENT_CODEX } from "./codex-versions.ts";

const NEEDED_BY_OLDER_CODEX = { supports_reasoning_summaries: false, supports_parallel_tool_calls: true };

const bundledModel = once((env) => {
  const args = [CURRENT_CODEX, "debug", "models", "--bundled"];
  const { models } = JSON.parse(execFileSync(process.execPath, args, { env, stdio: "pipe", maxBuffer: 2 ** 26 }));
  return models.find(({ slug }) => slug === "gpt-5.5");
});

/** Writes a catalog that offers only these models, and gives the settings that select it and its first model. */
export function offering(world, ...slugs) {
  const template = { ...NEEDED_BY_OLDER_CODEX, ...bundledModel(world.env) };
  const models = slugs.map((slug, priority) => ({ ...template, slug, priority, upgrade: null, comp_hash: null }));
  return { model: slugs[0], model_catalog_json: world.file("catalog.json", JSON.stringify({ models })) };
}
