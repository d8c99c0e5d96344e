// Look, plan, apply. A run takes one conversation after another as far as its session, and then writes to each app once.

import { isAbsolute } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { causeOf } from "../codex/acp-errors.ts";
import type { GatewayRequest } from "../codex/gateway-request.ts";
import type { LegacySession } from "../legacy-adapter/legacy-session.ts";
import { APPS, appNamed } from "../migration/apps/apps.ts";
import type { AppStep } from "../migration/apps/steps.ts";
import { discardKilledAttempts } from "../migration/attempts.ts";
import { withSession } from "../migration/describe.ts";
import { planMigration } from "../migration/plan.ts";
import { type Foreseen, foreseenIn, isInOrder, type Preview } from "../migration/preview.ts";
import type { Prospect } from "../migration/prospect.ts";
import { Verifier } from "../migration/verifier.ts";
import { refusal, refusalFrom } from "../protocol/refusal.ts";
import type { Migration } from "../protocol/schemas.ts";
import { ErrorCode, RpcError } from "../rpc/errors.ts";
import { findWorkspace } from "../shared/find-workspace.ts";
import type { WriteMeans } from "../sources/app.ts";
import { withLock } from "../store/file-lock.ts";
import { type Errand, errandsOf, foreseenReceipts, type Receipt } from "./app-steps.ts";
import type { Request } from "./catalog.ts";
import { confirmCandidate, keepDeclinedOut } from "./decide.ts";
import { type Delivered, deliver, hasMemo } from "./deliver.ts";
import { lookAt } from "./looks.ts";
import type { Planned } from "./migration-record.ts";
import type { Services } from "./services.ts";
import { applySessionSteps } from "./session-steps.ts";
import { SharedMigrationLock } from "./shared-lock.ts";

/** How long the codex-acp of a killed migration may take to be ended by its guard. */
const ORPHAN_WAIT_MS = 5000;
const ORPHAN_POLL_MS = 100;

/** What an agent, or `resume`, adds to a migration. */
export type Means = Pick<WriteMeans, "archiveOwn"> & {
  gateway?: GatewayRequest;
  /** This process's runtime for the conversation, which has to stop first. */
  legacySession?: LegacySession;
  /** Gives the migration up, unless it has been recorded. */
  signal?: AbortSignal;
  /** Sees the plan before any of it is done, and may refuse it. */
  check?: (planned: Planned) => void;
};

/** `wasInOrder`: it had no steps. */
export type Migrated = { migration: Migration; prospect: Prospect; wasInOrder: boolean };

export class MigrationRun {
  readonly #services: Services;
  readonly #means: Means;
  readonly #verifier: Verifier;
  readonly #lock: SharedMigrationLock<boolean>;
  /** By store, so that an app which is running is found out once. */
  readonly #closedChecks = new Map<string, Promise<void> | undefined>();
  readonly #toDeliver: Request[] = [];
  readonly #foreseenErrands: Errand[] = [];

  constructor(services: Services, means: Means = {}) {
    this.#services = services;
    this.#means = means;
    this.#verifier = new Verifier(services.programs, means.gateway);
    const { store, places } = services;
    const cleanUp = (): Promise<boolean> => discardKilledAttempts(store, places.codexHome);
    this.#lock = new SharedMigrationLock(places.stateFolder, cleanUp, means.signal);
  }

  /** A conversation whose `preview` has no steps needs no closer look. */
  async migrate(request: Request, preview?: Preview): Promise<Migrated> {
    const { cwd, dryRun } = request.options;
    if (cwd && !isAbsolute(cwd)) throw new RpcError(ErrorCode.invalidParams, "cwd must be an absolute path.");
    const known = preview && !("refusal" in preview.outcome) ? preview.outcome : undefined;
    if (known && isInOrder(known)) return this.#noted(request, known);
    if (dryRun) return this.#planOnly(request);
    return this.#lock.during((hadKilledAttempts) => this.#apply(request, hadKilledAttempts));
  }

