// Turns the permissions that any version of Codex has recorded into one `Policy`.
import * as z from "zod";
import { EVERYWHERE, isWithin, type Policy, SLASH_TMP, TMPDIR } from "../shared/permissions/policy.ts";

/** Codex keeps these folders read-only inside any writable one, whatever the mode. */
const ALWAYS_PROTECTED = /[/\\]\.(git|agents|codex|aws)$/;

const sandboxFieldsSchema = z.object({
  // Codex 0.46 and earlier write `mode` where later versions write `type`.
  type: z.string().optional(),
  mode: z.string().optional(),
  writable_roots: z.array(z.string()).default([]),
  network_access: z.union([z.boolean(), z.string()]).default(false),
  exclude_slash_tmp: z.boolean().default(false),
  exclude_tmpdir_env_var: z.boolean().default(false),
  access: z.object({ type: z.string() }).optional(),
  read_only_access: z.object({ type: z.string() }).optional(),
});
const sandboxPolicySchema = z.preprocess(
  (value) => (typeof value === "string" ? { type: value } : value),
  sandboxFieldsSchema,
);

const accessRuleSchema = z.object({
  access: z.string(),
  path: z.object({
    path: z.string().optional(),
    pattern: z.string().optional(),
    value: z.object({ kind: z.string(), subpath: z.string().nullish() }).optional(),
  }),
});
const fileSystemPolicySchema = z.object({ entries: z.array(accessRuleSchema).optional() });

const recordedPolicySchema = z.object({
  cwd: z.string().nullish(),
  approval_policy: z.union([z.string(), z.object({ granular: z.unknown() })]).nullish(),
  approvals_reviewer: z.string().nullish(),
  sandbox_policy: sandboxPolicySchema.nullish(),
  permission_profile: z
    .object({
      type: z.string().optional(),
      file_system: fileSystemPolicySchema.nullish(),
      network: z.unknown().optional(),
    })
    .nullish(),
  file_system_sandbox_policy: fileSystemPolicySchema.nullish(),
  active_permission_profile: z.object({ id: z.string() }).nullish(),
});

type RecordedPolicy = z.infer<typeof recordedPolicySchema>;
type AccessRule = z.infer<typeof accessRuleSchema>;
type PolicyAccess = Pick<Policy, "writable" | "readOnly" | "denied" | "hasNetwork">;

const NO_ACCESS: PolicyAccess = { writable: [], readOnly: [], denied: [], hasNetwork: false };

function parseApproval({
  approval_policy: policy,
  approvals_reviewer: reviewer,
}: RecordedPolicy): Policy["approval"] | null {
  if (policy === "untrusted") return "every-command";
  if (policy === "never") return "never";
  const asksOnRequest = policy === "on-request" || policy === "on-failure" || (policy && typeof policy === "object");
  if (!asksOnRequest) return null;
  return reviewer && reviewer !== "user" ? "reviewer" : "user";
}

function parseSandboxAccess(sandbox: z.infer<typeof sandboxFieldsSchema>, cwd: string | null): PolicyAccess {
  const hasNetwork = sandbox.network_access === true || sandbox.network_access === "enabled";
  const readsOnlySome = (sandbox.access ?? sandbox.read_only_access)?.type === "restricted";
  const readOnlyAccess = { ...NO_ACCESS, hasNetwork, denied: readsOnlySome ? [EVERYWHERE] : [] };
  switch (sandbox.type ?? sandbox.mode) {
    case "danger-full-access":
      return { ...NO_ACCESS, writable: [EVERYWHERE], hasNetwork: true };
    // Codex does not record the limits of a sandbox outside itself, so such a one is taken to have allowed the
    // workspace.
    case "external-sandbox":
    case "workspace-write": {
      const writable = [cwd ?? [], sandbox.writable_roots].flat();
      if (!sandbox.exclude_slash_tmp || sandbox.writable_roots.includes("/tmp")) writable.push(SLASH_TMP);
      if (!sandbox.exclude_tmpdir_env_var) writable.push(TMPDIR);
      return { ...readOnlyAccess, writable };
    }
    default:
      return readOnlyAccess;
  }
}

/**
 * Gives the path or pattern that a rule names. A special place becomes the workspace's path, or a name like ":root".
 */
function parseRulePlace({ path: { path, pattern, value } }: AccessRule, cwd: string | null): string {
  if (!value) return path ?? pattern ?? "";
  const isInWorkspace = /^(project_roots|workspace_roots|current_working_directory)$/.test(value.kind);
  if (!isInWorkspace || cwd === null) return `:${value.kind}`;
  return value.subpath ? `${cwd}/${value.subpath}` : cwd;
}

function parseRulesAccess(entries: AccessRule[], cwd: string | null, hasNetwork: boolean): PolicyAccess {
  const placesWith = (...kinds: string[]): string[] => [
    ...new Set(entries.filter(({ access }) => kinds.includes(access)).map((each) => parseRulePlace(each, cwd))),
  ];
  const writable = placesWith("write");
  const isInsideWritable = (place: string): boolean =>
    place !== EVERYWHERE && writable.some((folder) => folder === EVERYWHERE || isWithin(place, folder));
  const readOnly = placesWith("read").filter((place) => isInsideWritable(place) && !ALWAYS_PROTECTED.test(place));
  const readsEverywhere = placesWith("read", "write").includes(EVERYWHERE);
  const denied = [...placesWith("deny", "none"), ...(readsEverywhere ? [] : [EVERYWHERE])];
  return { writable, readOnly, denied, hasNetwork };
}

function parseRecordedAccess(recorded: RecordedPolicy, cwd: string | null): PolicyAccess | undefined {
  const { sandbox_policy: sandbox, permission_profile: profile } = recorded;
  const coarse = sandbox ? parseSandboxAccess(sandbox, cwd) : undefined;
  const hasNetwork = coarse?.hasNetwork ?? profile?.network === "enabled";
  // Only the file system's entries hold denials and read-only parts, so they come before the coarser sandbox policy.
  const entries = (profile?.file_system ?? recorded.file_system_sandbox_policy)?.entries;
  if (entries?.length) return parseRulesAccess(entries, cwd, hasNetwork);
  if (coarse) return coarse;
  if (!profile) return undefined;
  // A profile with no entries puts no limit on the file system.
  return { ...NO_ACCESS, writable: [EVERYWHERE], hasNetwork: hasNetwork || profile.type === "disabled" };
}

/** Parses the policy in a `turn_context`, or in a thread's settings. Null if it cannot be read. */
export function parseRecordedPolicy(payload: unknown): Policy | null {
  const recorded = recordedPolicySchema.safeParse(payload).data;
  if (!recorded) return null;
  const cwd = recorded.cwd ?? null;
  const approval = parseApproval(recorded);
  const access = parseRecordedAccess(recorded, cwd);
  if (!approval || !access) return null;
  return { cwd, approval, ...access, profile: recorded.active_permission_profile?.id ?? null };
}
