// What to do about a model that ChatGPT does not offer to the Codex which the bridge runs.
import { isNewerThanCatalog, type ModelOffer } from "../shared/model-offer.ts";

const IN_THE_CLIENT = "in the environment that your client gives codex-bridge";
const INSTALL_NEWER = `install a newer Codex, and set CODEX_PATH to it ${IN_THE_CLIENT}`;

/** In place of the service's advice to upgrade Codex, which would change nothing for the bundled one. */
export function describeTooOldCodex({ CODEX_PATH: chosen }: NodeJS.ProcessEnv): string {
  const cause = "This model needs a newer Codex than the one that codex-bridge runs.";
  if (chosen)
    return `${cause} Choose another model, or update the Codex that CODEX_PATH names, and restart your client.`;
  return `${cause} The bridge brings its own, so updating yours is not enough. Choose another model, or set CODEX_PATH to a newer Codex ${IN_THE_CLIENT}. If yours is on the PATH, codex-bridge doctor says where.`;
}

/** The way to a model that is too new for the bridge's Codex. Undefined unless it is known to be that, and not retired. */
export function adviseNewerCodex(offer: ModelOffer, model: string): string | undefined {
  const { ownCodex } = offer;
  if (ownCodex?.catalog.some(({ slug }) => slug === model)) {
    return `Your own Codex, ${ownCodex.version}, has that model. To use it, set CODEX_PATH=${ownCodex.path} ${IN_THE_CLIENT}.`;
  }
  return offer.usesChatGpt && isNewerThanCatalog(offer, model) ? `To use it, ${INSTALL_NEWER}.` : undefined;
}

export function describeRefusedDefault(offer: ModelOffer, model: string): string {
  const wayOut =
    adviseNewerCodex(offer, model) ??
    `If that model is retired, take it out of config.toml. If it is new, ${INSTALL_NEWER}.`;
  return `Codex is configured with ${model}, which ChatGPT does not offer to the Codex that the bridge runs. ${wayOut}`;
}
