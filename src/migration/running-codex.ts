// ChatGPT offers each version of Codex its own models, so a plan has to know which Codex will run the conversation.
import { type CodexSettings, settingsInOwnCodex } from "../codex/settings.ts";
import { isOnlyInOwnCodex } from "../shared/model-offer.ts";
import { laterTurnsOf } from "./chain.ts";
import { type MigrationOptions, type Situation, sessionInForce } from "./situation.ts";

function chooseRunningCodexSettings(situation: Situation, { into, runsIn }: MigrationOptions): CodexSettings {
  const { settings } = situation;
  const own = settingsInOwnCodex(settings);
  if (runsIn) return runsIn === "own" ? own : settings;
  if (into) return own;
  const session = sessionInForce(situation);
  const lastModel = session && laterTurnsOf(session).length > 0 ? session.model : null;
  // A conversation whose model only the user's newer Codex offers is planned for that Codex, where it loses nothing.
  return isOnlyInOwnCodex(settings, lastModel) ? own : settings;
}

/**
 * Gives the situation with the settings of the Codex that will run the conversation. Apps run the user's own Codex. If
 * the options name neither an app nor a Codex, the conversation stays with the Codex that it is used in.
 */
export function withSettingsOfRunningCodex(situation: Situation, options: MigrationOptions = {}): Situation {
  return { ...situation, settings: chooseRunningCodexSettings(situation, options) };
}
