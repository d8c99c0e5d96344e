// ChatGPT offers each version of Codex its own models, and the legacy runtime is older than many of them.
import type { Programs } from "../codex/locate.ts";
import { askOtherCodex } from "../codex/model-catalog.ts";
import { dropModelsCache } from "../codex/models-cache.ts";
import type { CatalogModel, CodexSettings } from "../codex/settings.ts";
import { findLegacyRuntime } from "./find-runtime.ts";

export class LegacyModels {
  readonly #programs: Programs;
  readonly #codexHome: string;
  /** The last answer, with the models of today's Codex at that time. */
  #known: { beside: string; catalog: Promise<CatalogModel[] | undefined> } | undefined;

  constructor(programs: Programs, codexHome: string) {
    this.#programs = programs;
    this.#codexHome = codexHome;
  }

  /** `current` with only the models that the legacy runtime can run. */
  async narrow(current: CodexSettings): Promise<CodexSettings> {
    if (!current.usesChatGpt) return current;
    const beside = [current.isCatalogUnchecked, ...current.catalog.map(({ slug }) => slug)].join();
    if (this.#known?.beside !== beside) this.#known = { beside, catalog: this.#ask(current) };
    return { ...current, catalog: (await this.#known.catalog) ?? current.catalog };
  }

  /** After the service has refused a model that it had offered. */
  async forget(): Promise<void> {
    if (this.#known) await dropModelsCache(this.#codexHome);
    this.#known = undefined;
  }

  /** A runtime that cannot be run says so when it is started. */
  async #ask(current: CodexSettings): Promise<CatalogModel[] | undefined> {
    const runtime = await findLegacyRuntime(this.#programs).catch(() => undefined);
    return runtime && (await askOtherCodex(runtime, current, this.#programs.env, this.#codexHome))?.catalog;
  }
}
