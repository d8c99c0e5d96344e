// Runs migrations. A run looks at each conversation, plans, and applies the steps for its session. Only at the end does
// it deliver, so that each app is written to once for the whole run.

import { isAbsolute } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { describeAcpError } from "../codex/acp-errors.ts";
import type { GatewayRequest } from "../codex/gateway-request.ts";
import type { LegacySession } from "../legacy-adapter/legacy-session.ts";
import { APPS, appNamed } from "../migration/apps/apps.ts";
import type { AppStep } from "../migration/apps/steps.ts";
import { discardKilledAttempts } from "../migration/attempts.ts";
import { migrationWithSessionId } from "../migration/describe-migration.ts";
import { planMigration } from "../migration/plan.ts";
import { type ForeseenMigration, foreseeMigration, isInOrder, type MigrationPreview } from "../migration/preview.ts";
import type { Prospect } from "../migration/prospect.ts";
import { SessionVerifier } from "../migration/verifier.ts";
import { refusal, refusalFrom } from "../protocol/refusal.ts";
import type { Migration } from "../protocol/schemas.ts";
import { ErrorCode, RpcError } from "../rpc/errors.ts";
import { findWorkspace } from "../shared/find-workspace.ts";
import type { AppWriteDependencies } from "../sources/app.ts";
import { withStateLock } from "../store/file-lock.ts";
import {
  type AppWriteReceipt,
  type ConversationAppStep,
  toConversationAppSteps,
  toDryRunReceipts,
} from "./app-steps.ts";
import type { MigrationRequest } from "./catalog.ts";
import { confirmCandidate, rejectDeclinedLinks } from "./decide.ts";
import { type DeliveryResult, deliverToApps, hasMemo } from "./deliver.ts";
import { lookAtConversation } from "./look-at-catalog.ts";
import type { PlannedMigration } from "./migration-record.ts";
import type { Services } from "./services.ts";
import { applySessionSteps } from "./session-steps.ts";
import { SharedMigrationLock } from "./shared-migration-lock.ts";

/** After a migration was killed, its codex-acp may hold the session for this long, until its guard has ended it. */
const ORPHAN_WAIT_MS = 5000;
const ORPHAN_POLL_MS = 100;

/** What only some callers, such as the agent or `resume`, have to add to a migration. */
type MigrationDependencies = Pick<AppWriteDependencies, "archiveOwn"> & {
  gateway?: GatewayRequest;
  /** This process's legacy runtime for the conversation, which has to be stopped first. */
  legacySession?: LegacySession;
  /** Aborts the migration, unless it has already been recorded. */
  signal?: AbortSignal;
  /** Sees the plan before any of it is carried out, and may refuse it by throwing. */
  check?: (planned: PlannedMigration) => void;
};

/** `wasInOrder` means that the plan had no steps, because the conversation was already as the request wanted it. */
export type MigrationResult = { migration: Migration; prospect: Prospect; wasInOrder: boolean };

export class MigrationRun {
  readonly #services: Services;
  readonly #dependencies: MigrationDependencies;
  readonly #verifier: SessionVerifier;
  readonly #lock: SharedMigrationLock<boolean>;
  /** The check that an app is not running, by the path of its store, so that a run makes each check only once. */
  readonly #closedChecks = new Map<string, Promise<void> | undefined>();
  readonly #toDeliver: MigrationRequest[] = [];
  readonly #dryRunSteps: ConversationAppStep[] = [];

  constructor(services: Services, dependencies: MigrationDependencies = {}) {
    this.#services = services;
    this.#dependencies = dependencies;
    this.#verifier = new SessionVerifier(services.programs, dependencies.gateway);
    const { store, places } = services;
    const cleanUp = (): Promise<boolean> => discardKilledAttempts(store, places.codexHome);
    this.#lock = new SharedMigrationLock(places.stateFolder, cleanUp, dependencies.signal);
  }

  /**
   * Applies one conversation's steps for its session. If a `preview` shows that it has no steps, it is not planned
   * again.
   */
  async migrate(request: MigrationRequest, preview?: MigrationPreview): Promise<MigrationResult> {
    const { cwd, dryRun } = request.options;
    if (cwd && !isAbsolute(cwd)) throw new RpcError(ErrorCode.invalidParams, "cwd must be an absolute path.");
    const previewed = preview && !("refusal" in preview.outcome) ? preview.outcome : undefined;
    if (previewed && isInOrder(previewed)) return this.#queueForDelivery(request, previewed);
    if (dryRun) return this.#planOnly(request);
    return this.#lock.runWhileHeld((hadKilledAttempts) => this.#apply(request, hadKilledAttempts));
  }

