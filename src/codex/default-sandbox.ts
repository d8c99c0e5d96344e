// Judges the sandbox that Codex's configuration gives by default. It matters because Codex's terminal restores a
// session's saved policy only if that is read-only or a named profile, and otherwise applies the default.
import { type Fields, fieldsOf } from "../rpc/message.ts";

const NARROW_PROFILES = [":read-only", ":workspace"];
const KEYS_THAT_GRANT_NOTHING = ["extends", "description", "filesystem"];

function grantsWriting(filesystem: unknown): boolean {
  return Object.values(fieldsOf(filesystem)).some((access) => access === "write" || grantsWriting(access));
}

/**
 * Whether a permission profile may allow more than writing to the workspace. A profile that is not defined, or that has
 * keys which the bridge does not know, counts as wide.
 */
function isWideProfile(name: unknown, profiles: Fields): boolean {
  if (name === undefined || NARROW_PROFILES.includes(String(name))) return false;
  // Leaving this profile out of the rest ends the recursion if profiles extend each other in a circle.
  const { [String(name)]: definition, ...others } = profiles;
  if (definition === undefined) return true;
  const profile = fieldsOf(definition);
  const hasOtherGrants = Object.entries(profile).some(
    ([key, value]) => value !== null && !KEYS_THAT_GRANT_NOTHING.includes(key),
  );
  return hasOtherGrants || grantsWriting(profile.filesystem) || isWideProfile(profile.extends ?? undefined, others);
}

/** The names of the user's profiles that allow no more than writing to the workspace. */
export function listNarrowProfiles({ permissions }: Fields): string[] {
  const profiles = fieldsOf(permissions);
  return Object.keys(profiles).filter((name) => !isWideProfile(name, profiles));
}

/** Whether a configuration's default sandbox may allow the network, or writing outside the workspace. */
export function hasWideDefault(config: Fields): boolean {
  if (config.default_permissions) return isWideProfile(config.default_permissions, fieldsOf(config.permissions));
  const { network_access: hasNetwork, writable_roots: roots } = fieldsOf(config.sandbox_workspace_write);
  const hasMoreRoots = Array.isArray(roots) && roots.length > 0;
  return config.sandbox_mode === "danger-full-access" || hasNetwork === true || hasMoreRoots;
}
