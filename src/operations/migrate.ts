import { isAbsolute } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { causeOf } from "../codex/acp-errors.ts";
import { runCodex } from "../codex/codex-command.ts";
import type { GatewayRequest } from "../codex/gateway-request.ts";
import { currentCodexPath } from "../codex/locate.ts";
import { type Inspection, lastPolicyOf } from "../conversations/inspection.ts";
import type { LegacySession } from "../legacy-adapter/legacy-session.ts";
import { type Remedy, remedyFor } from "../migration/again.ts";
import { discardAttempt, discardKilledAttempts } from "../migration/attempts.ts";
import { toMigration } from "../migration/describe.ts";
import { type MigrationOptions, planMigration } from "../migration/plan.ts";
import { needsReadOnly } from "../migration/stitch/saved-settings.ts";
import { newStitchTarget, writeStitch } from "../migration/stitch/write.ts";
import { Verifier } from "../migration/verifier.ts";
import { refusal } from "../protocol/refusal.ts";
import type { Conversation, Migration } from "../protocol/schemas.ts";
import { ErrorCode, RpcError } from "../rpc/errors.ts";
import { findWorkspace } from "../shared/find-workspace.ts";
import { withLock } from "../store/file-lock.ts";
import { beginAttempt, type MigrationFacts, type MigrationRecord } from "../store/migrations.ts";
import { choicesOf } from "../store/routes.ts";
import { descriptionOf, factsOf, type Planned, record } from "./migration-record.ts";
import type { Services } from "./services.ts";

/** How long the codex-acp of a killed migration may take to be ended by its guard. */
const ORPHAN_WAIT_MS = 5000;
const ORPHAN_POLL_MS = 100;

/** What an agent adds to a migration that its client asked for, or a command to one of many. */
export type Means = {
  gateway?: GatewayRequest;
  /** This process's runtime for the conversation, which has to stop first. */
  legacySession?: LegacySession;
  /** Gives the migration up, unless it has been recorded. */
  signal?: AbortSignal;
  /** Its owner closes it. Otherwise one is started for this migration alone. */
  verifier?: Verifier;
};

/** Before a stitch exists, `sessionId` is that of the session which its last turn comes from. */
export type Foreseen = {
  inspection: Inspection;
  record: MigrationFacts & Pick<MigrationRecord, "conversationId" | "sessionId">;
};

type MigrationContext = Services & Means & { conversationId: string };

function inspect({ catalog, conversationId }: MigrationContext): Promise<Inspection> {
  return catalog.inspect(conversationId, "reread");
}

function blocked(blockers: Conversation["blockers"]): RpcError {
  return refusal("blocked", blockers.map(({ message }) => message).join(" "), { blockers });
}

async function planFor(inspection: Inspection, options: MigrationOptions): Promise<Planned> {
  const { conversationId, title, status } = inspection.conversation;
  const { cwd } = options;
  const workspace = cwd ? { path: cwd, exists: (await findWorkspace(cwd)) !== undefined } : inspection.workspace;
  const plan = planMigration({ ...inspection, workspace }, options);
  if (plan) return { inspection, plan, cwd: workspace.path, options };
  throw status === "ambiguous"
    ? refusal(
        "ambiguous",
        `It is not certain which of Codex's sessions belongs to “${title}”. See the candidates with: codex-bridge explain ${conversationId}`,
      )
    : refusal(
        "missing",
        `None of the sessions of “${title}” (${conversationId}) is left in Codex's home, so there is no context to migrate. Open it in your client and send /recap to give the model its text.`,
      );
}

function requireUnblocked(planned: Planned): Planned {
  if (planned.plan.blockers.length > 0) throw blocked(planned.plan.blockers);
  return planned;
}

function codexOn({ programs }: Services, command: "archive" | "unarchive", sessionId: string): Promise<string> {
  return runCodex(currentCodexPath(programs), [command, sessionId], programs.env);
}

/** Runs `work` with the batch's verifier, or with one of its own. */
async function withVerifier(
  { verifier, programs, gateway }: MigrationContext,
  work: (verifier: Verifier) => Promise<void>,
): Promise<void> {
  if (verifier) return work(verifier);
  const own = new Verifier(programs, gateway);
  await work(own).finally(() => own.close());
}

async function verifyAndRecord(context: MigrationContext, planned: Planned): Promise<Migration> {
  const { store, places, signal, conversationId } = context;
  const { inspection, plan, cwd } = planned;
  // Only a copy is sure to have no name yet. Any other session is named when it is first opened.
  const isNamed = plan.method === "stitch" || planned.options.into === "codex";
  const facts = { ...factsOf(planned), isNamed };
  const target = plan.method === "stitch" ? newStitchTarget(places.codexHome) : undefined;
  const sessionId = target?.sessionId ?? plan.last.id;
  const attempt = { sessionId, path: target?.path ?? null };
  let wasUnarchived = false;
  await store.write((sql) => beginAttempt(sql, attempt));
  try {
    if (target) {
      const provider = inspection.settings.provider ?? plan.last.provider;
      const chosenMode = planned.options.mode ?? (await store.read((sql) => choicesOf(sql, conversationId))).mode;
      const header = { conversationId, cwd, provider, description: descriptionOf(planned) };
      const { hasWideDefault } = inspection.settings;
      const isReadOnly = needsReadOnly({ chosenMode, lastPolicy: lastPolicyOf(inspection), cwd, hasWideDefault });
      await writeStitch(plan, target, { ...header, isReadOnly });
    } else if (plan.last.file.isArchived) {
      await codexOn(context, "unarchive", sessionId);
      wasUnarchived = true;
    }
    await withVerifier(context, async (verifier) => {
      await verifier.verify(sessionId, plan);
      if (isNamed) await verifier.name(sessionId, inspection.conversation.title);
    });
    await store.decide((sql) => record(sql, inspection.host, sessionId, facts), signal);
  } catch (error) {
    if (wasUnarchived) await codexOn(context, "archive", sessionId).catch(() => {});
    await discardAttempt(store, places.codexHome, attempt).catch(() => {});
    throw error;
  }
  return toMigration({ conversationId, sessionId, ...facts });
}

