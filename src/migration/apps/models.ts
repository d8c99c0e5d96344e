// Whether an app can run any model of the user's login, and what the user should know of the one that it gets.
import { describeModelAbsence } from "../../codex/model-advice.ts";
import type { CodexSettings } from "../../codex/settings.ts";
import {
  chooseOfferedModel,
  findRefusedDefault,
  isModelOffered,
  modelsUpTo,
  usualModel,
} from "../../shared/model-offer.ts";
import type { SessionPlan } from "../session-plan.ts";
import type { Situation } from "../situation.ts";
import type { AppTarget } from "./targets.ts";

/** Says that the user's own Codex is too old, if ChatGPT offers it no model at all. */
function describeOutdatedOwnCodex({ ownCodex }: CodexSettings): string | undefined {
  if (!ownCodex || ownCodex.catalog.some((model) => model.isOffered)) return undefined;
  return `your Codex ${ownCodex.version} (${ownCodex.path}) is too old for every model that your ChatGPT login offers`;
}

/** For an app that bundles an old Codex, the settings with only the models that ChatGPT allows that version. */
function settingsOfBundledCodex(
  { presence: { limits } }: AppTarget,
  settings: CodexSettings,
): CodexSettings | undefined {
  if (!limits.oldCodex || !settings.usesChatGpt) return undefined;
  return { ...settings, catalog: modelsUpTo(settings.catalog, limits.oldCodex.newestModel) };
}

/**
 * Says why no prompt could be answered in a host. Codex's own list never has this problem, because `codex-bridge
 * resume` can always run its sessions.
 */
export function whyNoModelRuns(target: AppTarget, settings: CodexSettings): string | undefined {
  const { app, presence } = target;
  if (app.listsSessions) return undefined;
  const bundled = settingsOfBundledCodex(target, settings);
  if (bundled) {
    if (usualModel(bundled) !== undefined) return undefined;
    return `The Codex inside this ${app.title} is too old for every model that your ChatGPT login offers, so nothing is written to it. ${presence.limits.oldCodex?.wayOut}`;
  }
  const outdated = describeOutdatedOwnCodex(settings);
  return (
    outdated &&
    `${app.title} runs the Codex that you have installed, and ${outdated}, so nothing is written to it. Update Codex first.`
  );
}

/** Finds the model that replaces the conversation's own, if that is not offered any more. */
export function findReplacedModel(
  { settings, choices }: Situation,
  session: SessionPlan,
): { had: string; gets: string } | undefined {
  const had = choices.model ?? session.last.model;
  const gets = chooseOfferedModel(settings, session.model);
  if (had === null || gets === null || had === gets || isModelOffered(settings, had)) return undefined;
  return { had, gets };
}

export function notesOnReplacedModel(situation: Situation, session: SessionPlan): string[] {
  const replaced = findReplacedModel(situation, session);
  if (!replaced) return [];
  const { had, gets } = replaced;
  return [`Its model, ${had}, ${describeModelAbsence(situation.settings, had)}. It goes on with ${gets}.`];
}

export function notesOnModel(situation: Situation, session: SessionPlan, target: AppTarget): string[] {
  const { settings } = situation;
  const bundled = settingsOfBundledCodex(target, settings);
  const refused = bundled && findRefusedDefault(bundled);
  if (bundled && refused) {
    return [
      `This ${target.app.title} is too old for ${refused}, which Codex is configured with. Choose ${usualModel(bundled)} in the chat.`,
    ];
  }
  if (bundled) return [];
  const outdated = describeOutdatedOwnCodex(settings);
  if (outdated) return [`Go on with codex-bridge resume, or update Codex: ${outdated}.`];
  const unchecked = "ChatGPT did not answer, so its model was not checked. If that is refused, run this again.";
  return [...notesOnReplacedModel(situation, session), ...(settings.isCatalogUnchecked ? [unchecked] : [])];
}
