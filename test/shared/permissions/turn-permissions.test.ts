import * as fc from "fast-check";
import { expect, test } from "vitest";
import { parseRecordedPolicy } from "../../../src/rollouts/parse-policy.ts";
import { BUILT_IN_MODES, isNoWiderThan } from "../../../src/shared/permissions/modes.ts";
import { turnPermissions } from "../../../src/shared/permissions/turn-permissions.ts";
import { FUZZ } from "../../support/fuzzing.ts";

const NO_DECISION = { choice: undefined, hasConsented: false };

function ran(sandbox, approval = "on-request", more = {}) {
  return parseRecordedPolicy({ cwd: "/w", approval_policy: approval, sandbox_policy: sandbox, ...more });
}

function withEntries(...entries) {
  const special = (kind, access) => ({ path: { value: { kind } }, access });
  const usual = [
    special("root", "read"),
    ...["project_roots", "slash_tmp", "tmpdir"].map((kind) => special(kind, "write")),
  ];
  const given = entries.map(([path, access]) => ({ path: { path }, access }));
  return ran(undefined, "on-request", { permission_profile: { file_system: { entries: [...usual, ...given] } } });
}

function precedent(lastPolicies, { denials = [], roots = [], ...workspace } = {}) {
  return {
    lastPolicies,
    workspace: { cwd: "/w", additional: [], standing: "own", ...workspace },
    configured: { denials, roots },
  };
}

const READS = ran({ mode: "read-only" });
const WRITES = ran({ type: "workspace-write" });
const FULL = ran({ type: "danger-full-access" }, "never");
const UNTRUSTED = ran({ type: "workspace-write" }, "untrusted");
const writing = (fields) => ran({ type: "workspace-write", ...fields });

test.for([
  ["read-only", precedent([READS]), "read-only"],
  ["workspace-write", precedent([WRITES]), "workspace-write"],
  ["workspace-write that never asked", precedent([ran("workspace-write", "never")]), "workspace-write"],
  [
    "more folders and the network",
    precedent([writing({ writable_roots: ["/x"], network_access: true })]),
    "workspace-write",
  ],
  ["a reviewer", precedent([ran("workspace-write", "on-request", { approvals_reviewer: "auto_review" })]), "agent"],
  ["full access", precedent([FULL]), "agent-full-access"],
  ["full access that asked", precedent([ran("danger-full-access")]), "workspace-write"],
  ["full access, with a denial now", precedent([FULL], { denials: ["/w/.env"] }), "agent"],
  ["full access, and a narrower turn since", precedent([FULL, WRITES]), "workspace-write"],
  ["read-only, and a wider turn since", precedent([READS, FULL]), "read-only"],
  ["untrusted", precedent([UNTRUSTED]), "read-only"],
  [
    "an added folder that it had",
    precedent([writing({ writable_roots: ["/x"] })], { roots: ["/x/y"] }),
    "workspace-write",
  ],
  [
    "a denial that still holds",
    precedent([withEntries(["/w/.env", "deny"])], { denials: ["/w/.env"] }),
    "workspace-write",
  ],
  ["a protected .git", precedent([withEntries(["/w/.git", "read"])]), "workspace-write"],
  ["a folder that the user named", precedent([WRITES], { cwd: "/new", standing: "named" }), "workspace-write"],
])("inherits from %s", ([, given, mode]) => {
  expect(turnPermissions(given, NO_DECISION, undefined)).toMatchObject({ mode, restriction: undefined });
});

test.for([
  [precedent([writing({ exclude_slash_tmp: true })]), { kind: "write", place: ":slash_tmp" }],
  [precedent([writing({ exclude_tmpdir_env_var: true })]), { kind: "write", place: ":tmpdir" }],
  [precedent([WRITES], { additional: ["/x"] }), { kind: "write", place: "/x" }],
  [precedent([WRITES], { roots: ["/w2"] }), { kind: "write", place: "/w2" }],
  [precedent([WRITES], { cwd: "/" }), { kind: "write", place: "/" }],
  [precedent([withEntries(["/w/vendor", "read"])]), { kind: "write", place: "/w/vendor" }],
  [precedent([withEntries(["/w/.env", "deny"])]), { kind: "read", place: "/w/.env" }],
  [precedent([FULL], { cwd: "/home", standing: "other" }), { kind: "other-folder" }],
  [precedent([]), { kind: "unknown-policy" }],
])("falls back to read-only, case %#", ([given, restriction]) => {
  expect(turnPermissions(given, NO_DECISION, undefined)).toMatchObject({ mode: "read-only", restriction });
});

