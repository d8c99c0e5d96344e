// Whether an app can run any model of the user's login, and what the user should know of the one that it gets.
import type { CodexSettings } from "../../codex/settings.ts";
import { isNewerThanCatalog, isOffered, modelFor, modelsUpTo, usualModel } from "../../shared/model-offer.ts";
import type { SessionPlan } from "../session-plan.ts";
import type { Situation } from "../situation.ts";
import type { Target } from "./targets.ts";

/** The user's own Codex, if ChatGPT offers it no model. */
function outdatedOwnCodex({ ownCodex }: CodexSettings): string | undefined {
  if (!ownCodex || ownCodex.catalog.some((model) => model.isOffered)) return undefined;
  return `your Codex ${ownCodex.version} (${ownCodex.path}) is too old for every model that your ChatGPT login offers`;
}

/** The models of an app that brings an old Codex of its own. */
function builtInOffer({ presence: { limits } }: Target, settings: CodexSettings): CodexSettings | undefined {
  if (!limits.oldCodex || !settings.usesChatGpt) return undefined;
  return { ...settings, catalog: modelsUpTo(settings.catalog, limits.oldCodex.newestModel) };
}

/** Why no prompt could be answered in a host. Codex's list can always be used through `resume`. */
export function whyNoModelRuns(target: Target, settings: CodexSettings): string | undefined {
  const { app, presence } = target;
  if (app.listsSessions) return undefined;
  const builtIn = builtInOffer(target, settings);
  if (builtIn && usualModel(builtIn) !== undefined) return undefined;
  if (builtIn) {
    return `Nothing was written, because the Codex inside this ${app.title} is too old for every model that your ChatGPT login offers. ${presence.limits.oldCodex?.wayOut}`;
  }
  const outdated = outdatedOwnCodex(settings);
  return (
    outdated &&
    `Nothing was written, because ${app.title} runs the Codex that you have installed, and ${outdated}. Update Codex, and run this again.`
  );
}

export function notesOnModel({ settings, choices }: Situation, session: SessionPlan, target: Target): string[] {
  const { app } = target;
  const builtIn = builtInOffer(target, settings);
  if (builtIn) {
    const configured = settings.model;
    if (configured === null || isOffered(builtIn, configured)) return [];
    return [
      `This ${app.title} is too old for ${configured}, which Codex is configured with. Choose ${usualModel(builtIn)} in the chat.`,
    ];
  }
  const outdated = outdatedOwnCodex(settings);
  if (outdated) return [`Go on with codex-bridge resume, or update Codex: ${outdated}.`];
  const [had, gets] = [choices.model ?? session.last.model, modelFor(settings, session.model)];
  const isReplaced = had !== null && !isOffered(settings, had) && had !== gets;
  if (!isReplaced) return [];
  const cause = isNewerThanCatalog(settings, had)
    ? "is newer than any that this Codex is offered"
    : "is no longer offered";
  return [`Its model, ${had}, ${cause}. It goes on with ${gets}.`];
}
