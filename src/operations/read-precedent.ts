// Reads a conversation's precedent, from which the permissions of its next turn are decided: how it last ran, which
// folder it runs in now, and what Codex's configuration denies there.

import { mkdir } from "node:fs/promises";
import { isAbsolute } from "node:path";
import * as z from "zod";
import { toConfiguredLimits } from "../codex/sandbox-config.ts";
import { readSessionConfig } from "../codex/session-config.ts";
import { type CodexSettings, UNKNOWN_SETTINGS } from "../codex/settings.ts";
import type { Inspection } from "../conversations/inspection.ts";
import { findPlaceToRemake } from "../conversations/remade-folders.ts";
import { findLastTurnPolicy } from "../migration/permissions.ts";
import { readSessionSettings } from "../rollouts/session-settings.ts";
import { messageOf } from "../rpc/errors.ts";
import type { Fields } from "../rpc/message.ts";
import { parseParams } from "../rpc/params.ts";
import { findWorkspace } from "../shared/find-workspace.ts";
import type { Log } from "../shared/log.ts";
import { isSamePlace, movePolicyTo, type Policy } from "../shared/permissions/policy.ts";
import {
  type ConfiguredPermissions,
  classifyWorkspace,
  type Precedent,
  policiesThatCount,
  type TurnWorkspace,
} from "../shared/permissions/turn-permissions.ts";
import type { MigrationRecord } from "../store/migrations.ts";
import type { ForkRecord } from "../store/threads-and-choices.ts";
import { lookAtConversation } from "./look-at-catalog.ts";
import type { Services } from "./services.ts";

type PrecedentServices = Services & { log?: Log };

/**
 * A session that codex-acp continues. Its `origin` is a migration, a fork, or a legacy rollout that is opened as it is.
 */
type ContinuedSession = {
  nativeId: string;
  conversationId: string | undefined;
  origin:
    | { kind: "migration"; record: Pick<MigrationRecord, "cwd" | "lastRun" | "conversationId"> }
    | { kind: "fork"; record: ForkRecord }
    | { kind: "rollout" };
};

/**
 * The folder that a conversation belongs in, and the policies that it ran under. A null policy is one that is not
 * known.
 */
type PastRuns = Omit<TurnWorkspace, "additional"> & { policies: (Policy | null)[] };

const absoluteFolderSchema = z.string().refine(isAbsolute, "must be an absolute path");
const folderParamsSchema = z.object({
  cwd: z.string().optional(),
  additionalDirectories: z.array(absoluteFolderSchema).nullish(),
  _meta: z.object({ additionalRoots: z.array(absoluteFolderSchema).nullish() }).nullish(),
});

/**
 * Returns whether the folder exists, after making it again if it was a temporary folder or a stand-in. One that would
 * have to be made at another path is left to a migration, which records the new path.
 */
async function findOrRemakeFolder(cwd: string, { places }: PrecedentServices): Promise<boolean> {
  if (await findWorkspace(cwd)) return true;
  if ((await findPlaceToRemake(cwd, places))?.path !== cwd) return false;
  return mkdir(cwd, { recursive: true }).then(
    () => true,
    () => false,
  );
}

/** A turn runs in the conversation's folder. If that is gone, it runs in the one that the client has open. */
async function findTurnWorkspace(
  services: PrecedentServices,
  { cwd, standing }: PastRuns,
  params: Fields,
): Promise<TurnWorkspace> {
  const given = parseParams(folderParamsSchema, params);
  const additional = given.additionalDirectories ?? given._meta?.additionalRoots ?? [];
  if (await findOrRemakeFolder(cwd, services)) {
    const isElsewhere = given.cwd !== undefined && !(await isSameFolder(given.cwd, cwd));
    return { cwd, standing, additional, isElsewhere };
  }
  const hasClientFolder = given.cwd !== undefined && (await findWorkspace(given.cwd)) !== undefined;
  return { cwd: hasClientFolder && given.cwd ? given.cwd : cwd, standing: "other", additional };
}

async function isSameFolder(one: string, other: string): Promise<boolean> {
  if (isSamePlace(one, other)) return true;
  const [first, second] = await Promise.all([findWorkspace(one), findWorkspace(other)]);
  return first !== undefined && first === second;
}

/**
 * Restates a policy in terms of `cwd` if it names the same folder by another path. Codex may have recorded the
 * workspace with its symbolic links resolved, where the host did not.
 */
