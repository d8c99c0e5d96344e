// The messages that say what to do about a model which ChatGPT does not offer to the Codex that the bridge runs.
import { isNewerThanCatalog, type ModelOffer } from "../shared/model-offer.ts";

const IN_THE_CLIENT = "in the environment that your client gives codex-bridge";
const INSTALL_NEWER = `install a newer Codex, and set CODEX_PATH to it ${IN_THE_CLIENT}`;

/** Replaces the service's advice to upgrade Codex, since upgrading the user's Codex leaves the bundled one as it is. */
export function describeTooOldCodex({ CODEX_PATH: chosenPath }: NodeJS.ProcessEnv): string {
  const cause = "This model needs a newer Codex than the one that codex-bridge runs.";
  if (chosenPath) {
    return `${cause} Choose another model, or update the Codex that CODEX_PATH names, and restart your client.`;
  }
  return `${cause} The bridge brings its own, so updating yours is not enough. Choose another model, or set CODEX_PATH to a newer Codex ${IN_THE_CLIENT}. If yours is on the PATH, codex-bridge doctor says where.`;
}

/** Says how to use the Codex that the user has installed. Undefined unless that Codex has the model. */
export function adviseOwnCodex({ ownCodex }: ModelOffer, model: string): string | undefined {
  if (!ownCodex?.catalog.some(({ slug }) => slug === model)) return undefined;
  return `Your own Codex, ${ownCodex.version}, has that model. To use it, set CODEX_PATH=${ownCodex.path} ${IN_THE_CLIENT}.`;
}

/**
 * Completes the sentence "The model ...". A catalog does not say why it lacks a model, and a model that is newer than
 * all those in it may be too new for this Codex rather than retired.
 */
export function describeModelAbsence(offer: ModelOffer, model: string): string {
  return isNewerThanCatalog(offer, model) ? "is no longer offered, or needs a newer Codex" : "is no longer offered";
}

export function describeRefusedDefault(offer: ModelOffer, model: string): string {
  const wayOut =
    adviseOwnCodex(offer, model) ??
    `If that model is retired, take it out of config.toml, or of CODEX_CONFIG. If it is new, ${INSTALL_NEWER}.`;
  return `Codex is configured with ${model}, which ChatGPT does not offer to the Codex that the bridge runs. ${wayOut}`;
}

export function describeLackOfModels({ ownCodex }: ModelOffer, env: NodeJS.ProcessEnv): string {
  const cause = "ChatGPT offers no model to the Codex that the bridge runs, because it is too old.";
  if (ownCodex?.catalog.some(({ isOffered }) => isOffered)) {
    return `${cause} Your own, ${ownCodex.version}, will do: set CODEX_PATH=${ownCodex.path} ${IN_THE_CLIENT}.`;
  }
  return env.CODEX_PATH
    ? `${cause} Update the one that CODEX_PATH names.`
    : `${cause} Update codex-bridge, or ${INSTALL_NEWER}.`;
}