/** A conversation that is not migrated is simply migrated. */
async function remedyOf(
  inspection: Inspection,
  options: MigrationOptions,
): Promise<Exclude<Remedy, { kind: "refuse" }>> {
  const { inForce, conversation } = inspection;
  if (!inForce) return { kind: "redo", options };
  const needsNewFolder = Boolean(options.cwd) && !(await findWorkspace(inForce.cwd));
  const remedy = remedyFor(inForce, { blockers: conversation.blockers, needsNewFolder }, inspection, options);
  if (remedy.kind === "refuse") throw blocked(remedy.blockers);
  return remedy;
}

async function migrateAnew(context: MigrationContext, first: Planned, deadline: number): Promise<Migration> {
  const planAgain = async (): Promise<Planned> => planFor(await inspect(context), first.options);
  let planned = first;
  while (Date.now() < deadline && planned.plan.blockers.some(({ reason }) => reason === "in_use")) {
    await delay(ORPHAN_POLL_MS);
    planned = await planAgain();
  }
  requireUnblocked(planned);
  context.signal?.throwIfAborted();
  const hasStopped = await context.legacySession?.stop();
  try {
    // A runtime can write until it has exited.
    return await verifyAndRecord(context, hasStopped ? requireUnblocked(await planAgain()) : planned);
  } catch (error) {
    const cause = causeOf(error);
    const aftermath = hasStopped
      ? "Its legacy runtime was stopped, and nothing else has changed."
      : "Nothing has changed.";
    const message = `${context.conversationId} was not migrated: ${cause.replace(/\.?$/, ".")} ${aftermath}`;
    throw Object.assign(refusal("load_failed", message, { cause }), { cause: error });
  }
}

async function migrateAlone(context: MigrationContext, options: MigrationOptions): Promise<Migration> {
  const hadKilledAttempts = await discardKilledAttempts(context.store, context.places.codexHome);
  const deadline = hadKilledAttempts ? Date.now() + ORPHAN_WAIT_MS : 0;
  const inspection = await inspect(context);
  const remedy = await remedyOf(inspection, options);
  if (remedy.kind === "redo") return migrateAnew(context, await planFor(inspection, remedy.options), deadline);
  const inForce = inspection.inForce as MigrationRecord;
  if (remedy.kind === "unarchive") await codexOn(context, "unarchive", inForce.sessionId);
  return toMigration(inForce);
}

async function dryRun(context: MigrationContext, options: MigrationOptions): Promise<Migration> {
  const inspection = await inspect(context);
  const remedy = await remedyOf(inspection, options);
  if (remedy.kind !== "redo") {
    const migration = toMigration(inspection.inForce as MigrationRecord);
    return remedy.kind === "none" ? migration : { ...migration, dryRun: true };
  }
  const { plan } = requireUnblocked(await planFor(inspection, remedy.options));
  const sessionId = plan.method === "takeover" ? plan.last.id : newStitchTarget(context.places.codexHome).sessionId;
  return { ...toMigration({ conversationId: context.conversationId, sessionId, ...plan }), dryRun: true };
}

/** What a migration would rest on, without making it. Refuses as the migration would. */
export async function foresee(
  services: Services,
  conversationId: string,
  options: MigrationOptions,
): Promise<Foreseen> {
  const inspection = await inspect({ ...services, conversationId });
  const remedy = await remedyOf(inspection, options);
  if (remedy.kind !== "redo") return { inspection, record: inspection.inForce as MigrationRecord };
  const planned = requireUnblocked(await planFor(inspection, remedy.options));
  return { inspection, record: { ...factsOf(planned), conversationId, sessionId: planned.plan.last.id } };
}

/** Checks, verifies and only then records. A failure or a kill at any step leaves the conversation as it was. */
export async function migrateConversation(
  services: Services,
  conversationId: string,
  options: MigrationOptions,
  means: Means = {},
): Promise<Migration> {
  if (options.cwd && !isAbsolute(options.cwd)) {
    throw new RpcError(ErrorCode.invalidParams, "cwd must be an absolute path.");
  }
  const context: MigrationContext = { ...services, ...means, conversationId };
  if (options.dryRun) return dryRun(context, options);
  return withLock(context.places.stateFolder, "migrate", () => migrateAlone(context, options), context.signal);
}
