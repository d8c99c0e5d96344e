// Codex's terminal restores a saved policy only if that is read-only or has a name. Any other gives way to its default.
import { type Fields, fieldsOf } from "../rpc/message.ts";

const NARROW_PROFILES = [":read-only", ":workspace"];
const KEYS_THAT_GRANT_NOTHING = ["extends", "description", "filesystem"];

function grantsWriting(filesystem: unknown): boolean {
  return Object.values(fieldsOf(filesystem)).some((access) => access === "write" || grantsWriting(access));
}

/** A profile that is not understood counts as wide. */
function isWideProfile(name: unknown, profiles: Fields): boolean {
  if (name === undefined || NARROW_PROFILES.includes(String(name))) return false;
  const { [String(name)]: own, ...others } = profiles;
  if (own === undefined) return true;
  const profile = fieldsOf(own);
  const hasOtherGrants = Object.entries(profile).some(
    ([key, value]) => value !== null && !KEYS_THAT_GRANT_NOTHING.includes(key),
  );
  return hasOtherGrants || grantsWriting(profile.filesystem) || isWideProfile(profile.extends ?? undefined, others);
}

/** The profiles that allow no more than writing to the workspace. */
export function narrowProfilesIn({ permissions }: Fields): string[] {
  const profiles = fieldsOf(permissions);
  return Object.keys(profiles).filter((name) => !isWideProfile(name, profiles));
}

/** Whether a configuration's default may allow more than writing to the workspace, without the network. */
export function hasWideDefault(config: Fields): boolean {
  if (config.default_permissions) return isWideProfile(config.default_permissions, fieldsOf(config.permissions));
  const { network_access: hasNetwork, writable_roots: roots } = fieldsOf(config.sandbox_workspace_write);
  const hasMoreRoots = Array.isArray(roots) && roots.length > 0;
  return config.sandbox_mode === "danger-full-access" || hasNetwork === true || hasMoreRoots;
}