async function withWorkspaceSpelling(policy: Policy, cwd: string): Promise<Policy> {
  return policy.cwd !== null && (await isSameFolder(policy.cwd, cwd)) ? movePolicyTo(policy, cwd) : policy;
}

/** Asks Codex afresh rather than using a kept answer, because a turn is about to start with this very configuration. */
async function readConfigured({ programs, log }: PrecedentServices, cwd: string): Promise<ConfiguredPermissions> {
  try {
    return toConfiguredLimits(await readSessionConfig(programs, cwd), cwd);
  } catch (error) {
    log?.warn(messageOf(error));
    return toConfiguredLimits(null, cwd);
  }
}

/** A migrated session has to work even if the index does not. It then runs on whatever codex-acp gives it. */
export async function readCodexSettingsOrUnknown(
  { catalog, log }: PrecedentServices,
  cwd: string,
): Promise<CodexSettings> {
  try {
    return (await catalog.readCodexSettings(cwd)).settings;
  } catch (error) {
    log?.warn(messageOf(error));
    return UNKNOWN_SETTINGS;
  }
}

async function completePrecedent(services: PrecedentServices, past: PastRuns, params: Fields): Promise<Precedent> {
  const workspace = await findTurnWorkspace(services, past, params);
  const counted = policiesThatCount(past.policies);
  const lastPolicies = await Promise.all(counted.map((policy) => withWorkspaceSpelling(policy, workspace.cwd)));
  return { lastPolicies, workspace, configured: await readConfigured(services, workspace.cwd) };
}

function pastOfLegacyConversation(inspection: Inspection): PastRuns {
  const { conversation, host } = inspection;
  // The conversation's folder differs from its host's only if the user has named another for a migration.
  const standing = classifyWorkspace(conversation.cwd, conversation.cwd !== host.cwd);
  return { cwd: conversation.cwd, standing, policies: [findLastTurnPolicy(inspection)] };
}

export function readLegacyPrecedent(
  services: PrecedentServices,
  inspection: Inspection,
  params: Fields,
): Promise<Precedent> {
  return completePrecedent(services, pastOfLegacyConversation(inspection), params);
}

/** A rollout that is opened as it is runs in the folder that the client names, as any session of codex-acp does. */
async function readPastOfRollout(
  services: PrecedentServices,
  route: ContinuedSession,
  lastPolicy: Policy | null,
  params: Fields,
): Promise<PastRuns> {
  const cwd = typeof params.cwd === "string" ? params.cwd : (lastPolicy?.cwd ?? "");
  const isOwnFolder = !lastPolicy?.cwd || (await isSameFolder(lastPolicy.cwd, cwd));
  const { conversationId } = route;
  const policies = conversationId
    ? [findLastTurnPolicy(await lookAtConversation(services.catalog, conversationId, "last"))]
    : [];
  return { cwd, standing: isOwnFolder ? "own" : "other", policies };
}

async function readPastBeforeCodexAcp(
  services: PrecedentServices,
  route: ContinuedSession,
  lastPolicy: Policy | null,
  params: Fields,
): Promise<PastRuns> {
  const { origin } = route;
  if (origin.kind === "rollout") return readPastOfRollout(services, route, lastPolicy, params);
  if (origin.kind === "fork") {
    const { cwd, standing, lastPolicies } = origin.record;
    return { cwd, standing, policies: lastPolicies.length > 0 ? lastPolicies : [null] };
  }
  const { cwd, lastRun, conversationId } = origin.record;
  const standing = classifyWorkspace(cwd, lastRun.isFolderNamed);
  if (lastRun.policy !== undefined) return { cwd, standing, policies: [lastRun.policy] };
  return {
    cwd,
    standing,
    policies: [findLastTurnPolicy(await lookAtConversation(services.catalog, conversationId, "last"))],
  };
}

/**
 * Both the policy from before the migration and that of the session's last turn count. Another program may have run the
 * session with wider permissions since, or its user with narrower ones.
 */
export async function readMigratedPrecedent(
  services: PrecedentServices,
  route: ContinuedSession,
  params: Fields,
): Promise<Precedent> {
  const { lastTurn, models } = await readSessionSettings(services.places.codexHome, route.nativeId);
  const past = await readPastBeforeCodexAcp(services, route, lastTurn ?? null, params);
  const policies = lastTurn === undefined ? past.policies : [...past.policies, lastTurn];
  const [precedent, offer] = await Promise.all([
    completePrecedent(services, { ...past, policies }, params),
    readCodexSettingsOrUnknown(services, past.cwd),
  ]);
  return { ...precedent, models: { ...models, offer } };
}
