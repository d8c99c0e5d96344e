// The mode that a migrated conversation has outside the bridge's own agent: in another app, or in Codex's terminal.
import type { SessionConfig } from "../codex/session-config.ts";
import { refusal } from "../protocol/refusal.ts";
import type { RpcError } from "../rpc/errors.ts";
import { findWorkspace } from "../shared/find-workspace.ts";
import { type Precedent, type TurnPermissions, turnPermissions } from "../shared/permissions/turn-permissions.ts";
import { activeMigration } from "../store/migrations.ts";
import { type Choices, choicesOf, choose } from "../store/routes.ts";
import type { Foreseen } from "./migrate.ts";
import { migratedPrecedent } from "./precedent.ts";
import type { Services } from "./services.ts";

export type Permissions = TurnPermissions & { precedent: Precedent; choices: Choices };

export function permissionsFrom(precedent: Precedent, choices: Choices, shown?: string): Permissions {
  const choice = choices.mode === undefined ? undefined : { mode: choices.mode, folder: choices.mode_folder };
  const permissions = turnPermissions(precedent, { choice, hasConsented: choices.consent === "given" }, shown);
  return { ...permissions, precedent, choices };
}

/** `mode` is one that the user is choosing now. No other app can run it in another folder than its own. */
export async function permissionsOf(
  services: Services & { readConfig?: (cwd: string) => Promise<SessionConfig> },
  record: Foreseen["record"],
  mode: string | null | undefined,
): Promise<Permissions> {
  const { conversationId, sessionId: nativeId, cwd } = record;
  if (!(await findWorkspace(cwd))) {
    const message = `The workspace ${cwd} does not exist. Restore it, or add --cwd FOLDER.`;
    throw refusal("blocked", message, { blockers: [{ reason: "workspace_missing", message }] });
  }
  const precedent = await migratedPrecedent(
    services,
    { nativeId, conversationId, origin: { kind: "migration", record } },
    {},
  );
  const stored = await services.store.read((sql) => choicesOf(sql, conversationId));
  return permissionsFrom(precedent, mode ? { ...stored, mode, mode_folder: cwd } : stored);
}

export function chooseModeFor({ store }: Services, conversationId: string, mode: string): Promise<void> {
  return store.write((sql) =>
    choose(sql, conversationId, { mode, mode_folder: activeMigration(sql, conversationId)?.cwd }),
  );
}

export function withoutConsent(title: string, appName: string): RpcError {
  const message = `“${title}” asked before every command, and ${appName} cannot do that. Add --mode read-only to go on with commands that only read running unasked.`;
  return refusal("mode_not_applied", message);
}
