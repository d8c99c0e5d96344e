import { expect, test } from "vitest";
import { hasWideDefault } from "../../src/codex/default-sandbox.ts";
import { needsReadOnly } from "../../src/migration/stitch/saved-settings.ts";
import { policyOfMode } from "../../src/shared/permissions/modes.ts";

const FULL = { sandbox_mode: "danger-full-access" };

function ranIn(mode, changes = {}) {
  return { ...policyOfMode(mode, { cwd: "/old/shop", additional: [] }, []), ...changes };
}

function withProfile(mine, others = {}) {
  return { default_permissions: "mine", permissions: { mine, ...others } };
}

test.for([
  ["nothing on record", undefined, null, {}, true],
  ["a turn that could write", undefined, ranIn("workspace-write"), {}, false],
  ["the same, where Codex has full access", undefined, ranIn("workspace-write"), FULL, true],
  ["one that could not write to /tmp", undefined, ranIn("workspace-write", { writable: ["/old/shop"] }), {}, true],
  ["one that asked every time", undefined, ranIn("workspace-write", { approval: "every-command" }), {}, true],
  ["full access", undefined, ranIn("agent-full-access"), FULL, false],
  ["full access that the user narrowed", "agent", ranIn("agent-full-access"), FULL, true],
  ["a chosen profile", "permission-profile:mine", ranIn("agent-full-access"), {}, true],
])("whether a copy is saved read-only after %s", ([, chosenMode, lastPolicy, config, expected]) => {
  const standing = { chosenMode, lastPolicy, cwd: "/new/shop", hasWideDefault: hasWideDefault(config) };
  expect(needsReadOnly(standing)).toBe(expected);
});

test.for([
  [{ sandbox_mode: "workspace-write" }, false],
  [{ sandbox_workspace_write: { network_access: true } }, true],
  [{ default_permissions: ":danger-full-access" }, true],
  [withProfile({ extends: ":workspace", filesystem: { "/secret": "deny" } }), false],
  [withProfile({ extends: ":workspace", network: { enabled: true } }), true],
  [withProfile({ extends: "base" }, { base: { filesystem: { "/srv": { data: "write" } } } }), true],
  [withProfile({ extends: "mine" }), true],
])("%j may allow more than the workspace: %s", ([config, expected]) => {
  expect(hasWideDefault(config)).toBe(expected);
});
