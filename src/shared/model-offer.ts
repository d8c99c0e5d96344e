// Which models one Codex can run on the user's account, and which of them a conversation gets.

/** Codex summarises a session before it goes on with a model whose `compHash` differs from that of the last turn. */
export type ListedModel = { slug: string; isOffered: boolean; compHash: string | null };

export type ModelOffer<Entry extends ListedModel = ListedModel> = {
  /** The configured one. */
  model: string | null;
  /** The default comes first. */
  catalog: Entry[];
  /** ChatGPT refuses any model that its catalog lacks. Other providers have models that no catalog lists. */
  usesChatGpt: boolean;
  /** The Codex on the user's PATH, with what ChatGPT offers it, if that is of another version. */
  ownCodex: { path: string; version: string; catalog: Entry[] } | null;
};

/** What a session has on record of its models. `saved` is the one that an app would resume it on, if it is a copy. */
export type RecordedModels = {
  saved: string | null;
  lastTurn: string | null;
  lastEffort: string | null;
  lastCompHash: string | null;
  hasSummary: boolean;
};

export type SessionModels = RecordedModels & { offer: ModelOffer };

/** Every later model needs Codex 0.124 or newer. */
export const NEWEST_MODEL_BEFORE_124 = "5.4";

export function isOffered({ catalog, model: configured, usesChatGpt }: ModelOffer, model: string | null): boolean {
  if (model === null) return false;
  const entry = catalog.find(({ slug }) => slug === model);
  if (model === configured) return entry !== undefined || !usesChatGpt;
  return entry?.isOffered ?? false;
}

/** Undefined if no model is left. */
export function usualModel(offer: ModelOffer): string | undefined {
  if (offer.model !== null && isOffered(offer, offer.model)) return offer.model;
  return offer.catalog.find((entry) => entry.isOffered)?.slug;
}

/** What codex-acp opens any session with, offered or not. */
export function modelOnOpening(offer: ModelOffer): string | undefined {
  return offer.model ?? usualModel(offer);
}

/** The model of a session that asks for `wanted`. It gets that only if it is still offered. */
export function modelFor(offer: ModelOffer, wanted: string | null): string | null {
  return isOffered(offer, wanted) ? wanted : (usualModel(offer) ?? wanted);
}

/** Its last turn's comes first, because merely loading a session in codex-acp saves it with the configured model. */
export function modelAskedBy(
  offer: ModelOffer,
  { lastTurn, saved }: Pick<RecordedModels, "lastTurn" | "saved">,
): string | null {
  return [lastTurn, saved].find((model) => isOffered(offer, model)) ?? lastTurn;
}

/** Whether only the user's own Codex, a newer one, can run it. */
export function isOnlyInOwnCodex(offer: ModelOffer, model: string | null): boolean {
  const { ownCodex } = offer;
  return ownCodex !== null && !isOffered(offer, model) && isOffered({ ...offer, catalog: ownCodex.catalog }, model);
}

/** The configured model, if a new session would be refused for it. */
export function refusedDefault(offer: ModelOffer): string | undefined {
  return offer.model !== null && !isOffered(offer, offer.model) ? offer.model : undefined;
}

/** A slug with a suffix, or with a provider's name before it, takes the entry that it begins with. */
export function entryFor<Entry extends ListedModel>(catalog: Entry[], slug: string): Entry | undefined {
  const fitting = catalog.filter((entry) => slug.replace(/^\w+\//, "").startsWith(entry.slug));
  return fitting.toSorted((one, other) => other.slug.length - one.slug.length)[0];
}

export function compHashOf({ catalog }: ModelOffer, model: string | null | undefined): string | null {
  return entryFor(catalog, model ?? "")?.compHash ?? null;
}

/** As in Codex, a hash that is not known differs from none. */
export function hashesDiffer(one: string | null | undefined, other: string | null | undefined): boolean {
  return Boolean(one && other && one !== other);
}

/** Negative if the model is older than `than`. Both are told by the number in a name, such as "5.4". */
function compareAge(slug: string, than: string): number | undefined {
  return numberIn(slug)?.localeCompare(than, "en", { numeric: true });
}

function numberIn(slug: string): string | undefined {
  return /^gpt-(\d+(?:\.\d+)?)/.exec(slug)?.[1];
}

export function isNewerThanCatalog({ catalog }: Pick<ModelOffer, "catalog">, model: string): boolean {
  const number = numberIn(model);
  const ages = number === undefined ? [] : catalog.flatMap(({ slug }) => compareAge(slug, number) ?? []);
  return ages.length > 0 && ages.every((age) => age < 0);
}

/** For a Codex that cannot be asked. `newest` is the number in a model's name. */
export function modelsUpTo<Entry extends ListedModel>(catalog: Entry[], newest: string): Entry[] {
  return catalog.filter(({ slug }) => (compareAge(slug, newest) ?? 1) <= 0);
}
