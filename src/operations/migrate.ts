import { isAbsolute } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { causeOf } from "../codex/acp-errors.ts";
import { runCodex } from "../codex/codex-command.ts";
import { currentCodexPath } from "../codex/locate.ts";
import type { GatewayRequest } from "../codex/provider.ts";
import { type Inspection, lastPolicyOf } from "../conversations/inspection.ts";
import type { LegacySession } from "../legacy-adapter/legacy-session.ts";
import { discardAttempt, discardKilledAttempts } from "../migration/attempts.ts";
import { toMigration } from "../migration/describe.ts";
import { type MigrationOptions, type Plan, planMigration } from "../migration/plan.ts";
import { newStitchTarget, stitch } from "../migration/stitch.ts";
import { verifySession } from "../migration/verify.ts";
import { refusal } from "../protocol/refusal.ts";
import type { Migration } from "../protocol/schemas.ts";
import { ErrorCode, RpcError } from "../rpc/errors.ts";
import type { HostConversation } from "../shared/conversation.ts";
import { findWorkspace } from "../shared/find-workspace.ts";
import { legacySessionIdOf } from "../shared/ids.ts";
import { keepConversation } from "../store/conversations.ts";
import { withLock } from "../store/file-lock.ts";
import {
  beginAttempt,
  endAttempt,
  hasBeenMigrated,
  type MigrationFacts,
  recordMigration,
} from "../store/migrations.ts";
import { choicesOf, choose, unhide } from "../store/routes.ts";
import type { Statements } from "../store/sqlite.ts";
import type { Services } from "./services.ts";

/** How long the codex-acp of a killed migration may take to be ended by its guard. */
const ORPHAN_WAIT_MS = 5000;
const ORPHAN_POLL_MS = 100;

/** What an agent adds to a migration that its client asked for. */
export type LiveConnection = {
  gateway?: GatewayRequest;
  /** This process's runtime for the conversation, which has to stop first. */
  legacySession?: LegacySession;
  /** Gives the migration up, unless it has been recorded. */
  signal?: AbortSignal;
};

type MigrationContext = Services & LiveConnection & { conversationId: string };

type Checked = { inspection: Inspection; plan: Plan; cwd: string };

function inspect({ catalog, conversationId }: MigrationContext): Promise<Inspection> {
  return catalog.inspect(conversationId, "reread");
}

async function planFor(inspection: Inspection, options: MigrationOptions): Promise<Checked> {
  const { conversationId, status } = inspection.conversation;
  const { cwd } = options;
  const workspace = cwd ? { path: cwd, exists: (await findWorkspace(cwd)) !== undefined } : inspection.workspace;
  const plan = planMigration({ ...inspection, workspace }, options);
  if (plan) return { inspection, plan, cwd: workspace.path };
  throw status === "ambiguous"
    ? refusal(
        "ambiguous",
        `It is not certain which native session belongs to ${conversationId}. Confirm one of its candidates first.`,
      )
    : refusal(
        "missing",
        `No native session of ${conversationId} is left in Codex's home, so there is no context to migrate.`,
      );
}

function requireUnblocked(checked: Checked): Checked {
  const { blockers } = checked.plan;
  if (blockers.length > 0) throw refusal("blocked", blockers.map(({ message }) => message).join(" "), { blockers });
  return checked;
}

function factsOf({ inspection, plan, cwd }: Checked, options: MigrationOptions): MigrationFacts {
  const { fidelity, turns, last, links } = plan;
  const nativeTurns =
    plan.method === "takeover" ? last.end.turns : links.reduce((sum, link) => sum + link.liveTurns, 0);
  return {
    fidelity,
    turns,
    cwd,
    lastRun: { policy: lastPolicyOf(inspection), isFolderNamed: Boolean(options.cwd) },
    model: last.model,
    nativeTurns,
    links: inspection.chain.map((link) => link.end),
  };
}

