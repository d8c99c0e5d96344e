// A host knows a few plain modes. A conversation goes into one only if that allows nothing more than it has in the bridge.
import type { SessionConfig } from "../codex/session-config.ts";
import { refusal } from "../protocol/refusal.ts";
import { fieldsOf } from "../rpc/message.ts";
import { type BuiltInMode, FULL_ACCESS, isBuiltInMode, READ_ONLY } from "../shared/permissions/modes.ts";
import type { StoreView } from "../sources/destination.ts";
import { type Permissions, withoutConsent } from "./permissions.ts";

type Question = { permissions: Permissions; config: SessionConfig; view: StoreView; appName: string; title: string };

function obstacleTo(mode: BuiltInMode, { permissions, config, view, appName }: Question): string | undefined {
  if (mode === FULL_ACCESS) return undefined;
  if (config.denials.length > 0) {
    return `Codex's configuration denies some files, and ${appName} may run a Codex that does not know how. Use --into codex`;
  }
  if (permissions.restriction?.kind === "read") {
    return `its last turn could not read ${permissions.restriction.place}. Add --mode read-only to go on without that limit`;
  }
  const addsNetwork = mode !== READ_ONLY && fieldsOf(config.files.sandbox_workspace_write).network_access === true;
  const hadNetwork = permissions.precedent.lastPolicies.every(({ hasNetwork }) => hasNetwork);
  if (addsNetwork && !hadNetwork && permissions.choices.mode === undefined) {
    return "Codex's configuration would give it the network there. Add --mode workspace-write to allow that, or --mode read-only";
  }
  return view.whyNot(mode);
}

/** Refuses if the host cannot keep the conversation's mode. */
export function modeInHost(question: Question): BuiltInMode {
  const { permissions, appName, title } = question;
  const { mode, needsConsent } = permissions;
  if (needsConsent) throw withoutConsent(title, appName);
  const obstacle = isBuiltInMode(mode)
    ? obstacleTo(mode, question)
    : "it has no permission profiles. Add --mode with one of Codex's plain modes";
  if (isBuiltInMode(mode) && obstacle === undefined) return mode;
  throw refusal(
    "mode_not_applied",
    `Nothing was written, because ${appName} cannot keep the mode ${mode} of “${title}”: ${obstacle}.`,
  );
}
