import { execFileSync } from "node:child_process";
import { once } from "es-toolkit";
import { CURRENT_CODEX } from "./codex-versions.ts";

export const NEEDED_BY_OLDER_CODEX = { supports_reasoning_summaries: false, supports_parallel_tool_calls: true };

export const bundledModels = once((env) => {
  const args = [CURRENT_CODEX, "debug", "models", "--bundled"];
  return JSON.parse(execFileSync(process.execPath, args, { env, stdio: "pipe", maxBuffer: 2 ** 26 })).models;
});

/** Writes a catalog that offers only these models, and gives the settings that select it and its first model. */
export function offering(world, ...slugs) {
  const template = { ...NEEDED_BY_OLDER_CODEX, ...bundledModels(world.env).find(({ slug }) => slug === "gpt-5.5") };
  const models = slugs.map((slug, priority) => ({ ...template, slug, priority, upgrade: null, comp_hash: null }));
  return { model: slugs[0], model_catalog_json: world.file("catalog.json", JSON.stringify({ models })) };
}

/** Retires every other model, on whichever account the world has. */
export function offerOnly(world, slug) {
  if (!world.chatGpt) return world.configure(offering(world, slug));
  world.chatGpt.changeModels((models) => models.replaceAllWith(slug));
}