function record(sql: Statements, host: HostConversation, sessionId: string, facts: MigrationFacts): void {
  const { conversationId } = host;
  const preservedId = legacySessionIdOf(conversationId);
  // From here on the original has choices of its own, which no later one for the migrated side may widen.
  if (!hasBeenMigrated(sql, conversationId)) choose(sql, preservedId, choicesOf(sql, conversationId));
  keepConversation(sql, host);
  recordMigration(sql, conversationId, sessionId, facts);
  for (const id of [conversationId, preservedId]) unhide(sql, id);
  endAttempt(sql, sessionId);
}

async function verifyAndRecord(
  context: MigrationContext,
  checked: Checked,
  options: MigrationOptions,
): Promise<Migration> {
  const { store, programs, gateway, signal } = context;
  const { inspection, plan, cwd } = checked;
  const { conversationId } = inspection.host;
  const facts = factsOf(checked, options);
  const target = plan.method === "stitch" ? newStitchTarget(context.places.codexHome) : undefined;
  const sessionId = target?.sessionId ?? plan.last.id;
  const attempt = { sessionId, path: target?.path ?? null, turns: facts.nativeTurns };
  const codex = (command: string): Promise<string> =>
    runCodex(currentCodexPath(programs), [command, sessionId], programs.env);
  let wasUnarchived = false;
  await store.write((sql) => beginAttempt(sql, attempt));
  try {
    if (target) await stitch(plan, target, { conversationId, cwd, dropReasoning: options.dropReasoning ?? false });
    else if (plan.last.file.isArchived) wasUnarchived = await codex("unarchive").then(() => true);
    await verifySession(programs, gateway, sessionId, plan);
    await store.decide((sql) => record(sql, inspection.host, sessionId, facts), signal);
  } catch (error) {
    if (wasUnarchived) await codex("archive").catch(() => {});
    await discardAttempt(store, context.places.codexHome, attempt).catch(() => {});
    throw error;
  }
  return toMigration({ conversationId, sessionId, ...facts });
}

async function migrateAlone(context: MigrationContext, options: MigrationOptions): Promise<Migration> {
  const deadline = (await discardKilledAttempts(context.store, context.places.codexHome))
    ? Date.now() + ORPHAN_WAIT_MS
    : 0;
  const inspection = await inspect(context);
  if (inspection.conversation.migration) return inspection.conversation.migration;
  const checkAgain = async (): Promise<Checked> => planFor(await inspect(context), options);
  let checked = await planFor(inspection, options);
  while (Date.now() < deadline && checked.plan.blockers.some(({ reason }) => reason === "in_use")) {
    await delay(ORPHAN_POLL_MS);
    checked = await checkAgain();
  }
  requireUnblocked(checked);
  context.signal?.throwIfAborted();
  const hasStopped = await context.legacySession?.stop();
  try {
    // A runtime can write until it has exited.
    return await verifyAndRecord(context, hasStopped ? requireUnblocked(await checkAgain()) : checked, options);
  } catch (error) {
    const cause = causeOf(error);
    const aftermath = hasStopped
      ? "Its legacy runtime was stopped, and nothing else has changed."
      : "Nothing has changed.";
    throw refusal(
      "load_failed",
      `${inspection.host.conversationId} was not migrated: ${cause.replace(/\.?$/, ".")} ${aftermath}`,
      { cause },
    );
  }
}

/** Checks, verifies and only then records. A failure or a kill at any step leaves the conversation legacy. */
export async function migrateConversation(
  services: Services,
  conversationId: string,
  options: MigrationOptions,
  live: LiveConnection = {},
): Promise<Migration> {
  const context: MigrationContext = { ...services, ...live, conversationId };
  if (options.cwd && !isAbsolute(options.cwd)) {
    throw new RpcError(ErrorCode.invalidParams, "cwd must be an absolute path.");
  }
  if (!options.dryRun) {
    return withLock(context.places.stateFolder, "migrate", () => migrateAlone(context, options), context.signal);
  }
  const inspection = await inspect(context);
  const { migration } = inspection.conversation;
  if (migration) return migration;
  const { plan } = requireUnblocked(await planFor(inspection, options));
  const sessionId = plan.method === "takeover" ? plan.last.id : newStitchTarget(context.places.codexHome).sessionId;
  return { ...toMigration({ conversationId, sessionId, ...plan }), dryRun: true };
}
