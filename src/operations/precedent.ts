// Reads a conversation's precedent, from which the permissions of its next turn are decided: how it last ran, which
// folder it runs in now, and what Codex's configuration denies there.

import { mkdir } from "node:fs/promises";
import { isAbsolute } from "node:path";
import * as z from "zod";
import { configuredIn } from "../codex/sandbox-config.ts";
import { readSessionConfig } from "../codex/session-config.ts";
import { type CodexSettings, UNKNOWN_SETTINGS } from "../codex/settings.ts";
import type { Inspection } from "../conversations/inspection.ts";
import { findPlaceToRemake } from "../conversations/remade-folders.ts";
import { lastPolicyOf } from "../migration/permissions.ts";
import { readSessionSettings } from "../rollouts/session-settings.ts";
import { messageOf } from "../rpc/errors.ts";
import type { Fields } from "../rpc/message.ts";
import { parseParams } from "../rpc/params.ts";
import { findWorkspace } from "../shared/find-workspace.ts";
import type { Log } from "../shared/log.ts";
import { isSamePlace, movedTo, type Policy } from "../shared/permissions/policy.ts";
import {
  type Configured,
  type Precedent,
  policiesThatCount,
  standingIn,
  type Workspace,
} from "../shared/permissions/turn-permissions.ts";
import type { MigrationRecord } from "../store/migrations.ts";
import type { Fork } from "../store/routes.ts";
import { lookAt } from "./looks.ts";
import type { Services } from "./services.ts";

type Means = Services & { log?: Log };

/**
 * A session that codex-acp continues. Its `origin` is a migration, a fork, or a legacy rollout that is opened as it is.
 */
type Continued = {
  nativeId: string;
  conversationId: string | undefined;
  origin:
    | { kind: "migration"; record: Pick<MigrationRecord, "cwd" | "lastRun" | "conversationId"> }
    | { kind: "fork"; record: Fork }
    | { kind: "rollout" };
};

/**
 * The folder that a conversation belongs in, and the policies that it ran under. A null policy is one that is not
 * known.
 */
type Past = Omit<Workspace, "additional"> & { policies: (Policy | null)[] };

const folder = z.string().refine(isAbsolute, "must be an absolute path");
const folderParams = z.object({
  cwd: z.string().optional(),
  additionalDirectories: z.array(folder).nullish(),
  _meta: z.object({ additionalRoots: z.array(folder).nullish() }).nullish(),
});

/**
 * Returns whether the folder exists, after making it again if it was a temporary folder or a stand-in. One that would
 * have to be made at another path is left to a migration, which records the new path.
 */
async function findOrRemake(cwd: string, { places }: Means): Promise<boolean> {
  if (await findWorkspace(cwd)) return true;
  if ((await findPlaceToRemake(cwd, places))?.path !== cwd) return false;
  return mkdir(cwd, { recursive: true }).then(
    () => true,
    () => false,
  );
}

/** A turn runs in the conversation's folder. If that is gone, it runs in the one that the client has open. */
async function workspaceOf(services: Means, { cwd, standing }: Past, params: Fields): Promise<Workspace> {
  const given = parseParams(folderParams, params);
  const additional = given.additionalDirectories ?? given._meta?.additionalRoots ?? [];
  if (await findOrRemake(cwd, services)) {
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
async function respelled(policy: Policy, cwd: string): Promise<Policy> {
  return policy.cwd !== null && (await isSameFolder(policy.cwd, cwd)) ? movedTo(policy, cwd) : policy;
}

/** Asks Codex afresh rather than using a kept answer, because a turn is about to start with this very configuration. */
async function readConfigured({ programs, log }: Means, cwd: string): Promise<Configured> {
  try {
    return configuredIn(await readSessionConfig(programs, cwd), cwd);
  } catch (error) {
    log?.warn(messageOf(error));
    return configuredIn(null, cwd);
  }
}

/** A migrated session has to work even if the index does not. It then runs on whatever codex-acp gives it. */
export async function readCodexSettings({ catalog, log }: Means, cwd: string): Promise<CodexSettings> {
  try {
    return (await catalog.codexSettings(cwd)).settings;
  } catch (error) {
    log?.warn(messageOf(error));
    return UNKNOWN_SETTINGS;
  }
}

async function precedentFrom(services: Means, past: Past, params: Fields): Promise<Precedent> {
  const workspace = await workspaceOf(services, past, params);
  const counted = policiesThatCount(past.policies);
  const lastPolicies = await Promise.all(counted.map((policy) => respelled(policy, workspace.cwd)));
  return { lastPolicies, workspace, configured: await readConfigured(services, workspace.cwd) };
}

function legacyPast(inspection: Inspection): Past {
  const { conversation, host } = inspection;
  // The conversation's folder differs from its host's only if the user has named another for a migration.
  const standing = standingIn(conversation.cwd, conversation.cwd !== host.cwd);
  return { cwd: conversation.cwd, standing, policies: [lastPolicyOf(inspection)] };
}

export function legacyPrecedent(services: Means, inspection: Inspection, params: Fields): Promise<Precedent> {
  return precedentFrom(services, legacyPast(inspection), params);
}

/** A rollout that is opened as it is runs in the folder that the client names, as any session of codex-acp does. */
async function rolloutPast(
  services: Means,
  route: Continued,
  lastPolicy: Policy | null,
  params: Fields,
): Promise<Past> {
  const cwd = typeof params.cwd === "string" ? params.cwd : (lastPolicy?.cwd ?? "");
  const isOwnFolder = !lastPolicy?.cwd || (await isSameFolder(lastPolicy.cwd, cwd));
  const { conversationId } = route;
  const policies = conversationId ? [lastPolicyOf(await lookAt(services.catalog, conversationId, "last"))] : [];
  return { cwd, standing: isOwnFolder ? "own" : "other", policies };
}

async function pastBeforeCodexAcp(
  services: Means,
  route: Continued,
  lastPolicy: Policy | null,
  params: Fields,
): Promise<Past> {
  const { origin } = route;
  if (origin.kind === "rollout") return rolloutPast(services, route, lastPolicy, params);
  if (origin.kind === "fork") {
    const { cwd, standing, lastPolicies } = origin.record;
    return { cwd, standing, policies: lastPolicies.length > 0 ? lastPolicies : [null] };
  }
  const { cwd, lastRun, conversationId } = origin.record;
  const standing = standingIn(cwd, lastRun.isFolderNamed);
  if (lastRun.policy !== undefined) return { cwd, standing, policies: [lastRun.policy] };
  return { cwd, standing, policies: [lastPolicyOf(await lookAt(services.catalog, conversationId, "last"))] };
}

/**
 * Both the policy from before the migration and that of the session's last turn count. Another program may have run the
 * session with wider permissions since, or its user with narrower ones.
 */
export async function migratedPrecedent(services: Means, route: Continued, params: Fields): Promise<Precedent> {
  const { lastTurn, models } = await readSessionSettings(services.places.codexHome, route.nativeId);
  const past = await pastBeforeCodexAcp(services, route, lastTurn ?? null, params);
  const policies = lastTurn === undefined ? past.policies : [...past.policies, lastTurn];
  const [precedent, offer] = await Promise.all([
    precedentFrom(services, { ...past, policies }, params),
    readCodexSettings(services, past.cwd),
  ]);
  return { ...precedent, models: { ...models, offer } };
}
