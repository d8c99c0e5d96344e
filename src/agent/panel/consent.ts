import { readPreference, storePreference } from "../../store/preferences.ts";
import type { Store } from "../../store/store.ts";
import { PLUG_IN_VERSION } from "./plug-in.ts";

const PREFERENCE = "martty_panel";

type PanelConsent = "this version" | "every version" | "no";

/** Reads whether this version of the panel may run. Returns undefined if the user has to be asked. */
export async function readPanelConsent(store: Store): Promise<boolean | undefined> {
  const stored = await store.read((sql) => readPreference(sql, PREFERENCE));
  if (stored === "no") return false;
  return stored === "every version" || stored === PLUG_IN_VERSION ? true : undefined;
}

/** An answer that cannot be stored still holds for this connection. */
export async function storePanelConsent(store: Store, answer: PanelConsent): Promise<void> {
  await store.tryWrite((sql) => storePreference(sql, PREFERENCE, answer === "this version" ? PLUG_IN_VERSION : answer));
}
