import { expect, test } from "vitest";
import { hasWideDefault } from "../../../src/codex/default-sandbox.ts";

function withProfile(mine, others = {}) {
  return { default_permissions: "mine", permissions: { mine, ...others } };
}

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