test.for([
  ["in its own folder", precedent([READS]), "/w", "agent-full-access"],
  ["before folders were stored", precedent([READS]), undefined, "agent-full-access"],
  ["for the folder that is gone", precedent([READS], { cwd: "/home", standing: "other" }), "/w", "read-only"],
  ["for the other folder", precedent([READS], { cwd: "/home", standing: "other" }), "/home", "agent-full-access"],
  ["for another folder, back in its own", precedent([READS]), "/home", "read-only"],
])("a choice made %s", ([, given, folder, mode]) => {
  const choice = { mode: "agent-full-access", folder };
  expect(turnPermissions(given, { choice, hasConsented: false }, undefined).mode).toBe(mode);
});

test.for([
  [NO_DECISION, { asksEveryCommand: true, needsConsent: true }],
  [
    { ...NO_DECISION, hasConsented: true },
    { asksEveryCommand: true, needsConsent: false },
  ],
  [
    { ...NO_DECISION, choice: { mode: "read-only", folder: "/w" } },
    { asksEveryCommand: false, needsConsent: false },
  ],
])("asking before every command, with %j", ([decisions, expected]) => {
  expect(turnPermissions(precedent([UNTRUSTED, READS]), decisions, undefined)).toMatchObject(expected);
});

const DENIED = precedent([withEntries(["/w/.env", "deny"], ["/key", "deny"])]);
const UNDER_PROFILE = {
  ...precedent([{ ...withEntries(["/key", "deny"]), profile: "guarded" }]),
  configured: { denials: [], roots: [], profileDenials: { guarded: ["/key"] } },
};

test.for([
  ["no decision", DENIED, {}, undefined, ["/w/.env", "/key"]],
  ["a consent to run commands unasked", DENIED, { hasConsented: true }, undefined, ["/w/.env", "/key"]],
  ["a consent to one of them", DENIED, { readable: ["/key"] }, undefined, ["/w/.env"]],
  ["a chosen mode", DENIED, { choice: { mode: "read-only", folder: "/w" } }, undefined, ["/w/.env", "/key"]],
  ["full access", DENIED, { choice: { mode: "agent-full-access", folder: "/w" } }, undefined, []],
  ["one that is still denied", precedent(DENIED.lastPolicies, { denials: ["/w"] }), {}, undefined, ["/key"]],
  ["a profile that holds them", UNDER_PROFILE, {}, undefined, []],
  ["a thread that does not show that profile", UNDER_PROFILE, {}, "read-only", ["/key"]],
  [
    "another folder, where that profile does not apply",
    { ...UNDER_PROFILE, workspace: { cwd: "/home", additional: [], standing: "other" } },
    {},
    undefined,
    ["/key"],
  ],
])("the lost denials to ask about, with %s", ([, given, decisions, shown, expected]) => {
  expect(turnPermissions(given, { ...NO_DECISION, ...decisions }, shown).lostDenials).toEqual(expected);
});

test("a consent to read a file is none to run commands unasked", () => {
  const given = precedent([{ ...UNTRUSTED, denied: ["/key"] }]);
  expect(turnPermissions(given, { ...NO_DECISION, readable: ["/key"] }, undefined)).toMatchObject({
    needsConsent: true,
    lostDenials: [],
  });
});

test("nothing is ever wider than the mode shown", () => {
  const mode = fc.constantFrom(...BUILT_IN_MODES, "permission-profile:a", "permission-profile:b");
  const choice = fc.option(fc.record({ mode, folder: fc.constantFrom("/w", "/home", undefined) }), { nil: undefined });
  const policies = fc.subarray([READS, WRITES, FULL, UNTRUSTED]);
  const property = fc.property(
    policies,
    fc.constantFrom("own", "named", "other"),
    choice,
    mode,
    (last, standing, chosen, shown) => {
      const given = turnPermissions(precedent(last, { standing }), { choice: chosen, hasConsented: false }, shown);
      expect(isNoWiderThan(given.mode, shown)).toBe(true);
    },
  );
  fc.assert(property, FUZZ);
});
