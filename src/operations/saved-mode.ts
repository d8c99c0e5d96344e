// The policy that Codex holds for a thread, and uses wherever a turn brings none of its own.
import { mapValues } from "es-toolkit";
import { setThreadPolicy } from "../codex/app-server.ts";
import { type GatewayRequest, gatewayDefinition } from "../codex/gateway-request.ts";
import type { Programs } from "../codex/locate.ts";
import { GATEWAY_PROVIDER } from "../codex/provider.ts";
import { readSessionConfig } from "../codex/session-config.ts";
import { fieldsOf } from "../rpc/message.ts";
import { FULL_ACCESS, fitsMode, profileOf, READ_ONLY, WORKSPACE_WRITE } from "../shared/permissions/modes.ts";
import { isWithin, type Policy } from "../shared/permissions/policy.ts";
import { foldersOf, type Precedent } from "../shared/permissions/turn-permissions.ts";
import type { Places } from "../shared/places.ts";

type Wanted = { mode: string; precedent: Precedent };

export function fits({ codexHome }: Places, policy: Policy | null, { mode, precedent }: Wanted): boolean {
  if (mode === FULL_ACCESS) return true;
  if (!policy) return false;
  // Codex adds folders of its own, such as that of its memories.
  const writable = policy.writable.filter((place) => !isWithin(place, codexHome));
  return fitsMode({ ...policy, writable }, mode, foldersOf(precedent));
}

export async function saveMode(
  programs: Programs,
  nativeId: string,
  { mode, precedent }: Wanted,
  gateway?: GatewayRequest,
): Promise<void> {
  const { cwd } = precedent.workspace;
  const { provider, overrides, files } = await readSessionConfig(programs, cwd);
  const profile = profileOf(mode);
  const config = {
    model_providers: gateway ? { [GATEWAY_PROVIDER]: gatewayDefinition(gateway) } : overrides.model_providers,
    // No turn runs in this Codex, so nothing has to start for one.
    mcp_servers: mapValues(fieldsOf(files.mcp_servers), () => ({ enabled: false })),
    features: { hooks: false, plugins: false, apps: false },
    projects: { [cwd]: { trust_level: "untrusted" } },
  };
  await setThreadPolicy(programs, nativeId, {
    ...(profile ? { permissions: profile } : { sandbox: mode === READ_ONLY ? READ_ONLY : WORKSPACE_WRITE }),
    cwd,
    modelProvider: gateway ? GATEWAY_PROVIDER : provider,
    config,
  });
}
