// The models of a ChatGPT login. The wording of both refusals is from openai/codex#25838 and openai/codex-plugin-cc#561.

import { bundledModels, NEEDED_BY_OLDER_CODEX } from "../catalog.ts";
import { CURRENT_VERSION } from "../codex-versions.ts";

/** The model of the old chats. Codex 0.153.4 knows it, and today's does not. */
export const RETIRED_MODEL = "gpt-5.4";

/** The minor version that each needs, from the catalog inside Codex 0.177.4. `codex debug models` leaves it out. */
const NEEDED_VERSIONS = {
  "gpt-6.3-astra": 177,
  "gpt-6.2-sol": 166,
  "gpt-6.2-astra": 166,
  "gpt-6-sol": 155,
  "gpt-6-luna": 155,
  "gpt-6-astra": 153,
  "gpt-6.1-sol": 153,
  "gpt-6.1-terra": 153,
  "gpt-5.6-sol": 144,
  "gpt-5.6-terra": 144,
  "gpt-5.6-luna": 144,
  "gpt-daybreak-blue-latest": 144,
  "gpt-daybreak-red-latest": 142,
  "gpt-5.5": 124,
  "codex-auto-review": 98,
};

function minorOf(version) {
  return Number(version.split(".")[1]);
}

export class Models {
  #entries;

  constructor(env) {
    this.#entries = bundledModels(env).map((model) => ({
      ...NEEDED_BY_OLDER_CODEX,
      ...model,
      minimal_client_version: `0.${NEEDED_VERSIONS[model.slug]}.0`,
    }));
  }

  /** The slugs that a picker shows, the default first. */
  offeredTo(version) {
    const listed = this.catalogFor(version).filter(({ visibility }) => visibility === "list");
    return listed.toSorted((one, other) => one.priority - other.priority).map(({ slug }) => slug);
  }

  catalogFor(version) {
    return this.#entries.filter((entry) => minorOf(entry.minimal_client_version) <= minorOf(version));
  }

  /** It becomes the default of every client that may use it. */
  release(slug, neededVersion, fields = {}) {
    const entry = { ...this.#entries[0], slug, display_name: slug, priority: 0, minimal_client_version: neededVersion };
    this.#entries.unshift({ ...entry, ...fields });
  }

  /** The new one has a hash of its own, and needs today's Codex at least. */
  replaceAllWith(slug, neededVersion = CURRENT_VERSION) {
    this.release(slug, neededVersion, { comp_hash: slug });
    this.#entries.splice(1);
  }

  retire(...slugs) {
    this.#entries = this.#entries.filter(({ slug }) => !slugs.includes(slug));
  }

  refusalOf(model, version) {
    const isModel = ({ slug }) => slug === model;
    if (!this.#entries.some(isModel)) {
      return `The '${model}' model is not supported when using Codex with a ChatGPT account.`;
    }
    if (this.catalogFor(version).some(isModel)) return undefined;
    return `The '${model}' model requires a newer version of Codex. Please upgrade to the latest app or CLI and try again.`;
  }
}