  /** Stops the verifier, and delivers to the apps. This has to be called even after a failure. */
  async finish(): Promise<DeliveryResult> {
    await this.#verifier.close();
    if (this.#toDeliver.length > 0) {
      return withStateLock(this.#services.places.stateFolder, "migrate", () =>
        deliverToApps(this.#services, this.#toDeliver, this.#dependencies),
      );
    }
    const receipts = APPS.flatMap((app) => toDryRunReceipts(app, this.#dryRunSteps));
    return { migrations: new Map(), failures: new Map(), receipts };
  }

  /** Gives the result for a conversation, and has `finish` deliver it if there may be anything left to write. */
  #queueForDelivery(request: MigrationRequest, foreseen: ForeseenMigration): MigrationResult {
    const wasInOrder = isInOrder(foreseen);
    if (!request.options.dryRun && (!wasInOrder || hasMemo(foreseen.memo))) this.#toDeliver.push(request);
    return { migration: foreseen.migration, prospect: foreseen.prospect, wasInOrder };
  }

  /** Throws the plan's refusal, if it has one. While a session is in use, it plans again until `deadline`. */
  async #lookAndPlan({ conversationId, options }: MigrationRequest, deadline = 0): Promise<PlannedMigration> {
    for (;;) {
      const inspection = await lookAtConversation(this.#services.catalog, conversationId, "reread", options);
      // This throws if the folder does not answer, as on a dead mount. A status goes on without such a folder, but a
      // migration needs its configuration.
      await findWorkspace(inspection.workspace.path);
      const plan = planMigration(inspection, options);
      if (!("refusal" in plan)) return { inspection, plan, options };
      const isInUse = plan.refusal.blockers?.some(({ reason }) => reason === "in_use");
      if (!isInUse || Date.now() >= deadline) throw refusalFrom(plan.refusal);
      await delay(ORPHAN_POLL_MS);
    }
  }

  async #planOnly(request: MigrationRequest): Promise<MigrationResult> {
    const { inspection, plan } = await this.#lookAndPlan(request);
    const outcome = foreseeMigration(inspection, plan);
    const { conversationId, title } = inspection;
    this.#dryRunSteps.push(...toConversationAppSteps({ conversationId, title, outcome }, plan.appSteps));
    const wasInOrder = isInOrder(outcome);
    const { migration, prospect } = outcome;
    return { migration: wasInOrder ? migration : { ...migration, dryRun: true }, prospect, wasInOrder };
  }

  async #requireAppsClosed(steps: AppStep[]): Promise<void> {
    for (const { app, store } of steps) {
      const destination = await appNamed(app).destination();
      if (!this.#closedChecks.has(store)) this.#closedChecks.set(store, destination.requireClosed?.(store));
      await this.#closedChecks.get(store);
    }
  }

  /** Confirms the candidates that the user has chosen, but only once a plan has shown that the migration can follow. */
  async #confirmAndApply(request: MigrationRequest, hadKilledAttempts: boolean): Promise<MigrationResult> {
    const { conversationId } = request;
    const { sessions = [], ...options } = request.options;
    const { plan } = await this.#lookAndPlan(request);
    await this.#requireAppsClosed(plan.appSteps);
    for (const sessionId of sessions) await confirmCandidate(this.#services, conversationId, sessionId);
    return this.#apply({ conversationId, options }, hadKilledAttempts);
  }

  async #apply(request: MigrationRequest, hadKilledAttempts: boolean): Promise<MigrationResult> {
    const { check, signal, legacySession } = this.#dependencies;
    if (request.options.sessions?.length) return this.#confirmAndApply(request, hadKilledAttempts);
    const { conversationId, options } = request;
    if (options.declined) await rejectDeclinedLinks(this.#services, conversationId, options.declined);
    const deadline = hadKilledAttempts ? Date.now() + ORPHAN_WAIT_MS : 0;
    const firstPlanned = await this.#lookAndPlan(request, deadline);
    check?.(firstPlanned);
    await this.#requireAppsClosed(firstPlanned.plan.appSteps);
    if (firstPlanned.plan.sessionSteps.length === 0) {
      return this.#queueForDelivery(request, foreseeMigration(firstPlanned.inspection, firstPlanned.plan));
    }

    signal?.throwIfAborted();
    const hasStoppedRuntime = firstPlanned.plan.session.method !== "keep" && (await legacySession?.stop());
    try {
      // A legacy runtime can write to its rollout until it has exited, so the plan is made again after stopping one.
      const planned = hasStoppedRuntime ? await this.#lookAndPlan(request) : firstPlanned;
      const sessionId = await applySessionSteps(this.#services, planned, this.#verifier, signal);
      const foreseen = foreseeMigration(planned.inspection, planned.plan);
      return this.#queueForDelivery(request, {
        ...foreseen,
        migration: migrationWithSessionId(foreseen.migration, sessionId),
      });
    } catch (error) {
      const cause = describeAcpError(error);
      const aftermath = hasStoppedRuntime
        ? "Its legacy runtime was stopped, and nothing else has changed."
        : "Nothing has changed.";
      const message = `${conversationId} was not migrated: ${cause.replace(/\.?$/, ".")} ${aftermath}`;
      throw Object.assign(refusal("load_failed", message, { cause }), { cause: error });
    }
  }
}

/**
 * A whole run for one conversation. Unlike a batch, it throws if the conversation could not be delivered to its app.
 */
export async function migrateOne(
  services: Services,
  request: MigrationRequest,
  dependencies: MigrationDependencies = {},
): Promise<MigrationResult & { receipts: AppWriteReceipt[] }> {
  const run = new MigrationRun(services, dependencies);
  const migrated = await run.migrate(request).catch(async (error: unknown) => {
    await run.finish();
    throw error;
  });
  const { migrations, failures, receipts } = await run.finish();
  if (failures.has(request.conversationId)) throw failures.get(request.conversationId);
  return { ...migrated, migration: migrations.get(request.conversationId) ?? migrated.migration, receipts };
}
