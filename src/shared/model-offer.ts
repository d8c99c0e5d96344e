// Which models one Codex can run on the user's account, and which of them a conversation gets.

/**
 * A model in Codex's catalog. `compHash` says which models can share a history: Codex summarises a session before it
 * goes on with a model whose hash differs from that of the last turn.
 */
export type ListedModel = { slug: string; isOffered: boolean; compHash: string | null };

export type ModelOffer<Model extends ListedModel = ListedModel> = {
  /** The model that Codex's configuration names. */
  model: string | null;
  /** The models that this Codex knows, with its default first. */
  catalog: Model[];
  /** ChatGPT refuses any model that its catalog lacks. Other providers have models that no catalog lists. */
  usesChatGpt: boolean;
  /** The Codex on the user's PATH and the models that ChatGPT offers it, if its version differs from this Codex's. */
  ownCodex: { path: string; version: string; catalog: Model[] } | null;
};

/** What a session's rollout records about its models. */
export type RecordedModels = {
  /** For a copy, the model that an app would resume it on. Null for any other session. */
  saved: string | null;
  /** The model of the last turn. */
  lastTurn: string | null;
  lastEffort: string | null;
  lastCompHash: string | null;
  /** The session holds a compaction. */
  hasSummary: boolean;
};

export type SessionModels = RecordedModels & { offer: ModelOffer };

/** The newest model that a Codex before 0.124 can run. */
export const NEWEST_MODEL_BEFORE_124 = "5.4";

export function isModelOffered({ catalog, model: configured, usesChatGpt }: ModelOffer, model: string | null): boolean {
  if (model === null) return false;
  const entry = catalog.find(({ slug }) => slug === model);
  if (model === configured) return entry !== undefined || !usesChatGpt;
  return entry?.isOffered ?? false;
}

/** The configured model if it is offered, and otherwise the first one that is. Undefined if none is offered. */
export function usualModel(offer: ModelOffer): string | undefined {
  if (offer.model !== null && isModelOffered(offer, offer.model)) return offer.model;
  return offer.catalog.find((entry) => entry.isOffered)?.slug;
}

/** The model that codex-acp opens every session with: the configured one, even if that is not offered. */
export function modelOnOpening(offer: ModelOffer): string | undefined {
  return offer.model ?? usualModel(offer);
}

/** Chooses `wanted` if it is still offered, and otherwise the usual model. If none is offered, `wanted` stays. */
export function chooseOfferedModel(offer: ModelOffer, wanted: string | null): string | null {
  return isModelOffered(offer, wanted) ? wanted : (usualModel(offer) ?? wanted);
}

/**
 * Chooses the model that a session's record asks for. The last turn's model is preferred to the saved one, because
 * merely loading a session in codex-acp saves it with the configured model.
 */
export function chooseRecordedModel(
  offer: ModelOffer,
  { lastTurn, saved }: Pick<RecordedModels, "lastTurn" | "saved">,
): string | null {
  return [lastTurn, saved].find((model) => isModelOffered(offer, model)) ?? lastTurn;
}

/** Whether the user's own Codex, a newer one, can run a model that this Codex cannot. */
export function isOnlyInOwnCodex(offer: ModelOffer, model: string | null): boolean {
  const { ownCodex } = offer;
  return (
    ownCodex !== null && !isModelOffered(offer, model) && isModelOffered({ ...offer, catalog: ownCodex.catalog }, model)
  );
}

/** The configured model, if a new session would be refused for it. */
export function findRefusedDefault(offer: ModelOffer): string | undefined {
  return offer.model !== null && !isModelOffered(offer, offer.model) ? offer.model : undefined;
}

/**
 * Finds a model in a catalog. A name with a suffix, or with a provider in front, gets the longest entry that it begins
 * with: "openai/gpt-5.4-custom" gets "gpt-5.4".
 */
export function findCatalogModel<Model extends ListedModel>(catalog: Model[], slug: string): Model | undefined {
  const fitting = catalog.filter((entry) => slug.replace(/^\w+\//, "").startsWith(entry.slug));
  return fitting.toSorted((one, other) => other.slug.length - one.slug.length)[0];
}

export function compHashOf({ catalog }: ModelOffer, model: string | null | undefined): string | null {
  return findCatalogModel(catalog, model ?? "")?.compHash ?? null;
}

/** As in Codex, two hashes differ only if both are known. */
export function doCompHashesDiffer(one: string | null | undefined, other: string | null | undefined): boolean {
  return Boolean(one && other && one !== other);
}

/** Negative if the model is older than `than`, which is a number such as "5.4". Undefined if its name has no number. */
function compareModelAge(slug: string, than: string): number | undefined {
  return parseModelNumber(slug)?.localeCompare(than, "en", { numeric: true });
}

function parseModelNumber(slug: string): string | undefined {
  return /^gpt-(\d+(?:\.\d+)?)/.exec(slug)?.[1];
}

export function isNewerThanCatalog({ catalog }: Pick<ModelOffer, "catalog">, model: string): boolean {
  const number = parseModelNumber(model);
  const ages = number === undefined ? [] : catalog.flatMap(({ slug }) => compareModelAge(slug, number) ?? []);
  return ages.length > 0 && ages.every((age) => age < 0);
}

/**
 * Keeps the models whose number is at most `newest`, such as "5.4". This gives a catalog for a Codex that cannot be
 * asked for its own.
 */
export function modelsUpTo<Model extends ListedModel>(catalog: Model[], newest: string): Model[] {
  return catalog.filter(({ slug }) => (compareModelAge(slug, newest) ?? 1) <= 0);
}
