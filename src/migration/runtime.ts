// ChatGPT offers each Codex its own models, so a plan has to know which one the conversation will go on in.
import { type CodexSettings, inOwnCodex } from "../codex/settings.ts";
import { isOnlyInOwnCodex } from "../shared/model-offer.ts";
import { laterTurnsOf } from "./chain.ts";
import { type MigrationOptions, type Situation, sessionInForce } from "./situation.ts";

function settingsFor(situation: Situation, { into, runsIn }: MigrationOptions): CodexSettings {
  const { settings } = situation;
  const own = inOwnCodex(settings);
  if (runsIn) return runsIn === "own" ? own : settings;
  if (into) return own;
  const session = sessionInForce(situation);
  const lastModel = session && laterTurnsOf(session).length > 0 ? session.model : null;
  // One that is in use in the user's newer Codex loses nothing while it stays there.
  return isOnlyInOwnCodex(settings, lastModel) ? own : settings;
}

/** Apps run the user's own Codex. With nothing named, the conversation stays with the one that it is in. */
export function asItWillRun(situation: Situation, options: MigrationOptions = {}): Situation {
  return { ...situation, settings: settingsFor(situation, options) };
}
