// Carries out a plan's steps for the session: writes a copy or takes a session over, verifies that Codex can read it,
// and only then records the migration.
import { mkdir } from "node:fs/promises";
import { runCodex } from "../codex/codex-command.ts";
import { currentCodexPath } from "../codex/locate.ts";
import { readThreadNames } from "../codex/thread-names.ts";
import { readStoredExchanges } from "../conversations/stored-exchanges.ts";
import { discardAttempt } from "../migration/attempts.ts";
import type { SessionStep } from "../migration/plan.ts";
import { isQuoted } from "../migration/quoted-turns.ts";
import { newStitchTarget } from "../migration/stitch/target.ts";
import { writeStitch } from "../migration/stitch/write.ts";
import type { SessionVerifier } from "../migration/verifier.ts";
import { forgetPickedModes } from "../store/app-modes.ts";
import { beginAttempt } from "../store/migrations.ts";
import type { Statements } from "../store/sqlite.ts";
import { allowReading, putChoices } from "../store/threads-and-choices.ts";
import {
  buildMigrationFacts,
  buildSelfDescription,
  type PlannedMigration,
  storeMigration,
} from "./migration-record.ts";
import type { Services } from "./services.ts";

type SessionStepOfKind<Kind> = Extract<SessionStep, { kind: Kind }>;

function runCodexOnSession(
  { programs }: Services,
  command: "archive" | "unarchive",
  sessionId: string,
): Promise<string> {
  return runCodex(currentCodexPath(programs), [command, sessionId], programs.env);
}

function findSessionStep<Kind extends SessionStep["kind"]>(
  { plan }: PlannedMigration,
  kind: Kind,
): SessionStepOfKind<Kind> | undefined {
  return plan.sessionSteps.find((step): step is SessionStepOfKind<Kind> => step.kind === kind);
}

async function writePlannedCopy(
  { store }: Services,
  planned: PlannedMigration,
  copy: SessionStepOfKind<"copy">,
  target: ReturnType<typeof newStitchTarget>,
): Promise<void> {
  const { inspection } = planned;
  const { conversationId, workspace, settings } = inspection;
  const { session } = planned.plan;
  const provider = settings.provider ?? session.last.provider;
  const header = { ...copy, conversationId, cwd: workspace.path, provider, description: buildSelfDescription(planned) };
  const hasQuotedTurns = session.material.entries.some(isQuoted);
  const exchanges = hasQuotedTurns ? await store.read((sql) => readStoredExchanges(sql, inspection)) : [];
  await writeStitch(session, target, header, exchanges);
}

/**
 * A copy takes the name that Codex shows for the session before it: the copy that it replaces, or the conversation's
 * own session if there is no host. If that has no name, the copy gets the conversation's title.
 */
async function readNameForCopy(
  { places }: Services,
  { inspection }: PlannedMigration,
  copy: SessionStepOfKind<"copy">,
): Promise<string> {
  const earlierId = copy.replaces ?? (inspection.hasNoHost ? inspection.conversationId : undefined);
  const earlierName = earlierId && (await readThreadNames(places.codexHome, earlierId)).get(earlierId);
  return earlierName || inspection.title;
}

/** Returns the session's id. A failure or a kill at any step leaves the conversation as it was. */
export async function applySessionSteps(
  services: Services,
  planned: PlannedMigration,
  verifier: SessionVerifier,
  signal: AbortSignal | undefined,
): Promise<string> {
  const { store, places } = services;
  const { inspection, plan } = planned;
  const { conversationId, workspace, settings } = inspection;
  const { session } = plan;
  const copy = findSessionStep(planned, "copy");
  const target = copy && newStitchTarget(places.codexHome, conversationId);
  const sessionId = target?.sessionId ?? session.last.id;
  const isNewMigration = copy !== undefined || findSessionStep(planned, "takeOver") !== undefined;
  const attempt = { sessionId, path: target?.path ?? null };
  const storeOutcome = (sql: Statements): void => {
    if (isNewMigration) storeMigration(sql, inspection.host, sessionId, buildMigrationFacts(planned));
    const mode = findSessionStep(planned, "chooseMode")?.mode;
    if (!mode) return;
    putChoices(sql, conversationId, { mode, mode_folder: workspace.path });
    forgetPickedModes(sql, conversationId);
    const { givenUpDenials } = planned.plan.permissions;
    if (givenUpDenials.length > 0) allowReading(sql, conversationId, givenUpDenials);
  };

  let wasUnarchived = false;
  // The attempt is stored first, so that the next run can remove the copy if this one is killed.
  if (isNewMigration) await store.write((sql) => beginAttempt(sql, attempt));
  try {
    if (findSessionStep(planned, "makeFolder")) await mkdir(workspace.path, { recursive: true });
    if (copy && target) await writePlannedCopy(services, planned, copy, target);
    if (findSessionStep(planned, "unarchive")) {
      await runCodexOnSession(services, "unarchive", sessionId);
      wasUnarchived = true;
    }
    const name = copy && (await readNameForCopy(services, planned, copy));
    if (isNewMigration) await verifier.verify(sessionId, session, settings, name);
    await store.decide(storeOutcome, signal);
    return sessionId;
  } catch (error) {
    if (wasUnarchived) await runCodexOnSession(services, "archive", sessionId).catch(() => {});
    if (isNewMigration) await discardAttempt(store, places.codexHome, attempt).catch(() => {});
    throw error;
  }
}
