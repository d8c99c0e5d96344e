// Finds the models that the legacy runtime can use. ChatGPT offers each version of Codex its own models, and many need
// a newer Codex than the legacy runtime is.
import type { Programs } from "../codex/locate.ts";
import { askOtherCodexForModels } from "../codex/model-catalog.ts";
import { dropModelsCache } from "../codex/models-cache.ts";
import type { CatalogModel, CodexSettings } from "../codex/settings.ts";
import { findLegacyRuntime } from "./find-runtime.ts";

export class LegacyModels {
  readonly #programs: Programs;
  readonly #codexHome: string;
  /** The legacy runtime's catalog. It is asked for again when the models of today's Codex, and so the key, change. */
  #lastAnswer: { currentModelsKey: string; catalog: Promise<CatalogModel[] | undefined> } | undefined;

  constructor(programs: Programs, codexHome: string) {
    this.#programs = programs;
    this.#codexHome = codexHome;
  }

  /** Gives the `current` settings with only the models that the legacy runtime can run. */
  async narrow(current: CodexSettings): Promise<CodexSettings> {
    if (!current.usesChatGpt) return current;
    const currentModelsKey = [current.isCatalogUnchecked, ...current.catalog.map(({ slug }) => slug)].join();
    if (this.#lastAnswer?.currentModelsKey !== currentModelsKey) {
      this.#lastAnswer = { currentModelsKey, catalog: this.#ask(current) };
    }
    return { ...current, catalog: (await this.#lastAnswer.catalog) ?? current.catalog };
  }

  /** Drops what is known of the models. Call this when the service has refused a model that it had offered. */
  async forget(): Promise<void> {
    if (this.#lastAnswer) await dropModelsCache(this.#codexHome);
    this.#lastAnswer = undefined;
  }

  /** Gives undefined if the runtime cannot be run. That failure is reported later, when a turn tries to start it. */
  async #ask(current: CodexSettings): Promise<CatalogModel[] | undefined> {
    const runtime = await findLegacyRuntime(this.#programs).catch(() => undefined);
    return runtime && (await askOtherCodexForModels(runtime, current, this.#programs.env, this.#codexHome))?.catalog;
  }
}
