// What each version of the legacy runtime is told of a mode. `test/e2e/permissions` tries what that allows.
import { expect, test } from "vitest";
import { buildPermissionArguments } from "../../src/legacy-adapter/sandbox.ts";

const FOLDERS = { cwd: "/shop", additional: ["/docs"] };
const SECRET = [{ place: "/secret" }];
const AUDIT = "permission-profile:audit";

function argumentsFor(mode, { minor = 153, asksEveryCommand = false, denials = [], files = {} } = {}) {
  return buildPermissionArguments({ mode, asksEveryCommand, folders: FOLDERS }, { denials, files }, [0, minor, 0]);
}

function withProfile(profile) {
  return { approvals_reviewer: "user", default_permissions: "codex-bridge", permissions: { "codex-bridge": profile } };
}

const LIMITS = { sandbox_workspace_write: { writable_roots: ["/docs"], network_access: false } };

test.for([
  ["read-only", "read-only", "on-request", {}],
  ["workspace-write", "workspace-write", "on-request", LIMITS],
  ["agent", "workspace-write", "on-request", LIMITS],
  ["agent-full-access", "danger-full-access", "never", {}],
])("%s is the sandbox %s with the policy %s, and asks no reviewer", ([mode, sandbox, policy, config]) => {
  expect(argumentsFor(mode)).toEqual({
    sandbox,
    "approval-policy": policy,
    config: { ...config, approvals_reviewer: "user" },
  });
});

test.for([
  ["read-only", { extends: ":read-only", filesystem: { "/secret": "deny" } }],
  ["workspace-write", { extends: ":workspace", filesystem: { "/docs": "write", "/secret": "deny" } }],
  [AUDIT, { extends: "audit", filesystem: { "/secret": "deny" } }],
])("with a denial, %s is a profile and names no sandbox", ([mode, profile]) => {
  expect(argumentsFor(mode, { denials: SECRET })).toEqual({
    "approval-policy": "on-request",
    config: withProfile(profile),
  });
});

test("a version that cannot extend a profile is given every entry, and the sandbox that enforces them", () => {
  expect(argumentsFor("read-only", { minor: 114, denials: SECRET }).config).toEqual({
    ...withProfile({ filesystem: { ":root": "read", "/secret": "none" } }),
    features: { use_linux_sandbox_bwrap: true },
  });
});

test("a profile goes with the configured policy, and a built-in mode does not", () => {
  const policyOf = (mode) => argumentsFor(mode, { files: { approval_policy: "never" } })["approval-policy"];
  expect([policyOf(AUDIT), policyOf("read-only")]).toEqual([undefined, "on-request"]);
});

test("asking before every command is a policy until 0.148, and then a mark on the project", () => {
  expect(argumentsFor("read-only", { minor: 148, asksEveryCommand: true })["approval-policy"]).toBe("untrusted");
  expect(argumentsFor("read-only", { minor: 149, asksEveryCommand: true })).toEqual({
    sandbox: "read-only",
    config: { approvals_reviewer: "user", projects: { "/shop": { trust_level: "untrusted" } } },
  });
});

test.for([
  ["read-only", { minor: 113, denials: SECRET }, "Codex 0.113.0, cannot apply the denials"],
  ["read-only", { minor: 134, denials: [{ place: "/keys/*.pem" }] }, "Codex 0.134.0, cannot apply the denials"],
  [AUDIT, { minor: 134 }, "Codex 0.134.0, cannot apply a permission profile"],
  ["read-only", { asksEveryCommand: true, files: { approval_policy: "never" } }, "config.toml sets approval_policy"],
])("%s with %j is refused", ([mode, circumstances, words]) => {
  expect(() => argumentsFor(mode, circumstances)).toThrow(words);
});