  /** Has to be called, also after a failure. */
  async finish(): Promise<Delivered> {
    await this.#verifier.close();
    if (this.#toDeliver.length > 0) {
      return withLock(this.#services.places.stateFolder, "migrate", () =>
        deliver(this.#services, this.#toDeliver, this.#means),
      );
    }
    const receipts = APPS.flatMap((app) => foreseenReceipts(app, this.#foreseenErrands));
    return { migrations: new Map(), failures: new Map(), receipts };
  }

  #noted(request: Request, foreseen: Foreseen): Migrated {
    const wasInOrder = isInOrder(foreseen);
    if (!request.options.dryRun && (!wasInOrder || hasMemo(foreseen.memo))) this.#toDeliver.push(request);
    return { migration: foreseen.migration, prospect: foreseen.prospect, wasInOrder };
  }

  /** A session that is in use is waited for until `deadline`. */
  async #plan({ conversationId, options }: Request, deadline = 0): Promise<Planned> {
    for (;;) {
      const inspection = await lookAt(this.#services.catalog, conversationId, "reread", options);
      // A status goes on without a folder that does not answer. A migration needs its configuration.
      await findWorkspace(inspection.workspace.path);
      const plan = planMigration(inspection, options);
      if (!("refusal" in plan)) return { inspection, plan, options };
      const isInUse = plan.refusal.blockers?.some(({ reason }) => reason === "in_use");
      if (!isInUse || Date.now() >= deadline) throw refusalFrom(plan.refusal);
      await delay(ORPHAN_POLL_MS);
    }
  }

  async #planOnly(request: Request): Promise<Migrated> {
    const { inspection, plan } = await this.#plan(request);
    const outcome = foreseenIn(inspection, plan);
    const { conversationId, title } = inspection;
    this.#foreseenErrands.push(...errandsOf({ conversationId, title, outcome }, plan.appSteps));
    const wasInOrder = isInOrder(outcome);
    const { migration, prospect } = outcome;
    return { migration: wasInOrder ? migration : { ...migration, dryRun: true }, prospect, wasInOrder };
  }

  async #requireClosed(steps: AppStep[]): Promise<void> {
    for (const { app, store } of steps) {
      const destination = await appNamed(app).destination();
      if (!this.#closedChecks.has(store)) this.#closedChecks.set(store, destination.requireClosed?.(store));
      await this.#closedChecks.get(store);
    }
  }

  /** The choice is stored only once it is known that the migration can follow. */
  async #confirmAndApply(request: Request, hadKilledAttempts: boolean): Promise<Migrated> {
    const { conversationId } = request;
    const { sessions = [], ...options } = request.options;
    await this.#requireClosed((await this.#plan(request)).plan.appSteps);
    for (const sessionId of sessions) await confirmCandidate(this.#services, conversationId, sessionId);
    return this.#apply({ conversationId, options }, hadKilledAttempts);
  }

  async #apply(request: Request, hadKilledAttempts: boolean): Promise<Migrated> {
    const { check, signal, legacySession } = this.#means;
    if (request.options.sessions?.length) return this.#confirmAndApply(request, hadKilledAttempts);
    const { conversationId, options } = request;
    if (options.declined) await keepDeclinedOut(this.#services, conversationId, options.declined);
    const first = await this.#plan(request, hadKilledAttempts ? Date.now() + ORPHAN_WAIT_MS : 0);
    check?.(first);
    await this.#requireClosed(first.plan.appSteps);
    if (first.plan.sessionSteps.length === 0) return this.#noted(request, foreseenIn(first.inspection, first.plan));

    signal?.throwIfAborted();
    const hasStopped = first.plan.session.method !== "keep" && (await legacySession?.stop());
    try {
      // A runtime can write until it has exited.
      const planned = hasStopped ? await this.#plan(request) : first;
      const sessionId = await applySessionSteps(this.#services, planned, this.#verifier, signal);
      const foreseen = foreseenIn(planned.inspection, planned.plan);
      return this.#noted(request, { ...foreseen, migration: withSession(foreseen.migration, sessionId) });
    } catch (error) {
      const cause = causeOf(error);
      const aftermath = hasStopped
        ? "Its legacy runtime was stopped, and nothing else has changed."
        : "Nothing has changed.";
      const message = `${conversationId} was not migrated: ${cause.replace(/\.?$/, ".")} ${aftermath}`;
      throw Object.assign(refusal("load_failed", message, { cause }), { cause: error });
    }
  }
}

export async function migrateOne(
  services: Services,
  request: Request,
  means: Means = {},
): Promise<Migrated & { receipts: Receipt[] }> {
  const run = new MigrationRun(services, means);
  const migrated = await run.migrate(request).catch(async (error: unknown) => {
    await run.finish();
    throw error;
  });
  const { migrations, failures, receipts } = await run.finish();
  if (failures.has(request.conversationId)) throw failures.get(request.conversationId);
  return { ...migrated, migration: migrations.get(request.conversationId) ?? migrated.migration, receipts };
}
