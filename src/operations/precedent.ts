// Gathers what a conversation's permissions rest on: how it last ran, and where it runs now.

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

/** A session that codex-acp continues, and how it came to be one. A rollout is opened as it is. */
export type Continued = {
  nativeId: string;
  conversationId: string | undefined;
  origin:
    | { kind: "migration"; record: Pick<MigrationRecord, "cwd" | "lastRun" | "conversationId"> }
    | { kind: "fork"; record: Fork }
    | { kind: "rollout" };
};

/** A null policy is one that is not known. */
type Past = Omit<Workspace, "additional"> & { policies: (Policy | null)[] };

const folder = z.string().refine(isAbsolute, "must be an absolute path");
const folderParams = z.object({
  cwd: z.string().optional(),
  additionalDirectories: z.array(folder).nullish(),
  _meta: z.object({ additionalRoots: z.array(folder).nullish() }).nullish(),
});

/** A folder that is made again elsewhere has to wait for a migration, which records the new place. */
async function findOrRemake(cwd: string, { places }: Means): Promise<boolean> {
  if (await findWorkspace(cwd)) return true;
  if ((await findPlaceToRemake(cwd, places))?.path !== cwd) return false;
  return mkdir(cwd, { recursive: true }).then(
    () => true,
    () => false,
  );
}

async function workspaceOf(means: Means, { cwd, standing }: Past, params: Fields): Promise<Workspace> {
  const given = parseParams(folderParams, params);
  const additional = given.additionalDirectories ?? given._meta?.additionalRoots ?? [];
  if (await findOrRemake(cwd, means)) {
    return { cwd, standing, additional, isElsewhere: given.cwd !== undefined && !(await isSameFolder(given.cwd, cwd)) };
  }
  const isClientsUsable = given.cwd !== undefined && (await findWorkspace(given.cwd)) !== undefined;
  return { cwd: isClientsUsable && given.cwd ? given.cwd : cwd, standing: "other", additional };
}

async function isSameFolder(one: string, other: string): Promise<boolean> {
  if (isSamePlace(one, other)) return true;
  const [first, second] = await Promise.all([findWorkspace(one), findWorkspace(other)]);
  return first !== undefined && first === second;
}

/** Codex may have recorded the workspace with its links resolved, where the host did not. */
async function respelled(policy: Policy, cwd: string): Promise<Policy> {
  return policy.cwd !== null && (await isSameFolder(policy.cwd, cwd)) ? movedTo(policy, cwd) : policy;
}

/** A turn is about to start, so this is what its session gets, and no answer that was kept. */
async function readConfigured({ programs, log }: Means, cwd: string): Promise<Configured> {
  try {
    return configuredIn(await readSessionConfig(programs, cwd), cwd);
  } catch (error) {
    log?.warn(messageOf(error));
    return configuredIn(null, cwd);
  }
}

/** A migrated session does not depend on the index, and then runs on what codex-acp gives it. */
export async function readCodexSettings({ catalog, log }: Means, cwd: string): Promise<CodexSettings> {
  try {
    return (await catalog.codexSettings(cwd)).settings;
  } catch (error) {
    log?.warn(messageOf(error));
    return UNKNOWN_SETTINGS;
  }
}

async function precedentFrom(means: Means, past: Past, params: Fields): Promise<Precedent> {
  const workspace = await workspaceOf(means, past, params);
  const counted = policiesThatCount(past.policies);
  const lastPolicies = await Promise.all(counted.map((policy) => respelled(policy, workspace.cwd)));
  return { lastPolicies, workspace, configured: await readConfigured(means, workspace.cwd) };
}

function legacyPast(inspection: Inspection): Past {
  const { conversation, host } = inspection;
  // Only a migration's `cwd` makes the two differ.
  const standing = standingIn(conversation.cwd, conversation.cwd !== host.cwd);
  return { cwd: conversation.cwd, standing, policies: [lastPolicyOf(inspection)] };
}

export function legacyPrecedent(means: Means, inspection: Inspection, params: Fields): Promise<Precedent> {
  return precedentFrom(means, legacyPast(inspection), params);
}

/** A rollout that is opened as it is runs where the client says, as any session of codex-acp does. */
async function rolloutPast(means: Means, route: Continued, own: Policy | null, params: Fields): Promise<Past> {
  const cwd = typeof params.cwd === "string" ? params.cwd : (own?.cwd ?? "");
  const isOwnFolder = !own?.cwd || (await isSameFolder(own.cwd, cwd));
  const { conversationId } = route;
  const policies = conversationId ? [lastPolicyOf(await lookAt(means.catalog, conversationId, "last"))] : [];
  return { cwd, standing: isOwnFolder ? "own" : "other", policies };
}

async function pastBeforeCodexAcp(means: Means, route: Continued, own: Policy | null, params: Fields): Promise<Past> {
  const { origin } = route;
  if (origin.kind === "rollout") return rolloutPast(means, route, own, params);
  if (origin.kind === "fork") {
    const { cwd, standing, lastPolicies } = origin.record;
    return { cwd, standing, policies: lastPolicies.length > 0 ? lastPolicies : [null] };
  }
  const { cwd, lastRun, conversationId } = origin.record;
  const standing = standingIn(cwd, lastRun.isFolderNamed);
  if (lastRun.policy !== undefined) return { cwd, standing, policies: [lastRun.policy] };
  return { cwd, standing, policies: [lastPolicyOf(await lookAt(means.catalog, conversationId, "last"))] };
}

/** Both ends count: another program may have run the session wider since, or its user narrower. */
export async function migratedPrecedent(means: Means, route: Continued, params: Fields): Promise<Precedent> {
  const { lastTurn, models } = await readSessionSettings(means.places.codexHome, route.nativeId);
  const past = await pastBeforeCodexAcp(means, route, lastTurn ?? null, params);
  const policies = lastTurn === undefined ? past.policies : [...past.policies, lastTurn];
  const [precedent, offer] = await Promise.all([
    precedentFrom(means, { ...past, policies }, params),
    readCodexSettings(means, past.cwd),
  ]);
  return { ...precedent, models: { ...models, offer } };
}
